// Registers the `asctile` dialect's attributes, ops and interfaces.

#include "tilewright/Dialect/AscTile/IR/AscTile.h"

#include "Support/AlwaysInline.h"
#include "tilewright/Dialect/AscTile/IR/WaitOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilewright::asctile;

#include "tilewright/Dialect/AscTile/IR/Dialect.cpp.inc"
#include "tilewright/Dialect/AscTile/IR/Enums.cpp.inc"
#include "tilewright/Dialect/AscTile/IR/Interfaces.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "tilewright/Dialect/AscTile/IR/Attributes.cpp.inc"

#define GET_OP_CLASSES
#include "tilewright/Dialect/AscTile/IR/WaitOps.cpp.inc"

void AscTileDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "tilewright/Dialect/AscTile/IR/Attributes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "tilewright/Dialect/AscTile/IR/Ops.cpp.inc"
      >();
  addOperations<FenceOp, PollOp>();
  addInterfaces<AlwaysInline>();
}

Operation *AscTileDialect::materializeConstant(OpBuilder &builder,
                                               Attribute value, Type type,
                                               Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}
