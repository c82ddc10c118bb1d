// What the passes that choose a kernel's transfers tell its lowering.

#pragma once

#include "Analysis/BoundsAnalysis.h"
#include "Analysis/Index.h"
#include "Transforms/TileBuilder.h"

#include "mlir/IR/IRMapping.h"

namespace tilewright::asctile {

/// On a tensor: no element is read twice, so L2 need not keep any.
inline constexpr llvm::StringLiteral kReadOnce = "asctile.read_once";
/// On a load into L1, as `array<i64: dim, step>`: along that dimension the tile
/// is read in such steps, and only in those that start within its real shape.
inline constexpr llvm::StringLiteral kReadInSteps = "asctile.read_in_steps";
/// On an `scf.if` whose first branch is seldom taken: it pays for its own
/// synchronisation, so that the other need not.
inline constexpr llvm::StringLiteral kRareAttrName = "asctile.rare";

/// Computes values ahead of the place where the kernel does.
class Lookahead {
public:
  /// What is defined inside `scope` is computed again, at the builder's place.
  Lookahead(TileBuilder &b, mlir::Operation *scope) : b(b), scope(scope) {}

  /// Null unless `value` follows from parameters and from what lies outside the
  /// scope, by ops that may run anywhere.
  mlir::Value get(mlir::Value value);
  std::optional<Index> index(mlir::OpFoldResult integer);
  /// Those of all the elements of a global tensor.
  std::optional<Index> bytesOf(mlir::Value tensor);

  mlir::IRMapping known;

private:
  TileBuilder &b;
  mlir::Operation *scope;
  BoundsAnalysis bounds;
};

} // namespace tilewright::asctile
