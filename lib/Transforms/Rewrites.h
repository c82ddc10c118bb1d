// Small rules and rewrites that several tile passes share.

#pragma once

#include "Support/Ops.h"
#include "Transforms/TileBuilder.h"

namespace tilewright::asctile {

/// Replaces `op`, and erases the splats that only it used.
void replaceDroppingSplats(mlir::Operation *op, mlir::Value result);
/// Replaces an op whose one region runs once by that region's body.
void inlineRegion(mlir::Operation *op);
/// Undoes the canonicalizer's folding of a branch that only chooses a value.
void selectToBranch(mlir::arith::SelectOp op);

/// Replaces an upstream op whose canonicalization would lose a tile's encoding,
/// or that has no lowering on tiles; false for any other op.
bool importStructuralOp(mlir::Operation *op);
/// Gives the one result of `op`, a matrix, the transposed shape, and its users
/// a `transpose` of that.
void transposeAfter(mlir::Operation *op);
/// Whether `op` promises to meet no NaN.
bool isWithoutNaN(mlir::Operation *op);
/// The operand of a maximum with +0 that is a `relu` of it, or null.
mlir::Value matchRelu(mlir::Operation *op);
/// The op that only `select` uses, if it is one vector instruction, which the
/// hardware's mask could limit. Otherwise null.
mlir::Operation *instructionBehind(SelectLanesOp select);

/// A `cmp` in `mode`, or else what the flags say.
struct Comparison {
  CompareMode mode;
  bool isNegated = false, isUnsigned = false;
};
/// What a `cmp` or an upstream comparison does, if it has a mode.
std::optional<Comparison> comparisonOf(mlir::Operation *op);

/// Whether the vector unit converts between these types in one step.
bool isHardwareCast(mlir::Type from, mlir::Type to);
/// Whether the fixpipe's conversion gives what `cast` does.
bool fixpipeCanDo(CastOp cast);

/// Adds to `acc` what `product` gives without its bias.
void addProduct(mlir::OpBuilder &b, mlir::Value acc, MatmulOp product);
/// Checks the shapes of a `matmul` or `matmul_acc`.
mlir::LogicalResult checkMatmulShapes(mlir::Operation *op);
/// Checks that a `matmul_acc` adds to an `accumulator`.
mlir::LogicalResult checkAccumulator(MatmulAccOp op);
/// A shape as users write it, such as `[16, 32]`.
std::string formatShape(llvm::ArrayRef<int64_t> shape);

} // namespace tilewright::asctile
