// Which vector instructions a chip has, from the vendor's API pages.

#include "Dialect/AscendC/Instructions.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

namespace {

enum TypeSet : uint8_t {
  None = 0,
  I8 = 1,
  I16 = 2,
  I32 = 4,
  I64 = 8,
  F16 = 16,
  BF16 = 32,
  F32 = 64,
};
constexpr unsigned kFloats = F16 | F32, kCommon = kFloats | I16 | I32;

unsigned bitOf(Type type) {
  return type.isInteger(8)    ? I8
         : type.isInteger(16) ? I16
         : type.isInteger(32) ? I32
         : type.isInteger(64) ? I64
         : type.isF16()       ? F16
         : type.isBF16()      ? BF16
         : type.isF32()       ? F32
                              : None;
}

/// The types of every chip, and those that `ExtendedVectorTypes` adds.
struct Support {
  unsigned basic;
  unsigned extended;

  bool has(const Chip &chip, Type type) const {
    return bitOf(type) &
           (basic | (chip.has(Feature::ExtendedVectorTypes) ? extended : 0));
  }
};

Support supportOf(Opcode opcode) {
  using enum Opcode;
  switch (opcode) {
  case Add:
  case Sub:
  case Max:
  case Min:
  case Adds:
  case Maxs:
  case Mins:
    return {kCommon, I8 | I64 | BF16};
  case Mul:
  case Muls:
    return {kCommon, I64 | BF16};
  case Div:
    return {kFloats, I16 | I32 | I64};
  case Subs:
    return {None, kCommon | I64 | BF16};
  case Divs: // On floats it always flushes subnormals.
    return {None, I64};
  case And:
  case Or:
  case Not:
    return {I16, None};
  case ShiftLeft:
  case ShiftRight:
    return {I16 | I32, I8 | I64};
  case Abs:
    return {kFloats, I8 | I16 | I32 | I64};
  case Exp:
  case Ln:
  case Sqrt:
    return {kFloats, None};
  case Rsqrt: // The instruction is only a coarse estimate.
    return {None, None};
  case Relu:
    return {kFloats | I32, I64};
  case Duplicate:
    return {kCommon | BF16, I8 | I64};
  }
  return {None, None};
}

/// What a cast reaches from `from`. Left out are i32 to f16, which ignores its
/// rounding mode, and f16 to and from bf16, which go through f32 exactly.
Support castsFrom(Type from) {
  switch (bitOf(from)) {
  case I8:
    return {F16, I16 | I32};
  case I16:
    return {F16 | F32, I32};
  case I32:
    return {I16 | I64 | F32, None};
  case I64:
    return {I32 | F32, None};
  case F16:
    return {I8 | I16 | I32 | F32, None};
  case BF16:
    return {I32 | F32, None};
  case F32:
    return {I16 | I32 | I64 | F16 | BF16 | F32, None};
  default:
    return {None, None};
  }
}

} // namespace

bool ascendc::isCheaperInF32(const Chip &chip, Opcode opcode, Type element) {
  return chip.has(Feature::FlushesSubnormals) && element.isF16() &&
         (opcode == Opcode::Div || opcode == Opcode::Exp);
}

bool ascendc::hasLevel2(const Chip &chip, Opcode opcode, Type element) {
  return supportOf(opcode).has(chip, element);
}

bool ascendc::hasLevel0(const Chip &chip, Opcode opcode, Type element) {
  return !(bitOf(element) & (I8 | I64)) && opcode != Opcode::Subs &&
         opcode != Opcode::Divs && hasLevel2(chip, opcode, element);
}

bool ascendc::hasCast(const Chip &chip, Type from, Type to) {
  return castsFrom(from).has(chip, to);
}

bool ascendc::hasGather(const Chip &chip, LocalTensorType source) {
  // With the extended types, narrow elements are indexed in 16 bits.
  if (chip.has(Feature::ExtendedVectorTypes) && source.getElementBytes() < 4 &&
      source.getSize() > UINT16_MAX)
    return false;
  return Support{kCommon | BF16, I8}.has(chip, source.getElementType());
}

bool ascendc::hasWholeReduction(const Chip &chip, Reduction kind,
                                Type element) {
  if (kind == Reduction::Prod)
    return false;
  return (kind == Reduction::Sum ? Support{kFloats, I32 | I64}
                                 : Support{kFloats, I16 | I32 | I64})
      .has(chip, element);
}

bool ascendc::hasAxisReduction(const Chip &chip, Reduction kind, Type element) {
  if (kind == Reduction::Prod)
    return false;
  return (kind == Reduction::Sum
              ? Support{F32, I32 | I64}
              : Support{kFloats, I8 | I16 | I32 | I64 | BF16})
      .has(chip, element);
}

Opcode ascendc::opcodeOf(Reduction kind) {
  constexpr Opcode kOpcodes[] = {Opcode::Add, Opcode::Max, Opcode::Min,
                                 Opcode::Mul};
  return kOpcodes[static_cast<size_t>(kind)];
}
