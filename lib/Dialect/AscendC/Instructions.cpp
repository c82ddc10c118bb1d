// Finds the dialect's vector calls in the table of capabilities.

#include "Dialect/AscendC/Instructions.h"

#include "Support/Assert.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

static Instruction instructionOf(Opcode opcode) {
  switch (opcode) {
#define OPCODE(name, ...)                                                      \
  case Opcode::name:                                                           \
    return Instruction::name;
#include "Target/Capabilities.def"
  }
  TW_UNREACHABLE("an opcode has no row of capabilities");
}

bool ascendc::isCheaperInF32(const Chip &chip, Opcode opcode, Type element) {
  return chip.has(Feature::FlushesSubnormals) && element.isF16() &&
         (opcode == Opcode::Div || opcode == Opcode::Exp);
}

bool ascendc::hasLevel2(const Chip &chip, Opcode opcode, Type element) {
  return chip.has(instructionOf(opcode), element);
}

bool ascendc::hasLevel0(const Chip &chip, Opcode opcode, Type element) {
  return chip.has(Instruction::Level0, element) && opcode != Opcode::Subs &&
         opcode != Opcode::Divs && hasLevel2(chip, opcode, element);
}

bool ascendc::hasGather(const Chip &chip, LocalTensorType source) {
  if (chip.has(Feature::ShortGatherIndices) && source.getElementBytes() < 4 &&
      source.getSize() > UINT16_MAX)
    return false;
  return chip.has(Instruction::Gather, source.getElementType());
}

bool ascendc::hasWholeReduction(const Chip &chip, Reduction kind,
                                Type element) {
  using enum Instruction;
  return kind != Reduction::Prod &&
         chip.has(kind == Reduction::Sum ? WholeSum : WholeMax, element);
}

bool ascendc::hasAxisReduction(const Chip &chip, Reduction kind, Type element) {
  using enum Instruction;
  return kind != Reduction::Prod &&
         chip.has(kind == Reduction::Sum ? AxisSum : AxisMax, element);
}

Opcode ascendc::opcodeOf(Reduction kind) {
  constexpr Opcode kOpcodes[] = {Opcode::Add, Opcode::Max, Opcode::Min,
                                 Opcode::Mul};
  return kOpcodes[static_cast<size_t>(kind)];
}
