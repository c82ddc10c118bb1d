// Replaces mask regions by their bodies with `select_lanes`, and that by
// selects.

#include "Dialect/AscendC/AscendC.h"
#include "Target/Chip.h"
#include "Transforms/Rewrites.h"

#include "mlir/IR/Dominance.h"

#define GEN_PASS_DEF_MASKSTOSELECTS
#include "Import/Passes.h"

using namespace mlir;

namespace tilewright::asctile {
namespace {

/// A larger tile may have to be split, which would change its lane numbers.
constexpr int64_t kMaxNativeBytes = 8192;
constexpr int64_t kMaskBits = 128, kWordBits = 32;

Value bitwiseLanes(ValueRange highAndLow, RankedTensorType tile,
                   TileBuilder &b) {
  int64_t count = tile.getNumElements();
  int64_t period = std::clamp<int64_t>(
      kRepeatBytes * 8 / tile.getElementTypeBitWidth(), kWordBits, kMaskBits);
  Type i32 = b.getI32Type();
  RankedTensorType wordType = tileType({kWordBits}, i32);
  SmallVector<uint32_t> powers;
  for (int bit = 0; bit < kWordBits; ++bit)
    powers.push_back(1U << bit);
  Value bits =
      b.make<arith::ConstantOp>(DenseIntElementsAttr::get(wordType, powers));

  SmallVector<Value> words;
  for (int64_t first = 0; first < period; first += kWordBits) {
    Value half = highAndLow[first < 64];
    Value word = b.createOrFold<arith::ShRSIOp>(
        half, b.scalar(half.getType(), first % 64));
    words.push_back(b.make<arith::AndIOp>(
        b.make<SplatOp>(wordType, b.convertScalar(word, i32)), bits));
  }
  // Powers of two are exact in f32, which every chip compares in one step.
  Value lanes = b.convert(b.make<ConcatOp>(tileType({period}, i32), words),
                          b.getF32Type());
  int64_t repeats = llvm::divideCeilSigned(count, period);
  lanes = b.reshape(b.broadcast(lanes, {repeats, period}), {repeats * period});
  lanes = b.reshape(b.takeFront(lanes, 0, count), tile.getShape());
  return b.compare(CompareMode::NE, lanes, 0);
}

/// The masked op, if the lanes are known before it. They can then be worked out
/// while its operands are still loading.
Operation *placeForLanes(SelectLanesOp select, const DominanceInfo &dominance) {
  Operation *place = select;
  while (isa<SelectLanesOp>(place)) {
    Operation *source = place->getOperand(0).getDefiningOp();
    if (!source || source->getBlock() != select->getBlock() ||
        !llvm::all_of(select.getLanes(), [&](Value word) {
          return dominance.properlyDominates(word, source);
        }))
      break;
    place = source;
  }
  return place;
}

/// With `marksGaps`, lanes with no fill are `empty`, for the checks to find.
Value expand(SelectLanesOp op, Operation *place, bool marksGaps) {
  if (!op.getOther() && !marksGaps)
    return op.getSource();
  TileBuilder b(op);
  b.setInsertionPoint(place);
  RankedTensorType type = op.getType();
  Value enabled = op.isByCount()
                      ? b.leadingLanes(type.getShape(), type.getNumElements(),
                                       op.getLanes()[0])
                      : bitwiseLanes(op.getLanes(), type, b);
  b.setInsertionPoint(op);
  return b.select(enabled, op.getSource(),
                  op.getOther() ? b.make<SplatOp>(type, op.getOther())
                                : b.make<EmptyOp>(type));
}

/// Only a loop that does little else gains from the hardware's mask, whose
/// calls take more scalar work than a select.
bool suitsHardwareMask(SelectLanesOp op) {
  RankedTensorType type = op.getType();
  int64_t bytes = type.getElementTypeBitWidth() / 8;
  Operation *instruction = instructionBehind(op);
  return (type.getElementType().isF16() || type.getElementType().isF32()) &&
         type.getShape().back() * bytes % kBlockBytes == 0 &&
         type.getNumElements() * bytes <= kMaxNativeBytes && instruction &&
         llvm::all_of(instruction->getOperands(), [](Value operand) {
           return !isTile(operand) || isa_and_present<LoadOp, SelectLanesOp>(
                                          operand.getDefiningOp());
         });
}

/// From the innermost outward.
SmallVector<Operation *> masksAround(Operation *op) {
  SmallVector<Operation *> masks;
  while ((op = enclosingMask(op)))
    masks.push_back(op);
  return masks;
}

/// The innermost mask is applied last, so that its fill wins.
void applyMasks(Operation *op) {
  SmallVector<Operation *> masks = masksAround(op);
  Value result = op->getResult(0);
  Type element = getElementTypeOrSelf(result);
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(result.getUses()));
  TileBuilder before(op), after(op);
  after.setInsertionPointAfter(op);
  for (Operation *mask : llvm::reverse(masks)) {
    size_t words = isa<CountMaskOp>(mask) ? 1 : 2;
    ValueRange lanes = mask->getOperands().take_front(words);
    if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op))
      op->setOperand(1, before.make<SelectLanesOp>(op->getOperand(1), lanes,
                                                   before.scalar(element, 1)));
    Value other = mask->getNumOperands() > words
                      ? after.convertScalar(mask->getOperand(words), element)
                      : Value();
    result = after.make<SelectLanesOp>(result, lanes, other);
  }
  for (OpOperand *use : uses)
    use->set(result);
}

} // namespace

TW_PASS(asctile, MasksToSelects, Operation *root) {
  if (failed(inlineMasks(root)))
    return failure();
  // A kernel with a matmul is split between cores along either axis.
  bool mayKeep =
      keepNative &&
      llvm::none_of(collect(root), llvm::IsaPred<MatmulOp, MatmulAccOp>);
  DominanceInfo dominance;
  SmallVector<std::pair<SelectLanesOp, Operation *>> places;
  for (SelectLanesOp op : collect<SelectLanesOp>(root))
    places.emplace_back(op, placeForLanes(op, dominance));
  for (auto [op, place] : places) {
    if (!isTileIn(op.getType(), Memory::UB))
      return emitError(op.getLoc(), "masked arithmetic must be in UB, not ")
             << stringifyMemory(memoryOf(op.getType()));
    if (!mayKeep || !suitsHardwareMask(op))
      op.replaceAllUsesWith(expand(op, place, /*marksGaps=*/!keepNative));
  }
  // Until now, one of these may have been another's place.
  for (SelectLanesOp op : llvm::make_first_range(places))
    eraseIfDead(op);
  return success();
}

LogicalResult inlineMasks(Operation *root) {
  SmallVector<Operation *> ops = collect(root);
  // Half way through the lowering, a region is for `asclower-expand-mask`.
  DenseSet<Operation *> lowered;
  for (Operation *op : ops)
    if (isa<ascendc::Level2Op>(op))
      lowered.insert_range(masksAround(op));
  for (Operation *op : ops) {
    if (isa<CallOpInterface>(op) && enclosingMask(op))
      return emitError(op->getLoc(),
                       "a call under a mask must first be inlined");
    if (!isMasked(op))
      continue;
    for (Operation *mask : masksAround(op))
      if (lowered.contains(mask))
        return emitError(op->getLoc(), "this mask is partly lowered; lower the "
                                       "rest of it first");
    applyMasks(op);
  }
  for (Operation *op : ops)
    if (isa<CountMaskOp, BitwiseMaskOp>(op) && op != root &&
        !lowered.contains(op))
      inlineRegion(op);
  return success();
}

} // namespace tilewright::asctile
