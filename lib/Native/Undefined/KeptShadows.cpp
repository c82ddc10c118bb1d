// Builds the guards, and the shadows that outlive one guard.

#include "Native/Undefined/Shadows.h"
#include "Support/Ops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::native {

Value greatest(TileBuilder &b, Value tile) {
  return b.make<ReduceAs1dOp>(b.getI32Type(), ReduceKind::Max, tile);
}

Value isOutside(TileBuilder &b, Value indices, Index low, Index end) {
  indices = b.convert(indices, b.getI64Type());
  auto compare = [&](CompareMode mode, Index edge) {
    return b.make<CmpSOp>(mode, indices,
                          edge.materialize(b, b.getLoc(), b.getI64Type()));
  };
  Value isLow = compare(CompareMode::LT, low);
  return b.make<arith::OrIOp>(isLow, compare(CompareMode::GE, end));
}

static TileBuilder builderAfter(Value value) {
  TileBuilder b(value.getDefiningOp());
  b.setInsertionPointAfterValue(value);
  return b;
}

KeptShadows::KeptShadows(Flow &flow, DoubtAnalysis &analysis)
    : flow(flow), analysis(analysis) {
  for (Value value : analysis.checkpoints) {
    TileBuilder b = builderAfter(value);
    anchors[value] = b.scalar(b.getI1Type(), 0).getDefiningOp();
  }
}

Index KeptShadows::evaluate(TileBuilder &b, const Affine &uniform) {
  Index sum = uniform.constant;
  for (auto [value, factor] : uniform.terms) {
    Value wide = b.convertScalar(value, b.getI64Type());
    sum = Index::wrapping(b, b.getLoc(), wide, bounds) * factor + sum;
  }
  return sum;
}

Value KeptShadows::isClear(TileBuilder &b, const Doubts &doubts,
                           ArrayRef<int64_t> shape) {
  Condition all = true;
  for (const Doubt &doubt : doubts) {
    Condition any = doubt.flagged ? Condition(b, flagOf(doubt.flagged)) : false;
    for (const Affine &escape : doubt.escapes)
      any = evaluate(b, escape.least(shape)) >= 0 || any;
    all = any && all;
  }
  return all.materialize(b, b.getLoc());
}

Value KeptShadows::flagOf(Value value) {
  if (flow.joinOf(value))
    return of(value).isClear;
  if (Value known = flags.lookup(value))
    return known;
  TileBuilder b = builderAfter(value);
  Value flag;
  if (auto take = value.getDefiningOp<ReindexOp>()) {
    Value isWild = isOutside(b, take.getIndices(), 0,
                             typeOf(take.getSource()).getNumElements());
    Value any = greatest(b, b.convert(isWild, b.getI32Type()));
    flag = b.make<arith::CmpIOp>(arith::CmpIPredicate::eq, any,
                                 b.scalar(any.getType(), 0));
  } else {
    flag = isClear(b, analysis.behindFlag(value), lanesOf(value));
  }
  return flags[value] = flag;
}

KeptShadows::Kept KeptShadows::keep(Value value, Operation *before,
                                    bool isOwnCheckpoint) {
  TileBuilder b(before);
  Type type = tileType(lanesOf(value), b.getI32Type());
  Doubts doubts = analysis.of(value);
  Value clear = isClear(b, doubts, lanesOf(value));
  if (doubts.empty())
    return {clear, b.make<EmptyOp>(type)};
  auto branch = scf::IfOp::create(b, type, clear, /*withElseRegion=*/true);
  b.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(b, b.make<EmptyOp>(type));
  b.setInsertionPointToStart(branch.elseBlock());
  Operation *yield = scf::YieldOp::create(b);
  pending.emplace_back([=, this] {
    ShadowBuilder shadows(*this, yield);
    yield->setOperands(isOwnCheckpoint ? shadows.derive(value)
                                       : shadows.shadowOf(value));
  });
  return {clear, branch.getResult(0)};
}

void KeptShadows::carry(const Join &join) {
  Builder types(join.owner);
  Join clear = flow.widen(join, types.getI1Type());
  Join shadow = flow.widen(
      join, tileType(lanesOf(join.receivers[0].value), types.getI32Type()));
  for (auto [i, receiver] : llvm::enumerate(join.receivers))
    kept[receiver.value] = {clear.receivers[i].value,
                            shadow.receivers[i].value};
  pending.emplace_back([=, this] {
    for (auto [i, sender] : llvm::enumerate(join.senders)) {
      Kept sent = keep(sender.value, sender.op, /*isOwnCheckpoint=*/false);
      replace(clear.senders[i].value.getDefiningOp(), sent.isClear);
      replace(shadow.senders[i].value.getDefiningOp(), sent.shadow);
    }
  });
}

KeptShadows::Kept KeptShadows::of(Value value) {
  if (kept.contains(value))
    return kept.at(value);
  if (const Join *join = flow.joinOf(value)) {
    carry(*join);
    return kept.at(value);
  }
  return kept[value] = keep(value, anchors.at(value), /*isOwnCheckpoint=*/true);
}

Value KeptShadows::snapshot(Value state) {
  Value &copy = snapshots[state];
  if (!copy) {
    TileBuilder b = builderAfter(state);
    copy = b.copy(b.make<ReadOp>(flow.accumulatorOf(state)), Memory::UB);
  }
  return copy;
}

void KeptShadows::finish() {
  while (!pending.empty())
    for (const std::function<void()> &task : std::exchange(pending, {}))
      task();
  for (Operation *anchor : llvm::make_second_range(anchors))
    anchor->erase();
}

} // namespace tilewright::native
