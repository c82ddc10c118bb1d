// The C++ compiler that builds Ascend C for the simulator.

#pragma once

#include "llvm/Support/Error.h"

#include <string>

namespace tilewright {

/// The path of the one that `TILEWRIGHT_CXX` names, or else of a usual one.
llvm::Expected<std::string> findHostCompiler();

} // namespace tilewright
