// The `hivm` dialect and its attributes.

#include "tilewright/Dialect/HIVM/IR/HIVM.h"

#include "Support/AlwaysInline.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "tilewright/Dialect/HIVM/IR/HACCDialect.h.inc"

using namespace mlir;
using namespace tilewright;

#include "tilewright/Dialect/HIVM/IR/HIVMDialect.cpp.inc"
#include "tilewright/Dialect/HIVM/IR/HIVMEnums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "tilewright/Dialect/HIVM/IR/HIVMAttrs.cpp.inc"

void hivm::HIVMDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "tilewright/Dialect/HIVM/IR/HIVMAttrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "tilewright/Dialect/HIVM/IR/HIVMOps.cpp.inc"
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
