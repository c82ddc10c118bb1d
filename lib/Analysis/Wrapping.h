// What is known of an integer even though arithmetic may wrap.

#pragma once

#include "Analysis/Bounds.h"

namespace tilewright::ascendc {

/// Unlike `Bounds::of`, this assumes nothing of the kernel.
Bounds certainBoundsOf(mlir::Value integer);

/// Whether `op` is a sum, difference, product or left shift of scalars whose
/// exact result may not fit its type.
bool mayWrap(mlir::Operation *op);

} // namespace tilewright::ascendc
