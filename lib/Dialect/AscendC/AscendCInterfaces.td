// What passes and the printer ask of `ascendc` ops and attributes.

include "mlir/IR/OpBase.td"

def AscendC_ApiCall : OpInterface<"ApiCall"> {
  let cppNamespace = "::tilewright::ascendc";
  let description = [{
    A call of the Ascend C API. Its format is one line of C++, an expression
    if the op has a result, without the closing semicolon. Statements are joined
    by `; `, and may be a block in braces. In it:

    | Text | Stands for |
    |---|---|
    | `$0` | operand 0 |
    | `$T0` | the C++ element type of operand 0 |
    | `$name` | the attribute `name`: a number, a list of them, a boolean, a type, a `CppValue`, or a string as a literal |

    A call that declares no memory effects changes or depends on a mode of the
    core, and nothing moves across it.
  }];
  let methods = [
    InterfaceMethod<"The pipe that runs the call.", "::tilewright::Pipe", "getPipe">,
    InterfaceMethod<"The call's C++ text.", "std::string", "getCallFormat">
  ];
}

def AscendC_Level2Op : OpInterface<"Level2Op"> {
  let cppNamespace = "::tilewright::ascendc";
  let description = [{
    An element-wise instruction over a count of elements. Its operands are the
    destination, the inputs (tensors, then at most one scalar) and the count.
    The destination may coincide with an input.
  }];
  let methods = [
    InterfaceMethod<"Which instruction it is.", "::tilewright::ascendc::Opcode", "getOpcode">
  ];
  let extraClassDeclaration = [{
    ::mlir::Value getDst() { return (*this)->getOperand(0); }
    ::mlir::OperandRange getInputs() {
      return (*this)->getOperands().drop_front().drop_back();
    }
    ::mlir::Value getCount() { return (*this)->getOperands().back(); }
  }];
}

def AscendC_CppValue : AttrInterface<"CppValue"> {
  let cppNamespace = "::tilewright::ascendc";
  let description = [{ An attribute that knows its own C++ text. }];
  let methods = [InterfaceMethod<"", "std::string", "getCppText">];
}
