// Verifiers and call formats of the vector ops.

#include "Dialect/AscendC/VectorOps.h"
#include "Dialect/AscendC/Instructions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

Level2Op ascendc::createLevel2(OpBuilder &builder, Location loc, Opcode opcode,
                               Value dst, ValueRange inputs, Value count) {
  std::string mnemonic =
      llvm::convertToSnakeFromCamelCase(stringifyOpcode(opcode));
  OperationState state(loc, "ascendc." + mnemonic + "_l2");
  state.addOperands(dst);
  state.addOperands(inputs);
  state.addOperands(count);
  return cast<Level2Op>(builder.create(state));
}

/// The function that `op` calls, with the template arguments that it needs.
static std::string calleeOf(Operation *op, Opcode opcode, bool isLevel0) {
  using enum Opcode;
  std::string name = "AscendC::" + stringifyOpcode(opcode).str();
  Type element = elementOf(op->getOperand(0));
  // In f32, Sqrt has no sound form that keeps subnormals, so legalisation
  // scales them, and Exp loses less than the least normal, as the manual
  // allows.
  bool keeps = element.isFloat() &&
               (opcode == Div || opcode == Ln ||
                (element.isF16() && (opcode == Sqrt || opcode == Exp)));
  if (!keeps || op->hasAttr(kMayFlushAttrName) ||
      !Chip::of(op).has(Feature::FlushesSubnormals))
    return name;
  return llvm::formatv("{0}<$T0, {1}tw::subnormal_{2}>", name,
                       isLevel0 ? "true, " : "",
                       stringifyOpcode(opcode).lower());
}

std::string ascendc::formatOf(Level2Op op) {
  // A scalar has no unsigned type of its own, and must have the tensor's.
  if (op.getOpcode() == Opcode::ShiftRight &&
      elementOf(op.getDst()).isUnsignedInteger())
    return "AscendC::ShiftRight($0, $1, $T0($2), $3)";
  return calleeOf(op, op.getOpcode(), /*isLevel0=*/false) + "(" +
         formatOperands(0, op->getNumOperands()) + ")";
}

LogicalResult VectorL0Op::verify() {
  size_t tensors = getSources().size() + 1;
  if (tensors > 3 || getBlockStrides().size() != tensors ||
      getRepeatStrides().size() != tensors)
    return emitOpError("expects both strides for each of at most 3 tensors");
  if (getMask().size() != 1 && getMask().size() != 2)
    return emitOpError("expects a mask of one count or two words");
  return success();
}

std::string VectorL0Op::getCallFormat() {
  unsigned mask = getMask().getBeginOperandIndex();
  bool hasBits = getMask().size() == 2;
  std::string strides = "$block_strides, $repeat_strides";
  if (!getSources().empty())
    strides =
        llvm::formatv("AscendC::{0}RepeatParams({1})",
                      getSources().size() == 2 ? "Binary" : "Unary", strides);
  std::string call = llvm::formatv(
      "{0}({1}, {2}, {3}, {4})",
      calleeOf(*this, getOpcode(), /*isLevel0=*/true), formatOperands(0, mask),
      hasBits ? "lanes" : formatOperands(mask, 1),
      formatOperands(getNumOperands() - 1, 1), strides);
  if (!hasBits)
    return call;
  return "{ uint64_t lanes[] = {uint64_t(" + formatOperands(mask, 1) +
         "), uint64_t(" + formatOperands(mask + 1, 1) + ")}; " + call + "; }";
}

std::string TransposeBlocksOp::getCallFormat() {
  // A row of the result takes 16 elements, which at 32 bits is two blocks.
  int64_t bytes = getSrc().getType().getElementBytes();
  StringRef row =
      bytes == 2 ? "k * $dst_pitch" : "k / 2 * $dst_pitch + k % 2 * 8";
  // With one repeat the instruction would apply the strides before it.
  bool repeats = getRepeats() > 1;
  return llvm::formatv(
      "{{ uint64_t to[16], from[16]; for (int k = 0; k < 16; ++k) "
      "to[k] = uint64_t($0[{0}].GetPhyAddr()), "
      "from[k] = uint64_t($1[k * $src_pitch].GetPhyAddr()); "
      "AscendC::TransDataTo5HD<$T0>(to, from, "
      "AscendC::TransDataTo5HDParams(false, false, $repeats, {1}, {2})); }",
      row, repeats ? getDstPitch() : 0, repeats ? 1 : 0);
}

std::string MathOp::getCallFormat() {
  return getScratch() ? "AscendC::$function($0, $1, $3, $2)"
                      : "AscendC::$function($0, $1, $2)";
}

std::string RmsNormOp::getCallFormat() {
  int64_t step = getRowsAtOnce(), pitch = getPitch();
  int64_t steps = getRows() / step, tail = getRows() % step;
  // The vendor's debug build checks the tensors' shapes, set or not.
  return llvm::formatv(
      "{{ RmsNormTiling tiling; tiling.bLength = 1; tiling.sLength = $rows; "
      "tiling.hLength = $pitch; tiling.originalHLength = $width; "
      "tiling.reciprocalOfHLength = 1.0f / $width; tiling.mainBshLength = {0}; "
      "tiling.mainBsLength = {1}; tiling.mainBsLengthAlign = {2}; "
      "tiling.loopRound = {3}; tiling.inputTailPos = {4}; "
      "tiling.tailBshLength = {5}; tiling.tailBsLength = {6}; "
      "auto out = $0, in = $1, gamma = $2; "
      "const uint32_t shape[] = {{1, $rows, $pitch}; "
      "out.SetShapeInfo(AscendC::ShapeInfo(3, shape)); "
      "in.SetShapeInfo(AscendC::ShapeInfo(3, shape)); "
      "gamma.SetShapeInfo(AscendC::ShapeInfo(1, shape + 2)); "
      "AscendC::RmsNorm<$T0>(out, in, gamma, $3, $4, tiling); }",
      step * pitch, step, llvm::alignTo(step, kBlockBytes / sizeof(float)),
      steps, steps * step * pitch, tail * pitch, tail);
}
