// Verifiers and queries of the ops that reach global memory element by element.

#include "Dialect/AscTile/ElementOps.h"

#include "Dialect/AscTile/Verify.h"

using namespace mlir;

namespace tilewright::asctile {

std::optional<ElementAccess> ElementAccess::of(Operation *op) {
  auto describe = [](auto access, std::optional<AtomicKind> kind) {
    return ElementAccess{access,
                         access.getGlobal(),
                         access.getOffsets().front(),
                         access.getData(),
                         access.getCount(),
                         &access.getIndicesMutable(),
                         access.getMaskMutable(),
                         access.getMask(),
                         kind};
  };
  if (auto load = dyn_cast<LoadElementsOp>(op))
    return describe(load, std::nullopt);
  if (auto store = dyn_cast<StoreElementsOp>(op))
    return describe(store, store.getKind());
  return std::nullopt;
}

std::optional<AtomicKind> tileAtomicKindOf(Operation *op) {
  if (auto window = dyn_cast<AtomicRMWOp>(op))
    return window.getKind();
  auto store = dyn_cast<StoreElementsOp>(op);
  return store ? store.getKind() : std::nullopt;
}

static LogicalResult verifyElementAccess(GlobalAccessOpInterface op) {
  if (shapeOf(op.getGlobal()).size() != 1 || op.getOffsets().size() != 1)
    return op.emitOpError("needs a tensor of rank 1, and one offset");
  ElementAccess access = *ElementAccess::of(op);
  RankedTensorType indices = typeOf(access.indices->get());
  if (!llvm::is_contained({32u, 64u}, indices.getElementTypeBitWidth()))
    return op.emitOpError("needs indices of i32 or i64, but got ") << indices;
  SmallVector<int64_t> runs(shapeOf(access.data));
  runs.back() = 1;
  if (indices.getShape() != ArrayRef(runs) &&
      (access.count || indices.getShape() != shapeOf(access.data)))
    return op.emitOpError(
               "needs one index for each row of its tile, or without "
               "a count one for each element, but got ")
           << indices;
  if (access.mask && shapeOf(access.mask) != indices.getShape())
    return op.emitOpError("needs a mask of the shape of its indices");
  return verifySameElement(op, access.global, access.data);
}

LogicalResult LoadElementsOp::verify() { return verifyElementAccess(*this); }
LogicalResult StoreElementsOp::verify() { return verifyElementAccess(*this); }

LogicalResult AtomicUpdateOp::verify() {
  if (getOffsets().size() != shapeOf(getGlobal()).size())
    return emitOpError("needs one offset for each dimension of its tensor");
  if (getKind() && getExpected())
    return emitOpError("takes a kind or an expected value, not both");
  Type type = getType();
  if (!type.isInteger(32) && !type.isInteger(64) && !type.isF32())
    return emitOpError("takes f32 or an integer of 32 or 64 bits, not ")
           << type;
  return success();
}

} // namespace tilewright::asctile
