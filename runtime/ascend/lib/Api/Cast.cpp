// Cast, and the pairs of types and rounding modes that each chip has.

#include "Api/Lanes.h"

namespace tilewright::sim {

namespace {

using namespace types;
using AscendC::RoundMode;

/// Sets of rounding modes, one bit each.
enum Modes : uint8_t {
  Absent = 0,
  None = 1,
  Nearest = 2,
  Truncate = 32,
  Rounded = 62,
  Odd = 64,
  Ignored = 127
};

struct Conversion {
  TypeSet from, to;
  int basic, extended;
};

constexpr Conversion kConversions[] = {
    {{I4, I8, U8}, {F16}, None, None},
    {{I4}, {I16, BF16}, Absent, None},
    {{I8}, {I16, I32}, Absent, None},
    {{U8}, {U16, U32}, Absent, None},
    {{F8E4M3, F8E5M2}, {F32}, Absent, None},
    {{I16}, {F16}, Rounded | None, Rounded},
    {{I16, F16, BF16}, {F32}, None, None},
    {{I16}, {I4, U8, I32, U32}, Absent, None},
    {{U16}, {U8, U32}, Absent, None},
    {{F16}, {I4, I8, U8}, Rounded | None, Rounded},
    {{F16}, {I16, I32}, Rounded, Rounded},
    {{F16}, {BF16}, Absent, Rounded},
    {{BF16}, {F16}, Absent, Rounded},
    {{BF16}, {I32}, Rounded, Rounded},
    {{I32}, {I16, I64}, None, None},
    {{I32}, {U8, U16}, Absent, None},
    {{I32}, {F16}, Ignored, Ignored},
    {{I32}, {F32}, Rounded | None, Rounded},
    {{U32}, {U8, I16, U16}, Absent, None},
    {{F32}, {F8E4M3, F8E5M2}, Absent, Nearest},
    {{F32}, {F16}, Rounded | None | Odd, Rounded | None | Odd},
    {{F32}, {I16, BF16, I32, F32, I64}, Rounded, Rounded},
    {{I64}, {I32}, None, None},
    {{I64}, {F32}, Rounded, Rounded},
    {{I64}, {F64}, Absent, Rounded},
    {{F64}, {BF16, F32}, Absent, Rounded},
    {{F64}, {I32, I64}, Absent, Truncate},
};

void checkConversion(Operation &call, DType to, DType from, RoundMode mode) {
  static constexpr const char *kModes[] = {"NONE",  "RINT",  "FLOOR", "CEIL",
                                           "ROUND", "TRUNC", "ODD",   "HYBRID"};
  if (to == Other || from == Other)
    unsupported("Cast of hifloat8_t, fp4 and complex types", call.site);
  int modes = Absent;
  for (const Conversion &conversion : kConversions)
    if (conversion.from.has(from) && conversion.to.has(to))
      modes = call.chip.has(Feature::ExtendedTypes) ? conversion.extended
                                                    : conversion.basic;
  if (modes == Absent)
    call.fail(FaultKind::InvalidArgument, "%s has no Cast from %s to %s",
              call.chip.name, nameOf(from), nameOf(to));
  if (!(modes >> static_cast<int>(mode) & 1))
    call.fail(FaultKind::InvalidArgument,
              "Cast from %s to %s does not take CAST_%s on %s", nameOf(from),
              nameOf(to), kModes[static_cast<int>(mode)], call.chip.name);
}

void issueCast(VectorCall &call, const Operand &dst, const Operand &src,
               RoundMode mode) {
  const Registers &registers = call.core.registers;
  const bool scales = src.tensor.type == I32 && dst.tensor.type == F16;
  if (scales && !registers.deqScale)
    call.fail(FaultKind::State,
              "Cast from int32_t to half uses the scale that the previous "
              "kernel left; call SetDeqScale first");

  if (!call.resolveLanes(std::max(dst.tensor.bits, src.tensor.bits)))
    return;
  const Lanes &lanes = call.lanes;
  if (dst.tensor.type == I4 || src.tensor.type == I4)
    lanes.forEachRun(lanes.repeats - 1, [&](int64_t first, int64_t count) {
      call.require((first | count) % 2 == 0, "4-bit elements go in pairs");
    });
  const Stream to = call.output(dst, {65535}),
               from = call.input("the source", src, {65535});
  call.checkOverlap(to, from);

  call.issue([=, scale = registers.deqScale.value_or(1),
              wraps = registers.control >> Registers::kWrapsCasts &
                      1](const Context &context) {
    forEachLaneRun(context.core, lanes, to, from, {}, [&](const LaneRun &run) {
      spreadPoison(context, {run.dst, to.bits}, {{run.a, from.bits}},
                   run.count);
      for (int64_t i = 0; scales && i < run.count; ++i)
        reinterpret_cast<half *>(run.dst.data)[i] =
            run.a.load<int32_t>(i) * static_cast<double>(scale);
      if (!scales)
        convert(run.dst.data, to.type, run.a.data, from.type, run.count, mode,
                wraps);
      if (from.type == F32 && to.type == F32 &&
          context.chip.has(Feature::PlainZeros))
        for (float &value :
             std::span(reinterpret_cast<float *>(run.dst.data), run.count))
          value = value == 0 ? 0 : value;
      if (context.saturates)
        saturateFloats(run.dst.data, to.type, run.count);
    });
  });
}

} // namespace

void cast(const Extent &extent, const Operand &dst, const Operand &src,
          RoundMode mode, Site site) {
  VectorCall call("Cast", site, extent);
  if (!call.runsOn(false))
    return;
  checkConversion(call, dst.tensor.type, src.tensor.type, mode);
  issueCast(call, dst, src, mode);
}

void truncate(const TensorRef &dst, const TensorRef &src, RoundMode mode,
              int64_t count, Site site) {
  VectorCall call("Truncate", site, count);
  if (!call.runsOn(false))
    return;
  call.checkType(src.type, kNone, kReal | kBF16);
  call.require(Rounded >> static_cast<int>(mode) & 1,
               "the mode must round to a whole number");
  issueCast(call, dst, src, mode);
}

} // namespace tilewright::sim

void AscendC::SetDeqScale(half scale) {
  sim::Core::current().registers.deqScale = scale;
}
