// Builds the guards, and the shadows that outlive one guard.

#include "Native/Undefined/Shadows.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::native {

static Value integer(TileBuilder &b, int64_t number, Type type) {
  return b.make<arith::ConstantOp>(b.getIntegerAttr(type, number));
}

Value evaluate(TileBuilder &b, const Affine &uniform) {
  Type i64 = b.getI64Type();
  Value sum = integer(b, uniform.constant, i64);
  for (auto [value, factor] : uniform.terms)
    sum = b.createOrFold<arith::AddIOp>(
        b.createOrFold<arith::MulIOp>(b.convertScalar(value, i64),
                                      integer(b, factor, i64)),
        sum);
  return sum;
}

Value greatest(TileBuilder &b, Value tile) {
  return b.make<ReduceAs1dOp>(b.getI32Type(), ReduceKind::Max, tile);
}

Value isOutside(TileBuilder &b, Value indices, const Affine &low,
                const Affine &end) {
  indices = b.convert(indices, b.getI64Type());
  Value isLow = b.make<CmpSOp>(CompareMode::LT, indices, evaluate(b, low));
  return b.make<arith::OrIOp>(
      isLow, b.make<CmpSOp>(CompareMode::GE, indices, evaluate(b, end)));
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
    anchors[value] = integer(b, 0, b.getI1Type()).getDefiningOp();
  }
}

Value KeptShadows::isClear(TileBuilder &b, const Doubts &doubts,
                           ArrayRef<int64_t> shape) {
  Value all = integer(b, 1, b.getI1Type());
  for (const Doubt &doubt : doubts) {
    Value any =
        doubt.flagged ? flagOf(doubt.flagged) : integer(b, 0, b.getI1Type());
    for (const Affine &escape : doubt.escapes) {
      Value least = evaluate(b, escape.least(shape));
      Value holds = b.createOrFold<arith::CmpIOp>(
          arith::CmpIPredicate::sge, least, integer(b, 0, least.getType()));
      any = b.createOrFold<arith::OrIOp>(holds, any);
    }
    all = b.createOrFold<arith::AndIOp>(any, all);
  }
  return all;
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
                                 integer(b, 0, any.getType()));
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
    auto fillIn = [](Value standIn, Value value) {
      standIn.replaceAllUsesWith(value);
      standIn.getDefiningOp()->erase();
    };
    for (auto [i, sender] : llvm::enumerate(join.senders)) {
      Kept sent = keep(sender.value, sender.op, /*isOwnCheckpoint=*/false);
      fillIn(clear.senders[i].value, sent.isClear);
      fillIn(shadow.senders[i].value, sent.shadow);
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
  Kept checkpoint = keep(value, anchors.at(value), /*isOwnCheckpoint=*/true);
  return kept[value] = checkpoint;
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
