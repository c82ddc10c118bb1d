// Comparisons, selects and logic on booleans packed eight to a byte.

#include "Ascend/Lower/Booleans.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

/// The most repeats whose bits fill whole blocks, so that a next call can
/// follow.
constexpr int64_t kRepeatsPerCall = 252;

Value bitsFrom(CallBuilder &build, Value bits, Index element, int64_t count) {
  Value bytes = build.reinterpret(bits, build.unsignedType(1));
  return build.view(bytes, element / 8, llvm::divideCeil(count, 8));
}

/// `buffer`, or a copy of it that is long enough to be read in whole repeats.
Value inWholeRepeats(CallBuilder &build, Value buffer, int64_t count) {
  Type element = elementOf(buffer);
  if (roundUp(count, perRepeat(element)) <= bufferType(buffer).getCapacity())
    return buffer;
  Value longer = build.allocateRepeats(count, element);
  build.copyBlocks(longer, buffer, count);
  return longer;
}

Value compareNatively(CallBuilder &build, CompareMode mode, Value lhs,
                      Value rhs, int64_t count) {
  int64_t lanes = perRepeat(elementOf(lhs)), total = roundUp(count, lanes);
  Value left = inWholeRepeats(build, lhs, count);
  Value right = rhs == lhs      ? left
                : isBuffer(rhs) ? inWholeRepeats(build, rhs, count)
                                : rhs;
  Value bits = build.allocate(llvm::divideCeil(count, 8), build.integerType(1));
  for (int64_t at = 0; at < total; at += kRepeatsPerCall * lanes) {
    int64_t size = std::min(total - at, kRepeatsPerCall * lanes);
    Value dst = bitsFrom(build, bits, at, size);
    Value first = build.view(left, at, size);
    if (isBuffer(right))
      build.create<CompareL0Op>(dst, first, build.view(right, at, size),
                                Index(lanes), Index(size / lanes), mode);
    else
      build.create<CompareScalarL0Op>(dst, first, right, Index(lanes),
                                      Index(size / lanes), mode);
  }
  return bits;
}

Value widen(CallBuilder &build, Value operand, Type wide, int64_t count) {
  if (!isBuffer(operand))
    return build.convert(operand, wide);
  Value buffer = build.allocateRepeats(count, wide);
  build.castInto(buffer, operand, count);
  return buffer;
}

/// For a chip that tests this type only for equality.
Value compareThroughMin(CallBuilder &build, CompareMode mode, Value lhs,
                        Value rhs, int64_t count) {
  using enum CompareMode;
  if (mode == NE || mode == LT || mode == GT) {
    CompareMode opposite = mode == NE ? EQ : mode == LT ? GE : LE;
    return bitwise(build, Opcode::Not,
                   compareThroughMin(build, opposite, lhs, rhs, count));
  }
  if (mode == EQ)
    return compareNatively(build, EQ, lhs, rhs, count);
  // `lhs <= rhs` exactly when the greater of the two is `rhs`.
  Opcode opcode = isBuffer(rhs) ? (mode == LE ? Opcode::Max : Opcode::Min)
                                : (mode == LE ? Opcode::Maxs : Opcode::Mins);
  Type element = elementOf(lhs);
  Value extreme = build.allocateRepeats(count, element);
  build.apply(opcode, extreme, {lhs, rhs}, count);
  return compareNatively(build, EQ, extreme, rhs, count);
}

/// Level 0 has no 64-bit forms, so the scalar unit finds each difference's
/// sign.
Value compareBySign(CallBuilder &build, CompareMode mode, Value lhs, Value rhs,
                    int64_t count) {
  Type f32 = build.builder.getF32Type();
  Value signs = build.allocateRepeats(count, f32);
  auto signOf = [&](Index, ValueRange scalars) {
    Index a = build.index(scalars[0]), b = build.index(scalars[1]);
    Index sign = Index::select(a < b, -1, Index::select(a > b, 1, 0));
    return build.convert(build.value(sign), f32);
  };
  build.mapOnScalarUnit("a comparison", signs, {lhs, rhs}, count, signOf);
  return compareNatively(build, mode, signs, build.constant(f32, 0), count);
}

