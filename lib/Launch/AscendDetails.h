// What a kernel for a chip holds in `Kernel::details`.

#pragma once

#include "tilewright/Launch/Kernel.h"

namespace tilewright {

/// The name under which the emitted text is compiled.
inline constexpr llvm::StringLiteral kEmittedFileName = "kernel.asc";
/// The entry of `Kernel::details` that holds the kernel's C++ name.
inline constexpr llvm::StringLiteral kSymbolDetail = "symbol";
/// The entry that says that the kernel's calls depend on what it computes.
inline constexpr llvm::StringLiteral kSteeredDetail = "steered_by_data";

/// The entry that is true if the kernel loops over blocks, and so takes their
/// number after its own parameters.
inline constexpr llvm::StringLiteral kLoopsDetail = "loops_over_blocks";

inline bool loopsOverBlocks(const Kernel &kernel) {
  return kernel.details.getBoolean(kLoopsDetail).value_or(false);
}

inline llvm::StringRef symbolOf(const Kernel &kernel) {
  return kernel.details.getString(kSymbolDetail).value_or(kernel.name);
}

} // namespace tilewright
