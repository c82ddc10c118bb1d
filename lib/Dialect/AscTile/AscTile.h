// The `asctile` dialect: kernels over tiles.

#pragma once

#include "Dialect/AscTile/Tiles.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

/// What the generated op classes share.
namespace tilewright::asctile::detail {

using Effects = llvm::SmallVectorImpl<mlir::MemoryEffects::EffectInstance>;

void addGlobalEffects(mlir::Operation *op, mlir::OpOperand &global, bool writes,
                      Effects &effects);
llvm::SmallVector<int64_t> windowShape(mlir::Operation *op, mlir::Value global,
                                       mlir::Value data);

} // namespace tilewright::asctile::detail

#include "Dialect/AscTile/Dialect.h.inc"
#include "Dialect/AscTile/Interfaces.h.inc"

#define GET_ATTRDEF_CLASSES
#include "Dialect/AscTile/Attributes.h.inc"

#define GET_OP_CLASSES
#include "Dialect/AscTile/Ops.h.inc"
