// Makes a kernel fault when an undefined lane reaches an array, or steers it.
//
// `DoubtAnalysis` says which lanes of a value may be undefined. Where it cannot
// rule that out for a use, the use gets a guard of scalar comparisons. Only if
// those fail does the kernel compute the value's shadow, which is exact.

#include "Dialect/AscTile/ElementOps.h"
#include "Native/Undefined/Shadows.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#define GEN_PASS_DEF_CHECKUNDEFINEDPASS
#include "Native/Passes.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::native {

namespace {

constexpr StringLiteral kIsStored = "the outcome reaches an array here";
constexpr StringLiteral kSteers =
    "the outcome decides an offset, a size, a count or a branch here";

StringRef describeOrigin(Operation *op) {
  if (isa<LoadOp>(op))
    return "uninitialised data: this load has no `pad_value`, and lanes that "
           "it did not read are used";
  if (isa<CopyOp, CopyFixpipeOp>(op))
    return "uninitialised data: this window reaches outside its tile, and "
           "those lanes are used";
  if (isa<EmptyOp>(op))
    return "uninitialised data: this leaves lanes without a value, and they "
           "are used";
  if (isa<ReindexOp>(op))
    return "out of bounds: an index lies outside the tile, and its lane is "
           "used";
  return "NaN: this op makes a NaN from operands that have none";
}

void faultIfEqual(TileBuilder &b, Value found, int64_t number, Location cause,
                  StringRef message, StringRef note) {
  Value differs =
      b.make<arith::CmpIOp>(arith::CmpIPredicate::ne, found,
                            b.scalar(found.getType(), double(number)));
  AssertOp::create(b, cause, differs, message)
      ->setAttr(kNote, b.getDictionaryAttr(
                           {b.getNamedAttr("loc", LocationAttr(b.getLoc())),
                            b.getNamedAttr("text", b.getStringAttr(note))}));
}

/// The scalars that an op uses as offsets, sizes, counts, padding or
/// conditions.
SmallVector<Value> steeringOf(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return {loop.getLowerBound(), loop.getUpperBound(), loop.getStep()};
  if (auto condition = dyn_cast<scf::ConditionOp>(op))
    return {condition.getCondition()};
  if (isa<scf::WhileOp, scf::YieldOp, PrintOp>(op))
    return {};
  SmallVector<Value> data = dataOperandsOf(op);
  return llvm::filter_to_vector(
      ValueRange(op->getOperands())
          .drop_front(isa<SetValueOp, AtomicUpdateOp>(op) ? 1 : 0),
      [&](Value operand) {
        return operand.getType().isIntOrIndexOrFloat() &&
               !llvm::is_contained(data, operand);
      });
}

class Checker {
public:
  Checker(func::FuncOp kernel, bool checksNaN)
      : flow(kernel), analysis(kernel, flow, checksNaN), kept(flow, analysis) {}

  void checkUses(Operation *op);
  void finish() { kept.finish(); }

private:
  using Narrow = function_ref<Value(ShadowBuilder &, Value shadow)>;

  void check(Operation *user, Value operand, const LaneSet &used,
             StringRef note, Narrow narrow = {}, Value mask = {});
  void checkElements(ElementAccess access);
  template <typename Op>
  Value isWild(ShadowBuilder &shadows, Op op);
  template <typename Op>
  void checkIndices(Op op);

