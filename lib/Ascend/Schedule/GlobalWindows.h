// The window of global memory that a call stays within.

#pragma once

#include "Analysis/GlobalOverlap.h"

namespace tilewright::ascendc {

/// The window behind a global tensor, as far as its views tell.
asctile::GlobalWindow windowOf(mlir::Value tensor);

/// Whether two windows may be behind pointers to the same memory.
bool mayShareArray(const asctile::GlobalWindow &a,
                   const asctile::GlobalWindow &b);

} // namespace tilewright::ascendc
