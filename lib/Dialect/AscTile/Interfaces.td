// The op interfaces of the `asctile` dialect.

include "mlir/IR/OpBase.td"

def GlobalAccessOpInterface : OpInterface<"GlobalAccessOpInterface"> {
  let cppNamespace = "::tilewright::asctile";
  let description = [{
    An op that reads or writes a window of a global tensor.
  }];
  let methods = [
    InterfaceMethod<"The global tensor.", "::mlir::Value", "getGlobal">,
    InterfaceMethod<[{
        Where the window starts, one offset for each dimension of the tensor.
        A gather or scatter leaves out trailing zeros.
      }], "::mlir::OperandRange", "getOffsets">,
    InterfaceMethod<[{
        Run-time limits on the window's trailing dimensions, or nothing.
      }], "::mlir::OperandRange", "getRealShape", (ins), "", [{
        return $_op->getOperands().take_front(0);
      }]>,
    InterfaceMethod<"The tile or scalar that is read or written.",
      "::mlir::Value", "getData">,
    InterfaceMethod<[{
        The window before clipping, in the tensor's rank and order. The indexed
        dimension of a gather or scatter is `ShapedType::kDynamic`.
      }], "::llvm::SmallVector<int64_t>", "getWindowShape", (ins), [{
        return ::tilewright::asctile::detail::windowShape(
            $_op, $_op.getGlobal(), $_op.getData());
      }]>,
    InterfaceMethod<"Whether the op changes global memory.",
      "bool", "writesGlobal">,
  ];
}
