// What the models of the slicing interface share.

#pragma once

#include "Slicing/SlicingInterface.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/TypeUtilities.h"

namespace tilewright::slicing {

/// One axis for each dimension of the tensors among these, which have one rank.
llvm::SmallVector<OpAxis>
tieDimensions(llvm::ArrayRef<mlir::OpOperand *> operands,
              llvm::ArrayRef<mlir::Value> values);
llvm::SmallVector<OpAxis> elementwiseAxes(mlir::Operation *op);

mlir::Value integerLike(mlir::OpBuilder &builder, mlir::Location loc,
                        mlir::Type type, int64_t value);
/// `start` plus the slice's offset, in the type of `start`.
mlir::Value addOffset(mlir::OpBuilder &builder, mlir::Value start,
                      const Slice &slice);
/// How many of the axis's first `count` elements lie in the slice. A null
/// `count` means all of them, and then the result has `type`.
mlir::Value countInSlice(mlir::OpBuilder &builder, mlir::Location loc,
                         mlir::Value count, mlir::Type type,
                         const Slice &slice);
/// The longer side of a fractal of a matmul operand.
int64_t cubeGranule(mlir::Value operand);

/// The model of an op that makes a tensor out of no other.
template <typename Op>
struct FillModel : SlicingInterface::ExternalModel<FillModel<Op>, Op> {
  llvm::SmallVector<OpAxis> getAxes(mlir::Operation *op) const {
    auto type = mlir::dyn_cast<mlir::ShapedType>(op->getResultTypes()[0]);
    if (!type || !type.hasStaticShape())
      return {};
    return tieDimensions({}, {op->getResult(0)});
  }
  bool isCheapToRepeat(mlir::Operation *) const { return true; }
};

template <template <typename> class Model, typename... Ops>
void attachModel(mlir::MLIRContext *context) {
  (Ops::template attachInterface<Model<Ops>>(*context), ...);
}

void registerUpstreamModels(mlir::DialectRegistry &registry);
void registerAscTileModels(mlir::DialectRegistry &registry);
void registerHIVMModels(mlir::DialectRegistry &registry);

} // namespace tilewright::slicing
