// The `hivm` dialect and its attributes.

#include "Dialect/HIVM/HIVM.h"

#include "Support/AlwaysInline.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "Dialect/HIVM/HACCDialect.h.inc"

using namespace mlir;
using namespace tilewright;

#include "Dialect/HIVM/HIVMDialect.cpp.inc"
#include "Dialect/HIVM/HIVMEnums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "Dialect/HIVM/HIVMAttrs.cpp.inc"

void hivm::HIVMDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "Dialect/HIVM/HIVMAttrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "Dialect/HIVM/HIVMOps.cpp.inc"
      >();
  addInterfaces<AlwaysInline>();
}

std::optional<hivm::CoreType> hivm::getLoopCoreType(scf::ForOp loop) {
  if (auto type = loop->getAttrOfType<CoreTypeAttr>(kLoopCoreTypeAttrName))
    return type.getValue();
  // The spelling in AscendNPU-IR's manual.
  if (loop->hasAttr("cube_loop"))
    return CoreType::Cube;
  return std::nullopt;
}

void hivm::registerHIVMDialects(DialectRegistry &registry) {
  registry.insert<HIVMDialect, hacc::HACCDialect, DLTIDialect,
                  bufferization::BufferizationDialect>();
}
