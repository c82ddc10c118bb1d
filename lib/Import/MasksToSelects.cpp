// Replaces mask regions by their bodies, with selects.

#include "Import/Passes.h"
#include "Transforms/Rewrites.h"

#include "Target/Chip.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace tilewright::asctile {

#define GEN_PASS_DEF_MASKSTOSELECTS
#include "Import/Passes.h.inc"

namespace {

/// A larger tile may have to be split, which would change its lane numbers.
constexpr int64_t kMaxNativeBytes = 8192;
constexpr int64_t kMaskBits = 128, kWordBits = 32;

Value otherOf(Operation *mask) {
  if (auto count = dyn_cast<CountMaskOp>(mask))
    return count.getOther();
  return cast<BitwiseMaskOp>(mask).getOther();
}

Value bitwiseLanes(BitwiseMaskOp mask, RankedTensorType tile, TileBuilder &b) {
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
    Value half = first < 64 ? mask.getLow() : mask.getHigh();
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

Value enabledLanes(Operation *mask, RankedTensorType tile, TileBuilder &b) {
  if (auto count = dyn_cast<CountMaskOp>(mask))
    return b.leadingLanes(tile.getShape(), tile.getNumElements(),
                          count.getCount());
  return bitwiseLanes(cast<BitwiseMaskOp>(mask), tile, b);
}

/// `masks` goes from the outermost to the innermost, whose fill wins. With
/// `marksGaps`, lanes with no fill are `empty`, for the checks to find.
void applyMasks(Operation *op, ArrayRef<Operation *> masks, bool marksGaps) {
  Value result = op->getResult(0);
  RankedTensorType type = typeOf(result);
  bool mayFault =
      isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp>(op);
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(result.getUses()));
  Operation *next = op->getNextNode();
  for (Operation *mask : masks) {
    Value other = otherOf(mask);
    bool fills = other || marksGaps;
    if (!fills && !mayFault)
      continue;
    TileBuilder b(op);
    Value enabled = enabledLanes(mask, type, b);
    if (mayFault)
      op->setOperand(1, b.select(enabled, op->getOperand(1), 1));
    if (!fills)
      continue;
    b.setInsertionPoint(next);
    Value fill =
        other ? b.make<SplatOp>(type,
                                b.convertScalar(other, type.getElementType()))
              : b.make<EmptyOp>(type);
    result = b.select(enabled, result, fill);
  }
  for (OpOperand *use : uses)
    use->set(result);
}

bool needsNoPadding(Value value) {
  if (!isTile(value))
    return true;
  RankedTensorType type = typeOf(value);
  int64_t bytes = type.getElementTypeBitWidth() / 8;
  return isTileIn(value, Memory::UB) &&
         (type.getElementType().isF16() || type.getElementType().isF32()) &&
         type.getShape().back() * bytes % kBlockBytes == 0 &&
         type.getNumElements() * bytes <= kMaxNativeBytes;
}

bool isNative(Operation &op) {
  if (op.getNumRegions() > 0 ||
      !llvm::all_of(op.getOperands(), needsNoPadding) ||
      !llvm::all_of(op.getResults(), needsNoPadding))
    return false;
  if (isa<LoadOp, StoreOp>(op))
    return !op.hasAttr(kTransposeDims);
  auto isTileValue = [](Value value) { return isTile(value); };
  if (llvm::none_of(op.getOperands(), isTileValue) &&
      llvm::none_of(op.getResults(), isTileValue))
    return !isa_and_present<math::MathDialect>(op.getDialect());
  // Any later pass might fold arithmetic on a constant.
  return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp,
             math::ExpOp, math::SqrtOp, AddSOp, MulSOp>(op) &&
         llvm::none_of(op.getOperands(), [](Value value) {
           return isTile(value) && !value.getDefiningOp<LoadOp>() &&
                  !(value.getDefiningOp() && isMasked(value.getDefiningOp()));
         });
}

struct MasksToSelectsPass : impl::MasksToSelectsBase<MasksToSelectsPass> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Operation *> ops = collect(getOperation());
    // A kernel with a matmul is split between cores, op by op.
    bool mayKeep = keepNative && llvm::none_of(ops, [](Operation *op) {
                     return isa<MatmulOp, MatmulAccOp>(op);
                   });
    SetVector<Operation *> doomed;
    for (Operation *op : ops)
      if (isa<CountMaskOp, BitwiseMaskOp>(op) && op != getOperation() &&
          !(mayKeep && !enclosingMask(op) && op->getNumResults() == 0 &&
            llvm::all_of(op->getRegion(0).front(), isNative)))
        doomed.insert(op);

    for (Operation *op : ops) {
      if (!isMaskable(op) || !doomed.contains(enclosingMask(op)))
        continue;
      if (!isTileIn(op->getResult(0), Memory::UB)) {
        emitError(op->getLoc(), "masked arithmetic must be in UB, not ")
            << stringifyMemory(memoryOf(op->getResult(0)));
        return signalPassFailure();
      }
      SmallVector<Operation *> masks;
      for (Operation *mask = op; (mask = enclosingMask(mask));)
        masks.insert(masks.begin(), mask);
      applyMasks(op, masks, /*marksGaps=*/!keepNative);
    }
    for (Operation *mask : doomed)
      inlineRegion(mask);
  }
};

} // namespace
} // namespace tilewright::asctile
