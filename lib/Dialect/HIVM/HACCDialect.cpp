// The `hacc` dialect, whose one attribute is read through MLIR's interfaces.

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

#include "Dialect/HIVM/HACCDialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "Dialect/HIVM/HACCAttrs.h.inc"

#include "Dialect/HIVM/HACCDialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "Dialect/HIVM/HACCAttrs.cpp.inc"

void tilewright::hacc::HACCDialect::initialize() {
  addAttributes<TargetDeviceSpecAttr>();
}