void selectNatively(CallBuilder &build, Value dst, Value bits, Value ifSet,
                    Value ifClear, int64_t count) {
  int64_t lanes = perRepeat(elementOf(dst));
  if (count > lanes && count % lanes != 0) {
    build.create<SelectL2Op>(dst, bitsFrom(build, bits, 0, count), ifSet,
                             ifClear, Index(count));
    return;
  }
  for (int64_t at = 0; at < count; at += kRepeatsPerCall * lanes) {
    int64_t size = std::min(count - at, kRepeatsPerCall * lanes);
    Value to = build.view(dst, at, size);
    Value chosen = bitsFrom(build, bits, at, roundUp(size, lanes));
    Value first = build.view(ifSet, at, size);
    build.create<SelectL0Op>(to, chosen, first, build.view(ifClear, at, size),
                             Index(std::min(size, lanes)),
                             ceilDiv(size, lanes));
  }
}

} // namespace

Value asclower::compare(CallBuilder &build, CompareMode mode, Value lhs,
                        Value rhs, int64_t count) {
  Type element = elementOf(lhs);
  if (!build.chip.has(Instruction::Compare, element)) {
    if (build.chip.has(Instruction::CompareEqual, element))
      return compareThroughMin(build, mode, lhs, rhs, count);
    if (element.isInteger(64))
      return compareBySign(build, mode, lhs, rhs, count);
    Type wide = element.isInteger(8) ? Type(build.builder.getF16Type())
                                     : build.builder.getF32Type();
    bool isSame = lhs == rhs;
    lhs = widen(build, lhs, wide, count);
    rhs = isSame ? lhs : widen(build, rhs, wide, count);
  }
  if (mode != CompareMode::NE || element.isInteger() ||
      !build.chip.has(Feature::NotEqualHoldsForNaN))
    return compareNatively(build, mode, lhs, rhs, count);
  Value less = compareNatively(build, CompareMode::LT, lhs, rhs, count);
  return bitwise(
      build, Opcode::Or,
      {less, compareNatively(build, CompareMode::GT, lhs, rhs, count)});
}

Value asclower::select(CallBuilder &build, Value bits, Value ifSet,
                       Value ifClear, int64_t count) {
  Type element = elementOf(ifSet), f16 = build.builder.getF16Type();
  if (bytesOf(element) == 1) {
    Value first = build.cast(ifSet, f16, count);
    Value wide =
        select(build, bits, first, build.cast(ifClear, f16, count), count);
    return build.cast(wide, element, count);
  }
  Value dst = build.allocate(count, element);
  if (bytesOf(element) == 8) {
    auto choose = [&](Index k, ValueRange scalars) -> Value {
      Value byte = build.get(bits, k / 8);
      Value shifted = build.create<arith::ShRSIOp>(
          byte, build.convert(build.value(k % 8), byte.getType()));
      Value isSet = build.convert(shifted, build.builder.getI1Type());
      return build.create<arith::SelectOp>(isSet, scalars[0], scalars[1]);
    };
    build.mapOnScalarUnit("a select", dst, {ifSet, ifClear}, count, choose);
    return dst;
  }
  // Select only moves bits, so a float of the same width serves every type.
  Type carrier = bytesOf(element) == 2 ? f16 : build.builder.getF32Type();
  Value to = build.reinterpret(dst, carrier);
  Value first = build.reinterpret(ifSet, carrier);
  selectNatively(build, to, bits, first, build.reinterpret(ifClear, carrier),
                 count);
  return dst;
}

Value asclower::bitwise(CallBuilder &build, Opcode opcode, ValueRange inputs) {
  LocalTensorType type = bufferType(inputs.front());
  Type byte = build.integerType(1);
  Value dst = build.allocate(type.getSize(), type.getElementType());
  Value bytes = build.reinterpret(dst, byte);
  build.apply(
      opcode, bytes,
      llvm::map_to_vector(
          inputs, [&](Value input) { return build.reinterpret(input, byte); }),
      type.getBytes());
  return dst;
}
