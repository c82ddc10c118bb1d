// Decides which tiles stay formulas, and which stores move into a product.

#pragma once

#include "Analysis/GlobalOverlap.h"

#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseSet.h"

namespace tilewright::native {

/// The ops between a product and the store of its result.
struct EpilogueChain {
  /// The `matmul` or `matmul_acc`.
  mlir::Operation *product;
  llvm::SmallVector<mlir::Operation *> between;
  /// The results among them that depend on the product.
  llvm::SmallVector<mlir::Value> dependents;
  mlir::Operation *store;
  /// Whether nothing reads the product after the store.
  bool isLastUse = false;
};

class Fusion {
public:
  explicit Fusion(mlir::Operation *kernel);

  /// Whether a formula for this tile would be evaluated more than once.
  bool isReused(mlir::Value tile) const { return reused.contains(tile); }

  /// Whether any load of the kernel may read what `store` writes.
  bool mayReadBack(mlir::Operation *store) const;

  /// `producer` is a product, or a loop with one `matmul_acc`. Finds the
  /// element-wise chain to a store that can run inside it.
  std::optional<EpilogueChain> findEpilogue(mlir::Operation *producer) const;

private:
  llvm::DenseSet<mlir::Value> reused;
  std::vector<asctile::GlobalWindow> globalReads;
};

/// `root` if it is a product. If it is a loop, the `matmul_acc` that is all
/// that it does to memory, and that runs in its every iteration. Otherwise
/// null.
mlir::Operation *findOnlyProduct(mlir::Operation *root);
/// The product that is sure to be the first use of an accumulator, or null.
mlir::Operation *findFirstProduct(mlir::Operation *accumulator);

/// Whether an op after `op` uses `value`. The two must be of one block.
bool isUsedAfter(mlir::Value value, mlir::Operation *op);

/// Whether `op` is a copy that only changes a tile's memory or, as a fixpipe,
/// its elements.
bool isWholeCopy(mlir::Operation *op);

} // namespace tilewright::native
