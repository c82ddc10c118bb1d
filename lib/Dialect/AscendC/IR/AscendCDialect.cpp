// The `ascendc` dialect, its types and its attributes.

#include "tilewright/Dialect/AscendC/IR/AscendC.h"

#include "Support/AlwaysInline.h"
#include "tilewright/Dialect/AscendC/IR/WaitOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FoldInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

#include "tilewright/Dialect/AscendC/IR/AscendCAttrInterfaces.cpp.inc"
#include "tilewright/Dialect/AscendC/IR/AscendCDialect.cpp.inc"
#include "tilewright/Dialect/AscendC/IR/AscendCEnums.cpp.inc"
#include "tilewright/Dialect/AscendC/IR/AscendCOpInterfaces.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "tilewright/Dialect/AscendC/IR/AscendCAttrs.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "tilewright/Dialect/AscendC/IR/AscendCTypes.cpp.inc"

namespace {

/// A constant tile belongs to one core, so it stays in that core's region.
struct ConstantsPerCore final : DialectFoldInterface {
  using DialectFoldInterface::DialectFoldInterface;

  bool shouldMaterializeInto(Region *region) const override {
    return isa<CoreRegionOp>(region->getParentOp());
  }
};

} // namespace

#define GET_OP_CLASSES
#include "tilewright/Dialect/AscendC/IR/WaitOps.cpp.inc"

void AscendCDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "tilewright/Dialect/AscendC/IR/AscendCAttrs.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "tilewright/Dialect/AscendC/IR/AscendCTypes.cpp.inc"
      >();
  addCoreOps();
  addCubeOps();
  addVectorOps();
  addOperations<DataSyncBarrierOp>();
  addInterfaces<AlwaysInline, ConstantsPerCore>();
}

Type LocalTensorType::parse(AsmParser &parser) {
  StringRef memoryName;
  SmallVector<int64_t, 1> shape;
  Type element;
  SMLoc start = parser.getCurrentLocation();
  if (parser.parseLess() || parser.parseKeyword(&memoryName) ||
      parser.parseComma() ||
      parser.parseDimensionList(shape, /*allowDynamic=*/false) ||
      parser.parseType(element) || parser.parseGreater())
    return {};
  std::optional<Memory> memory = symbolizeMemory(memoryName);
  if (!memory || *memory == Memory::Auto || shape.size() != 1 ||
      !element.isIntOrFloat() || element.getIntOrFloatBitWidth() < 8) {
    parser.emitError(start) << "expected a memory, one size and an element of "
                               "whole bytes, as in <UB, 96xf32>";
    return {};
  }
  return get(*memory, shape[0], element);
}

void LocalTensorType::print(AsmPrinter &printer) const {
  printer << '<' << stringifyMemory(getMemory()) << ", " << getSize() << 'x'
          << getElementType() << '>';
}

std::string ascendc::formatOperands(unsigned first, unsigned count) {
  std::string format;
  for (unsigned i = first; i < first + count; ++i)
    format += (i == first ? "$" : ", $") + std::to_string(i);
  return format;
}
