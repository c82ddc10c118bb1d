// The `hacc` dialect, whose one attribute is read through MLIR's interfaces.

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

#include "tilewright/Dialect/HIVM/IR/HACCDialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "tilewright/Dialect/HIVM/IR/HACCAttrs.h.inc"

#include "tilewright/Dialect/HIVM/IR/HACCDialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "tilewright/Dialect/HIVM/IR/HACCAttrs.cpp.inc"

void tilewright::hacc::HACCDialect::initialize() {
  addAttributes<TargetDeviceSpecAttr>();
}
