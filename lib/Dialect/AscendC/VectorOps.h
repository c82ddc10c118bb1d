// The vector core's ops of the `ascendc` dialect.

#pragma once

#include "Dialect/AscendC/AscendC.h"

namespace tilewright::ascendc {
/// The function that `op` calls, with the template arguments that it needs.
std::string calleeOf(mlir::Operation *op, Opcode opcode, bool isLevel0);
} // namespace tilewright::ascendc

#define GET_OP_CLASSES
#include "Dialect/AscendC/VectorOps.h.inc"

namespace tilewright::ascendc {

/// Creates the level-2 op of `opcode`.
Level2Op createLevel2(mlir::OpBuilder &builder, mlir::Location loc,
                      Opcode opcode, mlir::Value dst, mlir::ValueRange inputs,
                      mlir::Value count);

} // namespace tilewright::ascendc
