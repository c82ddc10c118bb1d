// Builds every cast from those that the hardware has.

#include "Target/ElementTypes.h"
#include "Transforms/Rewrites.h"

#define GEN_PASS_DEF_EXPANDCASTS
#include "Ascend/Simplify/Passes.h"

using namespace mlir;

namespace tilewright::asctile {

namespace {

/// An integer as f32, rounded to odd: the neighbour toward zero, with its last
/// bit set if it is not exact. Two different neighbours have one odd last bit.
Value roundToOdd(Value tile, TileBuilder &b) {
  auto bitsOf = [&](RoundMode mode) {
    return b.bitcast(b.convert(tile, b.getF32Type(), mode), b.getI32Type());
  };
  Value below = bitsOf(RoundMode::Floor);
  Value either = b.make<arith::OrIOp>(below, bitsOf(RoundMode::Ceil));
  Value lastBit = b.make<arith::AndIOp>(either, b.full(either.getType(), 1));
  return b.bitcast(b.make<arith::OrIOp>(bitsOf(RoundMode::Trunc), lastBit),
                   b.getF32Type());
}

Value expand(Value tile, Type to, RoundMode mode, TileBuilder &b) {
  Type from = getElementTypeOrSelf(tile);
  Type f16 = b.getF16Type(), f32 = b.getF32Type(), i32 = b.getI32Type();
  auto via = [&](Type middle) {
    return expand(expand(tile, middle, mode, b), to, mode, b);
  };
  if (from == to || isHardwareCast(from, to))
    return b.convert(tile, to, mode);

  if (from.isInteger(1)) {
    if (to.isInteger(8) || to.isInteger(64))
      return via(to.isInteger(8) ? f16 : i32);
    Type type = withElement(tile.getType(), to);
    return b.select(tile, b.full(type, 1), 0);
  }
  if (to.isInteger(1)) {
    if (from.isFloat())
      return b.logicalNot(b.compare(CompareMode::EQ, tile, 0));
    // No other integer rounds to 0, and floats compare in one step.
    return b.compare(CompareMode::NE,
                     b.convert(tile, from.isInteger(8) ? f16 : f32), 0);
  }

  if (from.isFloat())
    return via(from.isF32() ? b.getI16Type() : f32);
  // What f16 rounds is far past where the second step saturates.
  if (from.isInteger(16) && to.isInteger(8))
    return b.convert(b.convert(tile, f16), to);
  if (to.isInteger())
    return via(from.isInteger(32) ? b.getI16Type() : i32);
  if (from.isInteger(8))
    return via(f16);
  // Rounding twice in one direction is the same as rounding once.
  if (isExactCast(from, f32) ||
      (mode != RoundMode::Rint && mode != RoundMode::Round))
    return via(f32);
  return b.convert(roundToOdd(tile, b), to, mode);
}

bool isExpandable(Type type) { return isComputed(type) && !type.isF64(); }

} // namespace

TW_PASS(asctile, ExpandCasts, Operation *root) {
  for (CastOp op : collect<CastOp>(root)) {
    Type from = getElementTypeOrSelf(op.getSource());
    Type to = op.getType().getElementType();
    if (!isTileIn(op.getSource(), Memory::UB) ||
        !isTileIn(op.getResult(), Memory::UB) || isHardwareCast(from, to) ||
        !isExpandable(from) || !isExpandable(to))
      continue;
    TileBuilder b(op);
    replace(op, expand(op.getSource(), to, op.getResolvedMode(), b));
  }
  return success();
}

} // namespace tilewright::asctile
