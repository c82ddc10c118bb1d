// Tile and global tensor types, the rounding of casts, and the names of the
// dialect's discardable attributes.

#pragma once

#include "Target/Memory.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/TypeUtilities.h"

#include "Dialect/AscTile/Enums.h.inc"

namespace tilewright::asctile {

/// On a pointer argument: no other argument reaches the same memory.
inline constexpr llvm::StringLiteral kNoAlias = "asctile.noalias";
/// On a function: how its author would split it between two vector cores.
inline constexpr llvm::StringLiteral kCVStrategy = "asctile.cv_strategy";
/// On `scf.for`: the factor asked for, and then the factor applied.
inline constexpr llvm::StringLiteral kUnrollFactor = "asctile.unroll_factor";
inline constexpr llvm::StringLiteral kUnrolledBy = "asctile.unrolled_by";
inline constexpr llvm::StringLiteral kUnrollGroup = "asctile.unroll_group";
inline constexpr llvm::StringLiteral kUnrollIter = "asctile.unroll_iter";
/// On an L1 load and its copy. Only the copy transposes.
inline constexpr llvm::StringLiteral kTransposeA = "asctile.transpose_a";
inline constexpr llvm::StringLiteral kTransposeB = "asctile.transpose_b";
/// Other spellings, which `asctile-import-upstream` removes.
inline constexpr llvm::StringLiteral kTransposeAL0 = "asctile.transpose_a_l0";
inline constexpr llvm::StringLiteral kTransposeBL0 = "asctile.transpose_b_l0";
inline constexpr llvm::StringLiteral kTransposeAL1 = "asctile.transpose_a_l1";
inline constexpr llvm::StringLiteral kTransposeBL1 = "asctile.transpose_b_l1";
/// On an L1 load.
inline constexpr llvm::StringLiteral kIsBias = "asctile.is_bias";
inline constexpr llvm::StringLiteral kIsMatrixA = "asctile.is_matrix_a";
/// On a UB load or store: tile dimension k is window dimension `dims[k]`.
inline constexpr llvm::StringLiteral kTransposeDims = "asctile.transpose_dims";

/// Whether `type` has a `local` encoding and a static, non-empty shape.
bool isTile(mlir::Type type);
inline bool isTile(mlir::Value value) { return isTile(value.getType()); }
bool isGlobal(mlir::Type type);
inline bool isGlobal(mlir::Value value) { return isGlobal(value.getType()); }

/// The memory of a tile, which `type` must be.
Memory memoryOf(mlir::Type type);
inline Memory memoryOf(mlir::Value tile) { return memoryOf(tile.getType()); }
/// Whether `type` is a tile, and in `memory`.
bool isTileIn(mlir::Type type, Memory memory);
inline bool isTileIn(mlir::Value value, Memory memory) {
  return isTileIn(value.getType(), memory);
}

mlir::RankedTensorType tileType(llvm::ArrayRef<int64_t> shape,
                                mlir::Type element, Memory memory = Memory::UB);
mlir::RankedTensorType globalType(llvm::ArrayRef<int64_t> shape,
                                  mlir::Type element);

/// The type and shape of a tile or global tensor.
inline mlir::RankedTensorType typeOf(mlir::Value tensor) {
  return llvm::cast<mlir::RankedTensorType>(tensor.getType());
}
inline llvm::ArrayRef<int64_t> shapeOf(mlir::Value tensor) {
  return typeOf(tensor).getShape();
}

/// A tile type with one part changed.
mlir::RankedTensorType withMemory(mlir::Type tile, Memory memory);
mlir::RankedTensorType withElement(mlir::Type tile, mlir::Type element);
mlir::RankedTensorType withShape(mlir::Type tile,
                                 llvm::ArrayRef<int64_t> shape);
/// What comparing two of `tile` gives.
mlir::Type maskTypeOf(mlir::Type tile);

/// Whether `to` holds every value of the scalar type `from`.
bool isExactCast(mlir::Type from, mlir::Type to);
/// The rounding that a cast in `mode` does: `NoRound` for an exact or integer
/// cast, and never `Default`.
RoundMode resolveRoundMode(RoundMode mode, mlir::Type from, mlir::Type to);

/// The mode that gives the same answer with the operands swapped.
CompareMode mirror(CompareMode mode);

/// Whether a `matmul_acc` adds to `value`.
bool isAccumulatedInto(mlir::Value value);
/// Whether `value` can be an accumulator, so that what it holds may change.
bool mayBeAccumulator(mlir::Value value);
/// Whether a mask region applies to ops of this kind.
bool isMaskable(mlir::Operation *op);
/// The innermost mask region op around `op`, or null.
mlir::Operation *enclosingMask(mlir::Operation *op);
/// Whether `op` is arithmetic under a mask. Such an op must not be merged,
/// folded, or moved out of its region.
inline bool isMasked(mlir::Operation *op) {
  return isMaskable(op) && enclosingMask(op);
}

/// The value of `asctile.transpose_dims`, or nothing.
llvm::SmallVector<int64_t> transposeDimsOf(mlir::Operation *op);
/// Whether a copy has `asctile.transpose_a` or `asctile.transpose_b`.
bool isTransposingCopy(mlir::Operation *op);

/// The scalar that fills a splat or a splat constant, or null for other tiles.
mlir::OpFoldResult matchSplat(mlir::Value tile);

} // namespace tilewright::asctile
