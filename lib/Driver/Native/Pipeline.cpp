// The order of the passes from tile IR or vector IR to the LLVM dialect.

#include "Driver/Native/Backends.h"
#include "tilewright/Dialect/ArmSME/IR/ArmSME.h"
#include "tilewright/Dialect/ArmSME/Transforms/Passes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace tilewright;

void tilewright::registerNativeDialects(DialectRegistry &registry) {
  registry.insert<cf::ControlFlowDialect, LLVM::LLVMDialect, sme::ArmSMEDialect,
                  ub::UBDialect, vector::VectorDialect>();
}

void tilewright::registerNativePasses() { sme::registerArmSMEPasses(); }
