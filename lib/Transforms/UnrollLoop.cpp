// Unrolls each `scf.for` by its `asctile.unroll_factor`.

#include "Analysis/BoundsAnalysis.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"

#define GEN_PASS_DEF_UNROLLLOOP
#include "Transforms/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::asctile;

namespace {

constexpr int64_t kMaxUnrolledOps = 100'000;

/// Where the whole multiples of `factor` iterations end. That is the upper
/// bound itself when nothing remains, since the next index might overflow.
/// Where `isStepSafe` is given and false, all iterations remain.
Value splitPoint(scf::ForOp loop, int64_t factor, Value isStepSafe,
                 TileBuilder &b) {
  using namespace arith;
  Value lower = loop.getLowerBound(), upper = loop.getUpperBound();
  Value step = loop.getStep();
  Type type = step.getType();
  if (isZeroInteger(lower) && isOneInteger(step) && !loop.getUnsignedCmp()) {
    Value trips = b.createOrFold<MaxSIOp>(upper, lower);
    return b.createOrFold<SubIOp>(
        trips, b.createOrFold<RemSIOp>(trips, b.scalar(type, factor)));
  }
  // The distance between the bounds always fits as an unsigned number.
  Value one = b.scalar(type, 1);
  Value span = b.createOrFold<SubIOp>(upper, lower);
  Value trips = b.createOrFold<AddIOp>(
      b.createOrFold<DivUIOp>(b.createOrFold<SubIOp>(span, one), step), one);
  Value runs = b.createOrFold<CmpIOp>(
      loop.getUnsignedCmp() ? CmpIPredicate::ugt : CmpIPredicate::sgt, upper,
      lower);
  Value zero = b.scalar(type, 0);
  Value rest = b.createOrFold<RemUIOp>(trips, b.scalar(type, factor));
  if (isStepSafe)
    rest = b.make<arith::SelectOp>(isStepSafe, rest, trips);
  rest = b.createOrFold<arith::SelectOp>(runs, rest, zero);
  Value end = b.createOrFold<AddIOp>(
      lower, b.createOrFold<MulIOp>(b.createOrFold<SubIOp>(trips, rest), step));
  // No change in value, but it shows that the rest starts no lower than the
  // whole.
  if (!loop.getUnsignedCmp())
    end = b.createOrFold<MaxSIOp>(end, lower);
  Value split = b.createOrFold<arith::SelectOp>(
      b.createOrFold<CmpIOp>(CmpIPredicate::eq, rest, zero), upper, end);
  // This shows the lowering that the remainder starts no lower than the loop
  // did.
  return loop.getUnsignedCmp() ? split : b.createOrFold<MaxSIOp>(split, lower);
}

/// Loops inside that are unrolled already keep their own groups.
void dropUnrollGroups(scf::ForOp loop) {
  loop->walk<WalkOrder::PreOrder>([&](Operation *op) {
    op->removeAttr(kUnrollGroup);
    return op != loop && op->hasAttr(kUnrolledBy) ? WalkResult::skip()
                                                  : WalkResult::advance();
  });
}

void replicateBody(scf::ForOp loop, scf::ForOp main, int64_t factor,
                   bool annotate) {
  TileBuilder b(loop);
  Value step = loop.getStep();
  SmallVector<Value> shifts;
  b.setInsertionPoint(main);
  for (int64_t copy = 1; copy < factor; ++copy)
    shifts.push_back(
        b.createOrFold<arith::MulIOp>(step, b.scalar(step.getType(), copy)));

  b.setInsertionPointToStart(main.getBody());
  SmallVector<Value> carried(main.getRegionIterArgs());
  // Each copy's counter is one that the loop had before.
  auto staysInRange = loop.getUnsignedCmp() ? arith::IntegerOverflowFlags::none
                                            : arith::IntegerOverflowFlags::nsw;
  for (int64_t copy = 0; copy < factor; ++copy) {
    Value index = main.getInductionVar();
    if (copy > 0 && !loop.getInductionVar().use_empty())
      index = b.make<arith::AddIOp>(index, shifts[copy - 1], staysInRange);
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), index);
    mapping.map(loop.getRegionIterArgs(), carried);
    for (Operation &op : loop.getBody()->without_terminator()) {
      Operation *twin = b.clone(op, mapping);
      if (annotate)
        twin->setAttr(kUnrollIter, b.getI64IntegerAttr(copy));
    }
    carried = llvm::map_to_vector(loop.getYieldedValues(), [&](Value value) {
      return mapping.lookupOrDefault(value);
    });
  }
  scf::YieldOp::create(b, carried);
}

LogicalResult unroll(scf::ForOp loop, Attribute request, bool annotate) {
  auto number = dyn_cast<IntegerAttr>(request);
  std::optional<int64_t> asked =
      number ? number.getValue().trySExtValue() : std::nullopt;
  if (!asked)
    return emitError(loop.getLoc(),
                     "the unroll factor must be an integer, but is ")
           << request;
  int64_t factor = *asked;
  std::optional<APInt> trips = loop.getStaticTripCount();
  Value step = loop.getStep();
  Type type = step.getType();
  Bounds steps = BoundsAnalysis().of(step);
  int64_t longestStep =
      llvm::maxIntN(widthOf(type)) / std::max<int64_t>(factor, 1);
  if (factor <= 1 || (trips && trips->ult(factor)) || steps.high <= 0 ||
      std::max<int64_t>(steps.low, 1) > longestStep) {
    dropUnrollGroups(loop);
    return success();
  }
  auto size = static_cast<int64_t>(collect(loop).size());
  if (factor > kMaxUnrolledOps / size)
    return emitError(loop.getLoc(), "unrolling this loop of ")
           << size << " ops by " << factor << " exceeds the limit of "
           << kMaxUnrolledOps << " ops";

  TileBuilder b(loop);
  // A step that would overflow in the main loop leaves that loop empty.
  Value isStepSafe;
  if (steps.high > longestStep || (loop.getUnsignedCmp() && steps.low < 0)) {
    isStepSafe =
        b.make<arith::CmpIOp>(arith::CmpIPredicate::ule, step,
                              b.scalar(b.getIntegerAttr(type, longestStep)));
    step = b.make<arith::SelectOp>(isStepSafe, step, b.scalar(type, 1));
  }
  bool hasRest = isStepSafe || !trips || trips->urem(factor) != 0;
  Value split =
      hasRest ? splitPoint(loop, factor, isStepSafe, b) : loop.getUpperBound();
  step = b.createOrFold<arith::MulIOp>(step, b.scalar(type, factor));
  auto main = scf::ForOp::create(
      b, loop.getLowerBound(), split, step, loop.getInitArgs(),
      [](OpBuilder &, Location, Value, ValueRange) {}, loop.getUnsignedCmp());
  main->setDiscardableAttrs(loop->getDiscardableAttrDictionary());
  main->setAttr(kUnrolledBy, b.getI64IntegerAttr(factor));
  replicateBody(loop, main, factor, annotate);
  if (!hasRest) {
    replace(loop, main.getResults());
    return success();
  }
  loop.setLowerBound(split);
  loop.getInitArgsMutable().assign(main.getResults());
  dropUnrollGroups(loop);
  return success();
}

} // namespace

TW_PASS(asctile, UnrollLoop, Operation *root) {
  for (scf::ForOp loop : collect<scf::ForOp>(root))
    if (Attribute request = loop->removeAttr(kUnrollFactor))
      if (failed(unroll(loop, request, annotate)))
        return failure();
  return success();
}
