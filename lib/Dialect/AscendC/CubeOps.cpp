// Verifiers and call formats of the cube ops.

#include "Dialect/AscendC/CubeOps.h"
#include "Target/Chip.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

std::string MmadOp::getCallFormat() {
  std::string call = getBias() ? "AscendC::Mmad($0, $1, $2, $4, "
                               : "AscendC::Mmad($0, $1, $2, ";
  if (!getKDirectionAlign() && !getDisableGemv())
    return call + "AscendC::MmadParams($m, $n, $k, 0, false, $3))";
  std::string text = "{ AscendC::MmadParams params($m, $n, $k, 0, false, $3); ";
  if (getKDirectionAlign())
    text += "params.kDirectionAlign = true; ";
  if (getDisableGemv())
    text += "params.disableGemv = true; ";
  return text + call + "params); }";
}

std::string SetHF32ModeOp::getCallFormat() {
  if (!getEnable())
    return "AscendC::SetHF32Mode(AscendC::HF32Mode::DISABLE)";
  return "AscendC::SetHF32Mode(AscendC::HF32Mode::ENABLE); "
         "AscendC::SetHF32TransMode(AscendC::HF32TransMode::NEAREST_ZERO)";
}

/// The vendor's name for the conversion, or nothing if there is none such.
static std::optional<StringRef> quantModeOf(FixpipeOp op) {
  Type from = elementOf(op.getSrc()), to = elementOf(op.getDst());
  if (from == to)
    return "NoQuant";
  if (to.isInteger(8))
    return from.isF32() ? "QF322B8_PRE" : "REQ8";
  if (to.isF16())
    return from.isF32() ? "F322F16" : "DEQF16";
  if (to.isBF16() && from.isF32())
    return "F322BF16";
  return std::nullopt;
}

LogicalResult FixpipeOp::verify() {
  if (!quantModeOf(*this))
    return emitOpError("cannot convert ")
           << elementOf(getSrc()) << " to " << elementOf(getDst());
  return success();
}

/// The scale 1.0f in the low word; for 8 bits, also the flag for a signed
/// result.
static StringRef unitScale(StringRef quantMode) {
  if (quantMode == "DEQF16")
    return "0x3f800000";
  return quantMode.contains('8') ? "0x40003f800000" : "0";
}

std::string FixpipeOp::getCallFormat() {
  auto local = dyn_cast<LocalTensorType>(getDst().getType());
  bool toL1 = local && local.getMemory() == Memory::L1;
  bool toUB = local && !toL1;
  StringRef layout = toL1 ? "NZ" : "ROW_MAJOR";

  std::string text = "{ ";
  llvm::raw_string_ostream os(text);
  if (Chip::of(*this).has(Feature::FixpipeV2))
    os << "AscendC::FixpipeParamsArch3510<AscendC::CO2Layout::" << layout
       << "> params($3, $2, $src_rows, $4); ";
  else // The pitch of NZ counts blocks here.
    os << "AscendC::FixpipeParamsV220 params($3, $2, $src_rows, "
       << (toL1 ? "$4 * sizeof($T0) / 32" : "$4") << ", false); ";

  if (StringRef mode = *quantModeOf(*this); mode != "NoQuant")
    os << "params.quantPre = QuantMode_t::" << mode
       << "; params.deqScalar = " << unitScale(mode) << "; ";
  if (getRelu())
    os << "params.reluEn = true; ";
  if (getSplitRows())
    os << "params.dualDstCtl = 1; ";
  if (getSubBlock())
    os << "params.subBlockId = true; ";

  if (toUB)
    os << "static constexpr AscendC::FixpipeConfig kToUB = "
          "{AscendC::CO2Layout::ROW_MAJOR, true}; "
          "AscendC::Fixpipe<$T0, $T1, kToUB>";
  else
    os << "AscendC::Fixpipe<$T0, $T1, AscendC::CFG_" << layout << ">";
  os << "($0, $1, params); }";
  return text;
}
