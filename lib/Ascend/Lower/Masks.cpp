// Gives a select of lanes to the hardware's mask: a region forms around one op,
// and once that is lowered the mask is applied to its instructions.

#include "Ascend/Lower/Rules.h"
#include "Transforms/Rewrites.h"

#define GEN_PASS_DEF_FORMMASKSPASS
#define GEN_PASS_DEF_EXPANDMASKPASS
#include "Ascend/Lower/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

constexpr int64_t kWordBits = 64;

/// Rewrites one level-2 instruction under one mask.
class MaskedInstruction {
public:
  MaskedInstruction(CallBuilder &build, Level2Op op)
      : build(build), op(op), element(elementOf(op.getDst())),
        size(bufferType(op.getDst()).getSize()), lanes(perRepeat(element)) {}

  void enableFirst(Value count);
  void enableBits(Value low, Value high);

private:
  bool hasLevel0Form() {
    return hasLevel0(build.chip, op.getOpcode(), element);
  }
  /// Whole repeats from the start, in as many calls as their field needs.
  void wholeRepeats(Index repeats, ValueRange mask);
  void call(Index start, Index repeats, ValueRange mask);
  /// Computes every element, and copies those for which `isEnabled` holds.
  void copyEnabled(Index end, function_ref<Condition(Index)> isEnabled);
  Value keepLow(Value word, int64_t bits);
  Condition isAnySet(Value low, Value high);

  CallBuilder &build;
  Level2Op op;
  Type element;
  int64_t size, lanes;
};

void MaskedInstruction::call(Index start, Index repeats, ValueRange mask) {
  int64_t span = repeats.highest() * lanes;
  Value dst = build.view(op.getDst(), start, span), scalar;
  SmallVector<Value> sources;
  for (Value input : op.getInputs()) {
    if (isBuffer(input))
      sources.push_back(build.view(input, start, span));
    else
      scalar = input;
  }
  SmallVector<int64_t> blockStrides(sources.size() + 1, 1);
  SmallVector<int64_t> repeatStrides(sources.size() + 1, kBlocksPerRepeat);
  build.create<VectorL0Op>(op.getOpcode(), dst, sources, scalar, mask, repeats,
                           blockStrides, repeatStrides);
}

void MaskedInstruction::wholeRepeats(Index repeats, ValueRange mask) {
  build.forEachApart(repeats, kMaxRepeats, [&](Index done) {
    call(done * lanes, min(repeats - done, kMaxRepeats), mask);
  });
}

void MaskedInstruction::copyEnabled(Index end,
                                    function_ref<Condition(Index)> isEnabled) {
  Value all = build.compute(op.getOpcode(), op.getInputs(), size);
  build.forEachApart(end, 1, [&](Index k) {
    build.when(isEnabled(k),
               [&] { build.set(op.getDst(), k, build.get(all, k)); });
  });
}

void MaskedInstruction::enableFirst(Value count) {
  Index enabled = clamp(build.index(count), 0, size);
  if (!hasLevel0Form())
    return copyEnabled(enabled, [](Index) { return Condition(true); });
  Index repeats = enabled / lanes, tail = enabled % lanes;
  wholeRepeats(repeats, build.value(lanes));
  build.when(tail > 0, [&] { call(repeats * lanes, 1, build.value(tail)); });
}

Value MaskedInstruction::keepLow(Value word, int64_t bits) {
  if (bits >= kWordBits)
    return word;
  uint64_t kept = llvm::maskTrailingOnes<uint64_t>(std::max<int64_t>(bits, 0));
  return build.builder.createOrFold<arith::AndIOp>(build.loc, word,
                                                   build.value(kept));
}

Condition MaskedInstruction::isAnySet(Value low, Value high) {
  Value bits = build.builder.createOrFold<arith::OrIOp>(build.loc, low, high);
  Index any = build.index(bits);
  return any < 0 || any > 0;
}

void MaskedInstruction::enableBits(Value low, Value high) {
  if (!hasLevel0Form())
    return copyEnabled(size, [&](Index k) {
      Index lane = k % std::min(lanes, 2 * kWordBits);
      Index word =
          Index::select(lane < kWordBits, build.index(low), build.index(high));
      // Shifting the lane's bit into the sign tests it.
      Value shifted =
          build.create<arith::ShLIOp>(word, kWordBits - 1 - lane % kWordBits);
      return build.index(shifted) < 0;
    });
  // A mask with no lane set is illegal, and so is one past a repeat's lanes.
  auto withLanes = [&](int64_t count, function_ref<void(ValueRange)> emit) {
    Value words[] = {keepLow(low, count), keepLow(high, count - kWordBits)};
    build.when(isAnySet(words[0], words[1]), [&] { emit(words); });
  };
  if (size >= lanes)
    withLanes(lanes,
              [&](ValueRange mask) { wholeRepeats(size / lanes, mask); });
  if (size % lanes != 0)
    withLanes(size % lanes,
              [&](ValueRange mask) { call(size / lanes * lanes, 1, mask); });
}

void applyMask(Operation *mask, Level2Op op) {
  OpBuilder builder(op);
  CallBuilder build(builder, op);
  auto byCount = dyn_cast<asctile::CountMaskOp>(mask);
  auto byBits = dyn_cast<asctile::BitwiseMaskOp>(mask);
  if (Value other = byCount ? byCount.getOther() : byBits.getOther())
    build.apply(Opcode::Duplicate, op.getDst(),
                build.convert(other, elementOf(op.getDst())),
                bufferType(op.getDst()).getSize());
  MaskedInstruction masked(build, op);
  if (byCount)
    masked.enableFirst(byCount.getCount());
  else
    masked.enableBits(byBits.getLow(), byBits.getHigh());
  op.erase();
}

LogicalResult expand(Operation *mask) {
  if (asctile::enclosingMask(mask))
    return mask->emitError("a mask within a mask must first become selects");
  for (Operation *op : collect(mask))
    if (op != mask && asctile::isMasked(op) && isOnVectorCore(op))
      return op->emitError()
             << "'" << op->getName() << "' under a mask has not been lowered";
  for (Level2Op instruction : collect<Level2Op>(mask))
    if (instruction->hasAttr(kMaskedAttrName))
      applyMask(mask, instruction);
  asctile::inlineRegion(mask);
  return success();
}

void formMask(asctile::SelectLanesOp select) {
  using namespace asctile;
  Operation *instruction = instructionBehind(select);
  TileBuilder b(select);
  OperationState state(select.getLoc(),
                       select.isByCount() ? CountMaskOp::getOperationName()
                                          : BitwiseMaskOp::getOperationName(),
                       select->getOperands().drop_front(), select.getType());
  state.addRegion();
  Operation *mask = b.create(state);
  Block *body = b.createBlock(&mask->getRegion(0));
  Value result = select.getSource();
  if (instruction)
    instruction->moveBefore(body, body->end());
  else
    result = b.max(result, result);
  asctile::YieldOp::create(b, result);
  replace(select, mask->getResults());
}

} // namespace

TW_PASS(asclower, ExpandMaskPass, func::FuncOp function) {
  for (Operation *op : collect(function))
    if (isa<asctile::CountMaskOp, asctile::BitwiseMaskOp>(op) &&
        failed(expand(op)))
      return failure();
  // Casts on the two sides of a region's result now meet.
  dropNeedlessJoins(function);
  return success();
}

TW_PASS(asclower, FormMasksPass, func::FuncOp function) {
  for (auto select : collect<asctile::SelectLanesOp>(function))
    formMask(select);
  return success();
}
