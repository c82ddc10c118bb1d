// How a kernel is told that an array has memory between its rows.

#pragma once

#include "llvm/ADT/StringRef.h"

namespace tilewright::native {

/// On a pointer parameter: each access must be checked to miss those gaps.
inline constexpr llvm::StringLiteral kIsStrided = "tilewright.strided";

} // namespace tilewright::native
