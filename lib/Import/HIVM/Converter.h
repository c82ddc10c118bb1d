// Builds the tile IR for one `hivm` function, op by op.

#pragma once

#include "Dialect/HIVM/HIVM.h"
#include "Transforms/TileBuilder.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"

namespace tilewright::hivm {

using asctile::TileBuilder;

/// A window of a global tensor. Its numbers are indices.
struct View {
  mlir::Value global;
  /// One for each dimension of `global`.
  llvm::SmallVector<mlir::OpFoldResult> offsets;
  /// For the trailing dimensions. A null size is not known.
  llvm::SmallVector<mlir::OpFoldResult> sizes;
};

class Converter {
public:
  explicit Converter(mlir::func::FuncOp source)
      : source(source), builder(source) {}

  /// Puts the new function in front of the old one.
  mlir::LogicalResult run();

private:
  using Value = mlir::Value;
  using LogicalResult = mlir::LogicalResult;

  /// Builds where `builder` does, with the location of `op`.
  TileBuilder builderFor(mlir::Operation *op);
  LogicalResult convertBlock(mlir::Block &block);
  LogicalResult convertOp(mlir::Operation *op);
  LogicalResult convertLoop(mlir::scf::ForOp loop);
  LogicalResult convertVectorOp(mlir::Operation *op);
  LogicalResult convertReshape(mlir::Operation *op);
  /// Leaves out the `uncarried` operands, and the values that are mapped.
  LogicalResult cloneOp(mlir::Operation *op);
  /// The UB form of a tensor, or the new form of a scalar; null after an error.
  Value operandOf(mlir::Operation *user, Value value);

  // Views.cpp
  void addParameter(mlir::BlockArgument parameter, Value pointer);
  LogicalResult convertView(mlir::Operation *op);
  LogicalResult convertLoad(LoadOp load);
  LogicalResult convertCopyOut(mlir::Operation *op);
  /// Reads the source of `load` into `memory`, at most `limit` of `limitDim`.
  Value emitLoad(LoadOp load, Memory memory, mlir::OpFoldResult limit = {},
                 unsigned limitDim = 0);
  mlir::OpFoldResult remap(mlir::OpFoldResult index) const;

  // Products.cpp
  struct Factor;
  LogicalResult convertMmad(MmadL1Op mmad);
  mlir::FailureOr<Factor> stageFactor(MmadL1Op mmad, bool isLhs);
  /// Whether the value is, or becomes, the destination of a later product.
  static bool isAccumulated(Value value);
  /// The accumulator that holds `value`, made here if it starts from nothing.
  Value accumulatorOf(mlir::Operation *user, Value value);

  mlir::func::FuncOp source;
  mlir::OpBuilder builder;
  mlir::IRMapping values;
  llvm::DenseMap<Value, View> views;
  /// Where accumulators enter loops, and are yielded.
  llvm::DenseSet<mlir::OpOperand *> uncarried;
  /// An op at the place of each load, for its loads into L1 to precede.
  llvm::DenseMap<mlir::Operation *, mlir::Operation *> loadPlaces;
};

mlir::Value toI32(TileBuilder &b, mlir::OpFoldResult index);
/// Whether a store, to `array` if that is given, may run between the two ops.
bool hasStoreBetween(mlir::Operation *first, mlir::Operation *last,
                     mlir::Value array = {});
/// Whether only products read the value, directly or through windows.
bool onlyFeedsProducts(mlir::Value value);

} // namespace tilewright::hivm
