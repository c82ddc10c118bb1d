// Compare and Select. Each bit of a mask has poison of its own.

#include "Api/Lanes.h"

namespace tilewright::sim {

using namespace types;
using AscendC::CMPMODE;
using AscendC::SELMODE;

template <typename T>
static void compareValues(bool *results, const LaneRun &run, DType type,
                          CMPMODE mode, bool isOrdered) {
  T a[kLaneChunk], b[kLaneChunk];
  for (auto [values, place] : {std::pair(a, run.a), std::pair(b, run.b)})
    if constexpr (std::is_same_v<T, uint64_t> || std::is_same_v<T, double>)
      std::memcpy(values, place.data, run.count * sizeof(T));
    else
      loadValues(values, place.data, type, run.count);
  // Whether the mode holds for less, equal and greater operands.
  const bool differs = mode == CMPMODE::NE && isOrdered,
             inverts = mode == CMPMODE::NE && !isOrdered;
  const bool less = mode == CMPMODE::LT || mode == CMPMODE::LE || differs,
             greater = mode == CMPMODE::GT || mode == CMPMODE::GE || differs;
  const bool equal = mode != CMPMODE::LT && mode != CMPMODE::GT && !differs;
  for (int64_t i = 0; i < run.count; ++i)
    results[i] = ((less & (a[i] < b[i])) | (equal & (a[i] == b[i])) |
                  (greater & (a[i] > b[i]))) != inverts;
}

static void compareRun(const Context &context, Place bits, const LaneRun &run,
                       DType type, CMPMODE mode) {
  bool results[kLaneChunk];
  const bool isOrdered = context.chip.has(Feature::OrderedNotEqual);
  const auto compareAll = type == U64     ? compareValues<uint64_t>
                          : type == F64   ? compareValues<double>
                          : isFloat(type) ? compareValues<float>
                                          : compareValues<int64_t>;
  compareAll(results, run, type, mode, isOrdered);

  uint8_t poison[kLaneChunk], origins[kLaneChunk];
  spreadPoison(context, {{poison, poison, origins}, 8},
               {{run.a, 8 * widthOf(type)}, {run.b, 8 * widthOf(type)}},
               run.count);
  for (int64_t i = 0; i < run.count; ++i) {
    const int64_t byte = (run.first + i) / 8, bit = (run.first + i) % 8;
    bits.data[byte] |= results[i] << bit;
    if (poison[i]) {
      bits.poison[byte] |= 1 << bit;
      bits.origin[byte] = origins[i];
    }
  }
}

void compare(const Extent &extent, const TensorRef &bits, const Operand &first,
             const Operand &second, CMPMODE mode, int scalarIndex, Site site) {
  VectorCall call(scalarIndex < 0 ? Priced("Compare") : Priced("Compares"),
                  site, extent);
  if (!call.runsOn(false))
    return;
  Operand a = first, b = second;
  const DType type = a.tensor.type;
  const bool toRegister = bits.memory == Memory::None && bits.type == Other;
  call.checkType(type, kReal | kI32, kNumbers | TypeSet{F64});
  if (type == I32 && mode != CMPMODE::EQ &&
      !call.chip.has(Feature::IntegerCompare))
    call.fail(FaultKind::InvalidArgument,
              "%s: %s compares int32_t only for equality", call.api,
              call.chip.name);
  call.require(toRegister || kInt8.has(bits.type),
               "the destination must hold int8_t or uint8_t");
  call.require(b.tensor.type == type, "the sources must have one type");
  if (scalarIndex >= 0)
    call.markScalar(a, b, scalarIndex);

  // The 910B ignores the mask.
  if (extent.kind != Extent::Count &&
      !call.chip.has(Feature::RegisterVectors) && !toRegister &&
      !call.core.registers.maskCounts)
    call.extent = Extent(8 * kRepeat / a.tensor.bits, extent.repeats);
  if (!call.resolveLanes(a.tensor.bits))
    return;
  Lanes &lanes = call.lanes;
  // The register holds one repeat, whatever the counter says.
  if (toRegister && lanes.repeats > 1) {
    lanes.repeats = 1;
    lanes.leadingInLast = lanes.leading;
  }
  call.require(extent.kind != Extent::Count ||
                   lanes.end() % lanes.perRepeat == 0,
               "the count must cover a multiple of 256 bytes");
  const int64_t bytes = lanes.repeats * lanes.perRepeat / 8;
  if (!toRegister)
    call.checkPlace("the destination", bits);
  const Place to = toRegister ? call.core.registers.compareMask.place()
                              : call.write(bits, run(bytes));
  const Stream x = call.input("the first source", a, {65535}),
               y = call.input("the second source", b, {65535});
  call.issue([=](const Context &context) {
    const Place result = context.core.scratch[2].get(bytes);
    result.fill(bytes, 0, 1);
    forEachLaneRun(context.core, lanes, {}, x, y, [&](const LaneRun &run) {
      compareRun(context, result, run, type, mode);
    });
    to.copyFrom(result, bytes);
  });
}

void moveCompareMask(const TensorRef &tensor, bool toRegister, Site site) {
  constexpr int64_t kBytes = 16;
  Operation call(toRegister ? Priced("SetCmpMask") : Priced("GetCmpMask"), site,
                 PIPE_V);
  if (!call.runsOn(false))
    return;
  call.checkPlace("the tensor", tensor, Memory::UB, kBytes);
  call.setAmounts(1, kBytes);
  const Place place =
      call.access("the tensor", tensor, run(kBytes),
                  toRegister ? AccessMode::Read : AccessMode::Write);
  call.issue([=,
              mask = call.core.registers.compareMask.place()](const Context &) {
    toRegister ? mask.copyFrom(place, kBytes) : place.copyFrom(mask, kBytes);
  });
}

void select(const Extent &extent, const Operand &dst, const TensorRef &bits,
            const Operand &first, const Operand &second, SELMODE mode,
            int scalarIndex, Site site) {
  VectorCall call("Select", site, extent);
  if (!call.runsOn(false))
    return;
  Operand a = first, b = second;
  const DType type = dst.tensor.type;
  const Place mask = call.core.registers.compareMask.place();
  const bool bitsInRegister = bits.memory == Memory::None && bits.type == Other,
             scalarInRegister = b.kind == Operand::None;
  const bool reusesBits = mode == SELMODE::VSEL_CMPMASK_SPR;
  call.checkType(type, kReal, kNumbers);
  call.require(a.tensor.type == type &&
                   (scalarInRegister || b.tensor.type == type),
               "the sources must have the destination's type");
  call.require(bitsInRegister || isUnsigned(bits.type),
               "the mask must hold unsigned integers");
  if (bitsInRegister && !reusesBits)
    unsupported(
        "Select with the address of its mask in the compare-mask register",
        site);
  if (mode != SELMODE::VSEL_TENSOR_SCALAR_MODE)
    call.require(a.kind == Operand::Tensor && b.kind == Operand::Tensor,
                 "only VSEL_TENSOR_SCALAR_MODE takes a scalar");
  else if (!scalarInRegister)
    call.markScalar(a, b, scalarIndex);
  if (!reusesBits)
    call.needsReservedUB();

  if (!call.resolveLanes(dst.tensor.bits))
    return;
  const Lanes &lanes = call.lanes;
  const Stream to = call.output(dst), x = call.input("the first source", a),
               y = scalarInRegister
                       ? Stream{Operand::FirstElement, type, to.bits, mask}
                       : call.input("the second source", b);
  call.checkOverlap(to, x);
  call.checkOverlap(to, y);
  if (!bitsInRegister)
    call.checkPlace("the mask", bits);
  const int64_t bitCount =
      reusesBits ? std::min(lanes.end(), lanes.perRepeat) : lanes.end();
  const Place choices =
      bitsInRegister ? mask
                     : call.read("the mask", bits, run(divideUp(bitCount, 8)));

  call.issue([=](const Context &context) {
    const int width = widthOf(type);
    forEachLaneRun(context.core, lanes, to, x, y, [&](const LaneRun &run) {
      for (int64_t i = 0; i < run.count; ++i) {
        const int64_t index =
            reusesBits ? (run.first + i) % lanes.perRepeat : run.first + i;
        const Place element = run.dst + i * width;
        element.copyElement(
            (choices.data[index >> 3] >> (index & 7) & 1 ? run.a : run.b) +
                i * width,
            width);
        if (choices.poison[index >> 3] >> (index & 7) & 1)
          element.taint(width, context.inherit(choices.origin[index >> 3]));
      }
    });
  });
}

} // namespace tilewright::sim
