// The interface through which every pass slices an op.

#ifndef TILEWRIGHT_SLICING_SLICINGINTERFACE_TD
#define TILEWRIGHT_SLICING_SLICINGINTERFACE_TD

include "mlir/IR/OpBase.td"

def SlicingInterface : OpInterface<"SlicingInterface"> {
  let cppNamespace = "::tilewright::slicing";
  let description = [{
    An op that can work on a slice of its operands. Ops with the `Elementwise`
    trait need no model.
  }];
  let methods = [
    InterfaceMethod<[{
        The axes along which the op can be cut. It needs all of any dimension
        that no axis names.
      }], "::llvm::SmallVector<::tilewright::slicing::OpAxis>", "getAxes">,
    InterfaceMethod<[{
        Adjusts offsets, counts and attributes so that the op works on `slice`.
        The values of the axis already have their new types, and the builder
        stands before the op.
      }], "void", "narrow",
      (ins "::mlir::OpBuilder &":$builder, "const OpAxis &":$axis,
           "const Slice &":$slice), "", "return;">,
    InterfaceMethod<[{
        Whether a user had better repeat the op than keep its result.
      }], "bool", "isCheapToRepeat", (ins), "", "return false;">,
    InterfaceMethod<[{
        For a reduced axis: the running value before the first slice.
      }], "::mlir::Value", "startReduction",
      (ins "::mlir::OpBuilder &":$builder), "", "return {};">,
    InterfaceMethod<[{
        Replaces the narrowed op by one that folds its slice into `running`,
        and gives the next running value.
      }], "::mlir::Value", "continueReduction",
      (ins "::mlir::OpBuilder &":$builder, "::mlir::Value":$running), "",
      "return {};">,
    InterfaceMethod<[{
        The op's result, given the running value after the last slice.
      }], "::mlir::Value", "finishReduction",
      (ins "::mlir::OpBuilder &":$builder, "::mlir::Value":$running), "",
      "return running;">,
  ];
}

#endif // TILEWRIGHT_SLICING_SLICINGINTERFACE_TD
