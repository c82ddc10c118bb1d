// The lowering of the cube core's ops, and what its parts share.

#pragma once

#include "Ascend/Lower/Lowering.h"
#include "Dialect/AscendC/CubeOps.h"
#include "Target/Fractal.h"

namespace tilewright::asclower {

/// For `-asclower-asctile-data-transfer`: into L1, from L1, and from L0C.
void addCubeLoadRules(LoweringRules &rules);
void addCubeOperandRules(LoweringRules &rules);
void addCubeResultRules(LoweringRules &rules);

/// For `-asclower-asctile`. The first goes before the rules: an accumulator is
/// lowered together with all its uses.
mlir::LogicalResult lowerAccumulators(mlir::Operation *root);
void addCubeProductRules(LoweringRules &rules);
void addCubeShapeRules(LoweringRules &rules);

/// A buffer of the cube core, with the layout of its tile.
struct FractalBuffer : FractalLayout {
  FractalBuffer(mlir::Value buffer, mlir::Type tile, const Chip &chip);
  FractalBuffer(Lowering &lower, mlir::Value tile)
      : FractalBuffer(lower.lowered(tile), tile.getType(), lower.chip) {}
  static FractalBuffer allocateFor(Lowering &lower, mlir::Value tile) {
    return {lower.allocateFor(tile), tile.getType(), lower.chip};
  }

  /// The buffer from an element on, which is the first of a strip's row.
  mlir::Value from(ascendc::CallBuilder &calls, Index row, Index column) const;

  mlir::Value buffer;
};

/// The part of a window that lies inside its source, along one axis.
struct WindowPart {
  WindowPart(Index offset, int64_t window, int64_t source);

  Index inWindow;
  Index inSource;
  /// Zero or less if there is none.
  Index count;
};

/// Reports an error at `op` unless `tile` is a matrix of a type that the cube
/// core takes, or a vector where `allowsVector`.
mlir::LogicalResult checkCubeTile(mlir::Operation *op, mlir::Value tile,
                                  bool allowsVector = false);

/// Reports an error at `op` if `offset` is a constant, and no multiple of
/// `granule`. `-asctile-legalize-cube-moves` has seen to the other offsets.
mlir::LogicalResult checkAligned(mlir::Operation *op, Index offset,
                                 int64_t granule);

/// Zeroes a whole buffer in L1.
void fillWithZeros(ascendc::CallBuilder &calls, mlir::Value buffer);

/// Copies `rows` rows of `columns` elements from UB into NZ, from `row` on.
void copyToFractals(ascendc::CallBuilder &calls, const FractalBuffer &dst,
                    Index row, mlir::Value src, int64_t srcPitch, Index rows,
                    int64_t columns);

/// Reports an error at `op` unless the cube core can multiply these tiles.
mlir::LogicalResult checkProduct(mlir::Operation *op, mlir::Value lhs,
                                 mlir::Value rhs, mlir::Value result);

/// Builds `dst = (isFresh ? bias or zero : dst) + lhs @ rhs` for a `matmul` or
/// `matmul_acc`. `dst` and `bias`, which may be null, are buffers.
template <typename Op>
void multiply(Op product, Lowering &lower, mlir::Value dst, mlir::Value bias,
              mlir::Value isFresh);

} // namespace tilewright::asclower
