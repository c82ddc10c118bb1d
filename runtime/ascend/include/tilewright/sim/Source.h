// What the simulator must read from the text of an Ascend C program, since the
// host compiler knows neither kernel kinds nor launches.

#pragma once

#include "tilewright/sim/Entry.h"

#include <string>
#include <string_view>

namespace tilewright::sim {

/// Rewrites each `kernel<<<blocks, ...>>>(...)` of `source` as C++, keeping its
/// lines. `source` must be preprocessed, with the kernel qualifiers left in.
TILEWRIGHT_SIM_API std::string translateLaunches(std::string_view source);

} // namespace tilewright::sim
