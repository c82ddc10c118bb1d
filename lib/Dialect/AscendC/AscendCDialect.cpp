// The `ascendc` dialect, its types and its attributes. The ops' generated code
// is slow to compile, so it is here too, in a file that rarely changes.

#include "Dialect/AscendC/CubeOps.h"
#include "Dialect/AscendC/SortOps.h"
#include "Dialect/AscendC/VectorOps.h"
#include "Support/AlwaysInline.h"
#include "Target/Chip.h"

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

#define GET_OP_CLASSES
#include "Dialect/AscendC/CoreOps.cpp.inc"
#define GET_OP_CLASSES
#include "Dialect/AscendC/CubeOps.cpp.inc"
#define GET_OP_CLASSES
#include "Dialect/AscendC/SortOps.cpp.inc"
#define GET_OP_CLASSES
#include "Dialect/AscendC/VectorOps.cpp.inc"

namespace {

/// A constant tile belongs to one core, so it stays in that core's region.
struct ConstantsPerCore final : DialectFoldInterface {
  using DialectFoldInterface::DialectFoldInterface;

  bool shouldMaterializeInto(Region *region) const override {
    return isa<CoreRegionOp>(region->getParentOp());
  }
};

} // namespace

void AscendCDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "Dialect/AscendC/AscendCAttrs.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "Dialect/AscendC/AscendCTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "Dialect/AscendC/CoreOps.cpp.inc"
      ,
#define GET_OP_LIST
#include "Dialect/AscendC/CubeOps.cpp.inc"
      ,
#define GET_OP_LIST
#include "Dialect/AscendC/VectorOps.cpp.inc"
      >();
  addOperations<Sort32Op, MergeSortedOp>();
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

int64_t LocalTensorType::getCapacity() const {
  return llvm::alignTo(getSize(), kBlockBytes / getElementBytes());
}

Type ascendc::elementOf(Value value) {
  return TypeSwitch<Type, Type>(value.getType())
      .Case<LocalTensorType, GlobalTensorType>(
          [](auto tensor) { return tensor.getElementType(); })
      .Default(value.getType());
}

bool ascendc::allocatesOnCube(Operation *root) {
  bool found = false;
  root->walk([&](LocalTensorAutoOp allocation) {
    found |= allocation.getType().getMemory() != Memory::UB;
  });
  return found;
}

std::string ascendc::formatOperands(unsigned first, unsigned count) {
  std::string format;
  for (unsigned i = first; i < first + count; ++i)
    format += (i == first ? "$" : ", $") + std::to_string(i);
  return format;
}
