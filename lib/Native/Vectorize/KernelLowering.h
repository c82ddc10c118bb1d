// Rewrites one tile kernel as a new function of loops over vectors.

#pragma once

#include "Dialect/AscTile/ElementOps.h"
#include "Native/Vectorize/Emitter.h"
#include "Native/Vectorize/Fusion.h"
#include "Native/Vectorize/Products.h"
#include "Native/Vectorize/Runtime.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tilewright::native {

struct GlobalTensor {
  View view;
  Indices sizes;
};

/// The part of a tile-shaped window that lies inside its tensor.
struct Window {
  /// Starts at the window's origin, which may be outside the tensor.
  View view;
  Box inside;
  Condition isWhole;
};

/// `limits`, if any, further limits the trailing axes.
Window clipWindow(const GlobalTensor &tensor, llvm::ArrayRef<Index> offsets,
                  llvm::ArrayRef<int64_t> shape,
                  llvm::ArrayRef<Index> limits = {});
/// The window in place if it is whole, and else a copy padded with `pad`.
View readWindow(Emitter &e, const Window &window, llvm::ArrayRef<int64_t> shape,
                mlir::Value pad);

/// The work of an atomic, for which the caller holds the lock.
void combineInto(Emitter &e, asctile::AtomicKind kind, const Tile &update,
                 const View &view, const Box &box);

Tile permute(Emitter &e, const Tile &tile, llvm::ArrayRef<int64_t> dims);
Tile reshape(Emitter &e, const Tile &tile, llvm::ArrayRef<int64_t> shape);
Tile broadcast(Emitter &e, const Tile &tile, llvm::ArrayRef<int64_t> shape);
/// To the nearest value of `element`.
Tile convertTile(Emitter &e, const Tile &tile, mlir::Type element);
/// What the fixpipe does on the way out of L0C.
Tile applyFixpipe(Emitter &e, Tile tile, bool relu, mlir::Type element);

/// Of the passes over each tile, lets only the slowest keep its prefetches.
void keepSlowestPasses(llvm::ArrayRef<Prefetches> all);
/// Sets the offset of each of `buffers`, which are `memref.view` ops, so that
/// only those that are never live together overlap. Returns the bytes needed.
int64_t planScratch(mlir::Operation *function,
                    llvm::ArrayRef<mlir::Value> buffers);

class KernelLowering {
public:
  KernelLowering(mlir::func::FuncOp kernel, Machine machine, Runtime::Log &log)
      : kernel(kernel), e(kernel.getLoc(), machine), runtime(e, log),
        fusion(kernel) {}

  /// Builds the new function beside the old one, and returns the bytes of
  /// scratch memory that it needs.
  mlir::FailureOr<int64_t> run();

private:
  // KernelLowering.cpp
  mlir::LogicalResult lowerBlock(mlir::Block &block);
  mlir::LogicalResult lower(mlir::Operation *op);
  mlir::LogicalResult lowerElementwise(mlir::Operation *op);
  mlir::LogicalResult lowerWithEpilogue(mlir::Operation *producer,
                                        const EpilogueChain &chain);
  void lowerAccumulator(asctile::AccumulatorOp op);
  void finishEmptyLoop(mlir::scf::ForOp loop);
  mlir::LogicalResult lowerProduct(mlir::Operation *op);
  void copyWhatWouldChange(mlir::Operation *op);
  Tile cutFormula(mlir::Value value, const Tile &tile);
  void define(mlir::Value value, Tile tile);
  Tile tileOf(mlir::Value value) { return tiles.at(value); }
  mlir::Value scalarOf(mlir::Value value) { return scalars.at(value); }
  Index indexOf(mlir::Value value) { return e.toIndex(scalarOf(value)); }
  Indices indicesOf(mlir::ValueRange values);

  // ControlFlow.cpp
  mlir::LogicalResult lowerFor(mlir::scf::ForOp op);
  mlir::LogicalResult lowerWhile(mlir::scf::WhileOp op);
  mlir::LogicalResult lowerBranches(mlir::Operation *op);
  void selectGlobal(mlir::arith::SelectOp op);
  llvm::SmallVector<View> allocateFor(mlir::ValueRange values);
  llvm::SmallVector<mlir::Type> carriedTypes(mlir::TypeRange types);
  void aim(mlir::Block &block, llvm::ArrayRef<View> buffers);
  Values send(mlir::ValueRange values, llvm::ArrayRef<View> buffers);
  void receive(mlir::ValueRange values, mlir::ValueRange carried,
               llvm::ArrayRef<View> buffers);

  // Transfers.cpp
  void lowerTensor(asctile::TensorOp op);
  void lowerLoad(asctile::LoadOp op);
  /// Checks the store's window, and returns what writes any part of it.
  Epilogue prepareStore(mlir::Operation *op);
  void lowerAtomic(asctile::AtomicRMWOp op);
  void lowerGather(asctile::GatherOp op);
  void lowerScatter(asctile::ScatterOp op);
  void lowerScalarAccess(asctile::GlobalAccessOpInterface op);
  void lowerDump(asctile::DumpTensorOp op);
  Window windowOf(asctile::GlobalAccessOpInterface op,
                  llvm::ArrayRef<int64_t> shape);
  template <typename Op>
  Window slabOf(Op op, Index slab, const Tile &indices);
  void checkBounds(asctile::GlobalAccessOpInterface op, const Window &window);

  // Elements.cpp
  void lowerElements(asctile::ElementAccess access);
  void lowerUpdate(asctile::AtomicUpdateOp op);

  // Shapes.cpp
  Tile lowerConstant(mlir::DenseElementsAttr values);
  template <typename Op>
  Tile lowerCopy(Op op);
  /// Returns null unless `op` only creates or rearranges a tile.
  Tile lowerShapeOp(mlir::Operation *op);

  // Prefetch.cpp
  llvm::SmallVector<View, 0> findUpcoming(asctile::LoadOp load);
  mlir::Value predict(mlir::Value value, mlir::scf::ForOp loop,
                      mlir::Value counter, int depth = 0);

  // Streaming.cpp
  Condition isStreamed(mlir::Operation *op);

  // Reductions.cpp
  mlir::LogicalResult lowerReduction(mlir::Operation *op);

  // Sorting.cpp
  mlir::LogicalResult lowerSort(mlir::Operation *op);

  mlir::func::FuncOp kernel;
  Emitter e;
  Runtime runtime;
  Fusion fusion;
  mlir::Value block, blockCount;
  unsigned tableCount = 0;
  /// Scalars are in their register type; pointers are flat memrefs.
  llvm::DenseMap<mlir::Value, mlir::Value> scalars;
  llvm::DenseMap<mlir::Value, GlobalTensor> globals;
  llvm::DenseMap<mlir::Value, Tile> tiles;
  /// Results of branches that are built right where their block sends them.
  llvm::DenseMap<mlir::Value, View> destinations;
  /// For each block, its tiles that read memory which may change.
  llvm::DenseMap<mlir::Block *, Values> borrowers;
  /// The store that a product is to run on each strip that it finishes.
  llvm::DenseMap<mlir::Operation *, Epilogue> epilogues;
  /// The row that an accumulator starts from, if its first product applies it.
  llvm::DenseMap<mlir::Operation *, View> startRows;
  /// The first and the last iteration of each loop, while inside it.
  struct Iteration {
    Condition isFirst, isLast;
  };
  llvm::DenseMap<mlir::Operation *, Iteration> iterations;
  /// Values that are defined before the product that they read has run.
  llvm::DenseSet<mlir::Value> deferred;
};

} // namespace tilewright::native
