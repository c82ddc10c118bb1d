// A compiled kernel as text, for the disk cache. Only the build that wrote the
// text reads it.

#pragma once

#include "tilewright/Launch/Kernel.h"

namespace tilewright {

/// All but the name, target and parameters, which the program knows.
std::string encodeKernel(const Kernel &kernel);
/// Leaves `kernel` in an unspecified state on failure.
bool decodeKernel(llvm::StringRef text, Kernel &kernel);

} // namespace tilewright
