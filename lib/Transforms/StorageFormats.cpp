// Converts to and from the storage dtypes, whose values are held as the
// signless integers of their bits.

#include "Transforms/StorageFormats.h"

#include "Target/Chip.h"
#include "Transforms/Expr.h"

#include <bit>
#include <cmath>

using namespace mlir;
using namespace mlir::arith;
using namespace tilewright::formula;

namespace tilewright::asctile {
namespace {

/// Only a tile has a choice of modes.
Expr rounded(Expr x, Type to, RoundMode mode) {
  return isTile(x.value)
             ? Expr(*x.b, TileBuilder(*x.b).convert(x.value, to, mode))
             : x.to(to);
}

//===----------------------------------------------------------------------===//
// Unsigned integers
//===----------------------------------------------------------------------===//

Expr zeroExtend(Expr x, int width) {
  Type wide = x.b->getIntegerType(width);
  return isTile(x.value) ? x.to(wide) & llvm::maxUIntN(x.width())
                         : x.as<ExtUIOp>(wide);
}

Expr unsignedToInteger(Expr x, Type to) {
  int width = widthOf(to), digits = width - !to.isUnsignedInteger();
  if (width > x.width())
    return zeroExtend(x, width);
  if (digits < x.width())
    x = make<MinUIOp>(x, llvm::maxUIntN(digits));
  Type bits = x.b->getIntegerType(width);
  return digits == width ? x.as<TruncIOp>(bits) : x.to(bits);
}

Expr unsignedToFloat(Expr x, Type to, RoundMode mode) {
  // Both halves are exact, so only their sum is rounded.
  if (x.width() == 32 && to.isF32() && mode == RoundMode::Rint)
    return make<ShRUIOp>(x, 16).to(to) * 0x1p16 + (x & 0xffff).to(to);
  if (x.width() < 64)
    return rounded(zeroExtend(x, 2 * x.width()), to, mode);
  if (to.isF16())
    return rounded(make<MinUIOp>(x, 1 << 20), to, mode);
  // Half of a large number rounds as it does, if it keeps the last bit.
  Expr isLarge = x >> 63, half = make<ShRUIOp>(x, 1) | (x & 1);
  return rounded(x + ((half - x) & isLarge), to, mode) * (1 - isLarge).to(to);
}

Expr toUnsigned(Expr x, int width, RoundMode mode) {
  Type bits = x.b->getIntegerType(width);
  if (x.element().isInteger() && x.width() <= width)
    return (x.width() == 1 ? x : maximum(x, 0)).to(bits);
  if (x.element().isInteger() || width < 32) {
    x = rounded(x, x.b->getIntegerType(2 * width), mode);
    return maximum(minimum(x, llvm::maxUIntN(width)), 0).as<TruncIOp>(bits);
  }
  // The highest bit goes apart, as the least signed number.
  x = x.to(x.b->getF32Type());
  Expr least = llvm::minIntN(width);
  Expr top = select(x >= -least.number, least.like(x), 0);
  return rounded(select(x > 0, x + top, 0), bits, mode) | top.to(bits);
}

//===----------------------------------------------------------------------===//
// Floats of 8 bits
//===----------------------------------------------------------------------===//

struct Float8 {
  explicit Float8(FloatType type)
      : fraction(int(type.getFPMantissaWidth()) - 1),
        hasInfinity(APFloat::semanticsHasInf(type.getFloatSemantics())),
        leastNormal(APFloat::getSmallestNormalized(type.getFloatSemantics())
                        .convertToFloat()),
        largest(
            APFloat::getLargest(type.getFloatSemantics()).convertToFloat()) {}

  Expr decode(Expr bits, Type real) const;
  Expr encode(Expr x) const;
  Expr roundInF32(Expr x, RoundMode mode) const;

