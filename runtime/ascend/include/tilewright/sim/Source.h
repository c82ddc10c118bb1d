// What the simulator must read from the text of an Ascend C program, since the
// host compiler knows neither kernel kinds nor launches.

#pragma once

#include "tilewright/sim/Entry.h"

#include <string>
#include <string_view>

namespace tilewright::sim {

struct Translation {
  std::string source;
  /// Why it failed, if `errorLine` is not 0.
  std::string error;
  int errorLine = 0;
};

/// Rewrites each `kernel<<<blocks, ...>>>(...)` of `source` as C++, keeping its
/// lines. `source` must be preprocessed, with the kernel qualifiers left in.
TILEWRIGHT_SIM_API Translation translateLaunches(std::string_view source);

} // namespace tilewright::sim