  Flow flow;
  DoubtAnalysis analysis;
  KeptShadows kept;
};

void Checker::check(Operation *user, Value operand, const LaneSet &used,
                    StringRef note, Narrow narrow, Value mask) {
  Value value = flow.read(user, operand);
  Doubts doubts = analysis.within(analysis.of(value), lanesOf(value), used);
  if (mask)
    doubts = analysis.within(doubts, lanesOf(value), impliedBy(mask, true));
  if (doubts.empty())
    return;
  TileBuilder b(user);
  // Before a store, a branch would keep it out of the product that feeds it.
  if (isa<StoreOp, StoreFixpipeOp>(user) && isTile(operand))
    b.setInsertionPointAfter(user);
  Value isClear = kept.isClear(b, doubts, lanesOf(value));
  auto branch = scf::IfOp::create(
      b, b.createOrFold<arith::XOrIOp>(isClear, b.scalar(b.getI1Type(), 1)));

  ShadowBuilder shadows(kept, branch.thenYield());
  Value shadow = shadows.confine(shadows.shadowOf(value), used);
  if (mask)
    shadow =
        shadows.clearWhere(shadows.b.logicalNot(shadows.dataOf(mask)), shadow);
  Value found = greatest(shadows.b, narrow ? narrow(shadows, shadow) : shadow);
  Origins origins;
  for (const Doubt &doubt : doubts)
    origins |= doubt.origins;
  for (unsigned number : origins.set_bits()) {
    Operation *origin = analysis.origin(number);
    faultIfEqual(shadows.b, found, number, origin->getLoc(),
                 describeOrigin(origin), note);
  }
}

/// Which indices of a gather or scatter name no slab of the tensor.
template <typename Op>
Value Checker::isWild(ShadowBuilder &shadows, Op op) {
  Affine offset = Affine::of(op.getOffsets().back());
  Affine size = Affine::of(
      sizeOf(op.getGlobal(), op.getDim(), &*shadows.b.getInsertionPoint()));
  Index low = kept.evaluate(shadows.b, offset * -1);
  Index end = kept.evaluate(shadows.b, size - offset);
  return isOutside(shadows.b, shadows.dataOf(op.getIndices()), low, end);
}

template <typename Op>
void Checker::checkIndices(Op op) {
  if (op.getCheckBounds())
    return;
  ShadowBuilder shadows(kept, op);
  TileBuilder &b = shadows.b;
  Value wild = b.convert(isWild(shadows, op), b.getI32Type());
  wild = shadows.confine(wild, below(shapeOf(wild), 0, op.getCount()));
  // An undefined index is at fault where its slab is used.
  if (Value shadow = shadows.shadowOf(op.getIndices()))
    wild = shadows.clearWhere(b.compare(CompareMode::NE, shadow, 0), wild);
  faultIfEqual(b, greatest(b, wild), 1, op.getLoc(),
               "out of bounds: an index lies outside the tensor",
               "`check_bounds` would skip its slab");
}

void Checker::checkElements(ElementAccess access) {
  Operation *op = access.op;
  Value indices = access.indices->get(), mask = access.mask;
  // Runs of no elements use nothing.
  LaneSet moved;
  if (access.count)
    moved.push_back(Affine::of(access.count) - 1);
  if (access.op.writesGlobal()) {
    if (mask)
      check(op, mask, moved, kSteers);
    check(op, indices, moved, kSteers, {}, mask);
    check(op, access.data, analysis.windowOf(op), kIsStored, {}, mask);
  }
  ShadowBuilder shadows(kept, op);
  TileBuilder &b = shadows.b;
  Affine start = Affine::of(access.start);
  Index length = access.runLength();
  if (access.count)
    length = min(length, kept.evaluate(b, Affine::of(access.count)));
  Index low = kept.evaluate(b, start * -1);
  Index end =
      kept.evaluate(b, Affine::of(sizeOf(access.global, 0, op)) - start);
  Value isWild = isOutside(b, shadows.dataOf(indices), low, end - length + 1);
  if (mask)
    isWild = b.make<arith::AndIOp>(isWild, shadows.dataOf(mask));
  Value wild = shadows.confine(b.convert(isWild, b.getI32Type()), moved);
  // An undefined lane is at fault where it is used.
  for (Value tile : {indices, mask})
    if (Value shadow = tile ? shadows.shadowOf(tile) : Value())
      wild = shadows.clearWhere(b.compare(CompareMode::NE, shadow, 0), wild);
  faultIfEqual(b, greatest(b, wild), 1, op->getLoc(), kOffsetIsOutside,
               "a `mask` would skip its lane");
}

void Checker::checkUses(Operation *op) {
  for (Value scalar : steeringOf(op))
    check(op, scalar, {}, kSteers);
  if (auto access = ElementAccess::of(op))
    return checkElements(*access);
  if (auto gather = dyn_cast<GatherOp>(op))
    return checkIndices(gather);
  if (auto scatter = dyn_cast<ScatterOp>(op)) {
    Value indices = scatter.getIndices();
    check(op, indices, below(shapeOf(indices), 0, scatter.getCount()), kSteers);
    checkIndices(scatter);
    return check(op, scatter.getValue(), analysis.windowOf(op), kIsStored,
                 [&](ShadowBuilder &shadows, Value shadow) {
                   SmallVector<int64_t> column(shapeOf(shadow).size(), 1);
                   column[0] = shapeOf(indices)[0];
                   return shadows.clearWhere(
                       shadows.b.reshape(isWild(shadows, scatter), column),
                       shadow);
                 });
  }
  if (auto access = dyn_cast<GlobalAccessOpInterface>(op);
      access && access.writesGlobal())
    check(op, access.getData(), analysis.windowOf(op), kIsStored);
}

} // namespace

TW_PASS(native, CheckUndefinedPass, func::FuncOp function) {
  // The verdict must not depend on whether a branch was folded.
  function.walk([](arith::SelectOp select) {
    if (isTile(select.getType()) && !isTile(select.getCondition()))
      selectToBranch(select);
  });
  SmallVector<Operation *> ops = collectInOrder(function);
  Checker checker(function, checkNaN);
  for (Operation *op : ops)
    checker.checkUses(op);
  checker.finish();
  return success();
}

} // namespace tilewright::native
