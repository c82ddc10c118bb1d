// The vector core's ops of the `ascendc` dialect.

#pragma once

#include "Dialect/AscendC/AscendC.h"

#define GET_OP_CLASSES
#include "Dialect/AscendC/VectorOps.h.inc"

namespace tilewright::ascendc {

/// The call format of a level-2 op.
std::string formatOf(Level2Op op);

/// Creates the level-2 op of `opcode`.
Level2Op createLevel2(mlir::OpBuilder &builder, mlir::Location loc,
                      Opcode opcode, mlir::Value dst, mlir::ValueRange inputs,
                      mlir::Value count);

} // namespace tilewright::ascendc