  int fraction;
  bool hasInfinity;
  float leastNormal, largest;
};

/// The bits go into an f16, whose subnormals then match.
Expr Float8::decode(Expr bits, Type real) const {
  Type f16 = bits.b->getF16Type();
  Expr half = bits.to(bits.b->getI16Type()) << (10 - fraction);
  if (hasInfinity)
    return half.as<BitcastOp>(f16).to(real);
  // The exponent has one bit more, into which only NaN carries.
  half = (half & ~0x4000) | (((half & 0x3fff) + 0x80) & 0x4000);
  return half.as<BitcastOp>(f16).to(real) * (leastNormal / 0x1p-14);
}

/// From f32 or f64. To add a float whose last place is the result's rounds to
/// the nearest, and leaves the significand in the sum's low bits.
Expr Float8::encode(Expr x) const {
  bool isDouble = x.element().isF64();
  auto bitsOf = [&](float number) -> int64_t {
    return isDouble ? std::bit_cast<int64_t>(double(number))
                    : std::bit_cast<int32_t>(number);
  };
  int places = isDouble ? 52 : 23, dropped = places - fraction;
  int last = x.width() - 1;
  Expr whole = x.bits() & llvm::maxIntN(x.width());
  // One step past the largest number is the infinity, or else NaN.
  Expr size = minimum(whole, bitsOf(largest) + (int64_t(1) << dropped));
  Expr power = maximum(size & bitsOf(INFINITY), bitsOf(leastNormal));
  Expr rounder = power + (int64_t(dropped) << places);
  Expr code = (size.asFloat() + rounder.asFloat()).bits() - rounder +
              ((power - bitsOf(leastNormal)) >> dropped);
  if (hasInfinity)
    code = code - (((bitsOf(INFINITY) - whole) >> last) << (fraction - 1));
  return (code + (x.bits() >> last << 7)).to(x.b->getI8Type());
}

/// What a cast in any mode but to the nearest even gives, still as an f32.
Expr Float8::roundInF32(Expr x, RoundMode mode) const {
  using enum RoundMode;
  Expr power = (x.bits() & 0x7f800000).asFloat();
  Expr step =
      atMost(atLeast(power, leastNormal), 0x1p16) * std::exp2(-fraction);
  Expr steps = x * (0x7f000000 - step.bits()).asFloat();
  Expr result = step * (mode == Floor   ? make<math::FloorOp>(steps)
                        : mode == Ceil  ? make<math::CeilOp>(steps)
                        : mode == Round ? make<math::RoundOp>(steps)
                                        : make<math::TruncOp>(steps));
  if (mode == Trunc || mode == Floor)
    result = atMost(result, largest);
  if (mode == Trunc || mode == Ceil)
    result = atLeast(result, -largest);
  return select(abs(x) == INFINITY, x, result);
}

} // namespace

Value convertBits(TileBuilder &b, Value value, Type from, Type to,
                  RoundMode mode, const Chip *chip) {
  if (from == to)
    return value;
  mode = resolveRoundMode(mode, from, to);
  Type f16 = b.getF16Type(), f32 = b.getF32Type(), i8 = b.getI8Type();
  Expr x(b, value);
  auto hasCast = [&](Type source, Type target) {
    return chip && isTile(value) && chip->has(Conversion::Cast, source, target);
  };
  auto onTo = [&](Expr middle) {
    return convertBits(b, middle.value, middle.element(), to, mode, chip);
  };
  auto via = [&](Type middle) -> Expr {
    return {b, convertBits(b, x.value, from, middle, mode, chip)};
  };

  if (isFloat8(from))
    return onTo(
        hasCast(from, f32)
            ? x.as<BitcastOp>(from).to(f32)
            : Float8(cast<FloatType>(from)).decode(x, to.isF16() ? f16 : f32));
  if (isFloat8(to)) {
    Float8 format(cast<FloatType>(to));
    if (isTile(value) || !from.isF64())
      x = via(f32);
    if (mode != RoundMode::Rint && mode != RoundMode::NoRound)
      x = format.roundInF32(x, mode);
    return (hasCast(f32, to) ? x.to(to).as<BitcastOp>(i8) : format.encode(x))
        .value;
  }
  if (from.isUnsignedInteger() && !to.isUnsignedInteger() && hasCast(from, f16))
    return onTo(x.as<UIToFPOp>(f16));
  if (to.isUnsignedInteger() && hasCast(f16, to)) {
    // f16 rounds only those whole numbers that saturate anyway.
    if (!from.isF16() || mode != RoundMode::Trunc)
      x = rounded(via(b.getI16Type()), f16, RoundMode::Default);
    return x.as<FPToUIOp>(i8).value;
  }
  if (from.isUnsignedInteger() && !to.isInteger(1))
    return (to.isFloat() ? unsignedToFloat(x, to, mode)
                         : unsignedToInteger(x, to))
        .value;
  return (to.isUnsignedInteger() ? toUnsigned(x, int(widthOf(to)), mode)
                                 : rounded(x, to, mode))
      .value;
}

Value decode(TileBuilder &b, Value bits, Type stored) {
  Type wide = stored.isFloat() ? Type(b.getF32Type())
                               : b.getIntegerType(2 * widthOf(stored));
  return stored.isInteger(64)
             ? bits
             : convertBits(b, bits, stored, wide, RoundMode::Default);
}

bool isByteCast(Operation *op) {
  if (!isa<UIToFPOp, FPToUIOp>(op))
    return false;
  Type from = getElementTypeOrSelf(op->getOperand(0));
  Type to = getElementTypeOrSelf(op->getResult(0));
  return (from.isInteger(8) && to.isF16()) || (from.isF16() && to.isInteger(8));
}

} // namespace tilewright::asctile
