// Binary instructions that read a repeated row or column in place.

#pragma once

#include "Ascend/Lower/Lowering.h"

namespace tilewright::asclower {

/// If an operand of the binary `op` is a broadcast that level 0 can read
/// through a stride of zero, emits the instruction that way and returns its
/// result.
mlir::Value applyToRepeatedOperand(Lowering &lower, mlir::Operation *op,
                                   ascendc::Opcode opcode);

} // namespace tilewright::asclower
