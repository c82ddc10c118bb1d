// Registers the `asctile` dialect's attributes, ops and interfaces.

#include "Dialect/AscTile/AscTile.h"

#include "Dialect/AscTile/ElementOps.h"
#include "Dialect/AscTile/OrderOps.h"
#include "Dialect/AscTile/PatchOps.h"
#include "Dialect/AscTile/WaitOps.h"
#include "Dialect/AscTile/WordOps.h"
#include "Support/AlwaysInline.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilewright::asctile;

#include "Dialect/AscTile/Dialect.cpp.inc"
#include "Dialect/AscTile/Enums.cpp.inc"
#include "Dialect/AscTile/Interfaces.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "Dialect/AscTile/Attributes.cpp.inc"

#define GET_OP_CLASSES
#include "Dialect/AscTile/WaitOps.cpp.inc"

void AscTileDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "Dialect/AscTile/Attributes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "Dialect/AscTile/Ops.cpp.inc"
      >();
  addOperations<FenceOp, PollOp, LoadPatchesOp, SortOp, SortByOp, PhiloxOp,
                LoadElementsOp, StoreElementsOp, AtomicUpdateOp, WordOp,
                FromWordsOp>();
  addInterfaces<AlwaysInline>();
}

Operation *AscTileDialect::materializeConstant(OpBuilder &builder,
                                               Attribute value, Type type,
                                               Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}
