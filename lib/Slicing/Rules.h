// What the slicing rules of the dialects share.

#pragma once

#include "Slicing/OpAxes.h"

namespace tilewright::slicing {

/// One axis for each dimension of the tensors among these, which have one rank.
Axes tieDimensions(llvm::ArrayRef<mlir::OpOperand *> operands,
                   llvm::ArrayRef<mlir::Value> values);
Axes elementwiseAxes(mlir::Operation *op);
/// The axes of a result of static shape, with no operand on them.
Axes resultAxes(mlir::Operation *op);
/// The axis on which `from` of the first operand becomes `to` of the result.
OpAxis link(mlir::Operation *op, unsigned from, unsigned to);
/// The same axes, on which no slice may run past the end.
Axes unclipped(Axes axes);

mlir::Value castIndex(TileBuilder &b, mlir::Value index, mlir::Type type);
/// `start` plus the slice's offset, in the type of `start`.
mlir::Value addOffset(TileBuilder b, mlir::Value start, const Slice &slice);
/// How many of the axis's first `count` elements lie in the slice. A null
/// `count` means all of them, and then the result has `type`.
mlir::Value countInSlice(TileBuilder &b, mlir::Value count, mlir::Type type,
                         const Slice &slice);
/// The longer side of a fractal of a matmul operand.
int64_t cubeGranule(mlir::Value operand);

// `getAxes` and `narrowOp` for the ops of each dialect.
Axes tileAxes(mlir::Operation *op);
Axes hivmAxes(mlir::Operation *op);
Axes upstreamAxes(mlir::Operation *op);
void narrowTileOp(mlir::Operation *op, const OpAxis &axis, const Slice &slice);
void narrowHIVMOp(mlir::Operation *op, const OpAxis &axis, const Slice &slice);
void narrowUpstreamOp(mlir::Operation *op, const OpAxis &axis,
                      const Slice &slice);

} // namespace tilewright::slicing
