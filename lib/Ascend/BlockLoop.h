// The mark of the loop in which a core runs several blocks of a launch.

#pragma once

#include "llvm/ADT/StringRef.h"

namespace tilewright::ascendc {

/// On that loop, and on the kernel's argument that holds the number of blocks.
inline constexpr llvm::StringLiteral kBlocksAttrName = "ascendc.blocks";

} // namespace tilewright::ascendc
