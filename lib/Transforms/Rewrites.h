// Small rules and rewrites that several tile passes share.

#pragma once

#include "Transforms/TileBuilder.h"

namespace tilewright::asctile {

/// The ops of one kind under `root`, inner before outer, so that a pass can
/// rewrite them freely.
template <typename Op = mlir::Operation *>
llvm::SmallVector<Op> collect(mlir::Operation *root) {
  llvm::SmallVector<Op> ops;
  root->walk([&](Op op) { ops.push_back(op); });
  return ops;
}

void replace(mlir::Operation *op, mlir::ValueRange results);
/// Erases what defines `value` if it is unused and has no lasting effect.
void eraseIfDead(mlir::Value value);
/// Replaces `op`, and erases the splats that only it used.
void replaceDroppingSplats(mlir::Operation *op, mlir::Value result);
/// Replaces an op whose one region runs once by that region's body.
void inlineRegion(mlir::Operation *op);
/// Undoes the canonicalizer's folding of a branch that only chooses a value.
void selectToBranch(mlir::arith::SelectOp op);

/// Replaces an upstream op whose canonicalization would lose a tile's encoding,
/// or that has no lowering on tiles; false for any other op.
bool importStructuralOp(mlir::Operation *op);
/// The operand of a maximum with +0 that is a `relu` of it, or null.
mlir::Value matchRelu(mlir::Operation *op);
/// The op that only `select` uses, if it is one vector instruction, which the
/// hardware's mask could limit. Otherwise null.
mlir::Operation *instructionBehind(SelectLanesOp select);
/// The mode of a `cmp`, or of an upstream comparison that means the same.
std::optional<CompareMode> compareModeOf(mlir::Operation *op);

/// Whether the vector unit converts between these types in one step.
bool isHardwareCast(mlir::Type from, mlir::Type to);
/// Whether the fixpipe's conversion gives what `cast` does.
bool fixpipeCanDo(CastOp cast);

/// Checks the shapes of a `matmul` or `matmul_acc`.
mlir::LogicalResult checkMatmulShapes(mlir::Operation *op);
/// Checks that a `matmul_acc` adds to an `accumulator`.
mlir::LogicalResult checkAccumulator(MatmulAccOp op);
/// A shape as users write it, such as `[16, 32]`.
std::string formatShape(llvm::ArrayRef<int64_t> shape);

/// Whether `op` is a copy into `memory`.
bool isCopyTo(mlir::Operation *op, Memory memory);
/// Gives a load's copies into `memory` a load of their own, and returns it.
LoadOp duplicateLoadFor(LoadOp load, Memory memory);
/// Sets `asctile.is_matrix_a` if all that uses `load` is copies into L0A.
void markIfMatrixA(LoadOp load);

} // namespace tilewright::asctile
