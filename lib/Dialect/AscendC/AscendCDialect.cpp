// The `ascendc` dialect, its types and its attributes.

#include "Dialect/AscendC/AscendC.h"

#include "Dialect/AscendC/WaitOps.h"
#include "Support/AlwaysInline.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FoldInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

#include "Dialect/AscendC/AscendCAttrInterfaces.cpp.inc"
#include "Dialect/AscendC/AscendCDialect.cpp.inc"
#include "Dialect/AscendC/AscendCEnums.cpp.inc"
#include "Dialect/AscendC/AscendCOpInterfaces.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "Dialect/AscendC/AscendCAttrs.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "Dialect/AscendC/AscendCTypes.cpp.inc"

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
#include "Dialect/AscendC/WaitOps.cpp.inc"

void AscendCDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "Dialect/AscendC/AscendCAttrs.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "Dialect/AscendC/AscendCTypes.cpp.inc"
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
