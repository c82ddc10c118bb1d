// Gives accesses by element and scalar atomics the forms that a chip can run.

#include "Analysis/GlobalOverlap.h"
#include "Dialect/AscTile/ElementOps.h"
#include "Target/Chip.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#define GEN_PASS_DEF_LEGALIZEELEMENTS
#include "Ascend/Simplify/Passes.h"

using namespace mlir;

namespace tilewright::asctile {
namespace {

/// The scalar unit then reads one number for each lane.
void foldMask(ElementAccess access) {
  TileBuilder b(access.op);
  Value indices = access.indices->get();
  int bits = int(typeOf(indices).getElementTypeBitWidth());
  access.indices->set(b.select(access.mask, indices, -std::ldexp(1, bits - 1)));
  access.masks.clear();
}

/// Another block may be writing the other elements, and the gaps of a strided
/// array are not the kernel's.
bool mayReadSpan(LoadElementsOp load, func::FuncOp kernel) {
  Value pointer = windowOf(load).pointer;
  return llvm::none_of(kernel.getArguments(),
                       [&](Value array) {
                         return parameterAttr(array, kIsStrided) &&
                                mayShareArray(array, pointer);
                       }) &&
         !anyWithin(kernel, [&](Operation *op) {
           auto other = dyn_cast<GlobalAccessOpInterface>(op);
           return other && other.writesGlobal() &&
                  mayShareArray(windowOf(op).pointer, pointer);
         });
}

/// The vendor does not say what its maximum and minimum make of NaN.
void retryUntilSwapped(AtomicUpdateOp op) {
  TileBuilder b(op);
  Value value = op.getValue();
  auto loop = scf::WhileOp::create(b, op.getType(), value);
  Value guess = b.createBlock(&loop.getBefore(), {}, op.getType(), op.getLoc())
                    ->getArgument(0);
  Value next = op.getKind() == AtomicKind::Max ? b.max(guess, value)
                                               : b.min(guess, value);
  Value seen = b.make<AtomicUpdateOp>(op.getType(), AtomicKindAttr(), next,
                                      op.getGlobal(), op.getOffsets(), guess);
  Value seenBits = b.make<arith::BitcastOp>(b.getI32Type(), seen);
  Value differs =
      b.make<arith::CmpIOp>(arith::CmpIPredicate::ne, seenBits,
                            b.make<arith::BitcastOp>(b.getI32Type(), guess));
  scf::ConditionOp::create(b, differs, seen);
  Block *again = b.createBlock(&loop.getAfter(), {}, op.getType(), op.getLoc());
  scf::YieldOp::create(b, again->getArguments());
  replace(op, loop.getResults());
}

LogicalResult legalize(AtomicUpdateOp op) {
  const Chip &chip = Chip::of(op);
  Type type = op.getType();
  if (chip.has(Instruction::ScalarAtomic, type)) {
    if (type.isFloat() && op.getKind() && op.getKind() != AtomicKind::Add)
      retryUntilSwapped(op);
    return success();
  }
  if (!op->use_empty() || !op.getKind() || !chip.has(Instruction::Atomic, type))
    return emitError(op.getLoc())
           << chip.name
           << " has no scalar atomics: it can add to an int32 or float32, or "
              "keep the greater or lesser, only if the old value is not used. "
              "Divide the work by `block_idx`, and order it with `sync_all` or "
              "a flag";
  TileBuilder b(op);
  Value tile = b.make<SplatOp>(tileType({1}, type), op.getValue());
  auto transfer = AtomicRMWOp::create(b, *op.getKind(), tile, op.getGlobal(),
                                      op.getOffsets());
  transfer->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  transfer->setAttr(kIsUnclipped, b.getUnitAttr());
  op.erase();
  return success();
}

} // namespace

TW_PASS(asctile, LegalizeElements, Operation *root) {
  for (Operation *op : collect(root)) {
    auto kernel = op->getParentOfType<func::FuncOp>();
    if (auto load = dyn_cast<LoadElementsOp>(op);
        load && kernel && mayReadSpan(load, kernel))
      op->setAttr(kMayReadSpan, UnitAttr::get(op->getContext()));
    if (auto access = ElementAccess::of(op); access && access->mask)
      foldMask(*access);
    if (auto update = dyn_cast<AtomicUpdateOp>(op);
        update && failed(legalize(update)))
      return failure();
  }
  return success();
}

} // namespace tilewright::asctile
