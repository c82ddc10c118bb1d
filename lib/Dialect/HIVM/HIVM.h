// The ops of the `hivm` dialect.

#pragma once

#include "Dialect/HIVM/HIVMDialect.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace tilewright::hivm {

inline bool isHIVMOp(mlir::Operation *op) {
  return llvm::isa_and_present<HIVMDialect>(op->getDialect());
}

/// The owner of `destination` writes it and reads its other operands, where
/// they are memrefs.
void getBufferEffects(
    mlir::OpOperand &destination,
    llvm::SmallVectorImpl<mlir::MemoryEffects::EffectInstance> &effects);

} // namespace tilewright::hivm

#define GET_OP_CLASSES
#include "Dialect/HIVM/HIVMOps.h.inc"
