// A compiled kernel as bytes, for the disk cache. Only the build that wrote
// them reads them.

#pragma once

#include "tilewright/Launch/Kernel.h"

namespace tilewright {

/// All but the name, target and parameters, which the program knows.
std::string encodeKernel(const Kernel &kernel);
/// Fills in a blank `kernel`, which a failure leaves in an unspecified state.
bool decodeKernel(llvm::StringRef bytes, Kernel &kernel);

} // namespace tilewright
