// The reduction instructions. A sum is a binary tree within a repeat, rounded
// to the element type at each level.

#include "Api/Lanes.h"

namespace tilewright::sim {

namespace {

using namespace types;
using AscendC::ReduceOrder;
using AscendC::ReduceType;

/// The outcome of reducing some lanes. `T` is float or int64_t.
template <typename T>
struct Partial : Inputs {
  T value;
  int64_t index = 0;
  bool hasLanes = false;
};

template <typename T>
class Reducer {
public:
  Reducer(const Context &context, ReduceType kind, const Lanes &lanes,
          const Stream &src)
      : context(context), kind(kind), lanes(lanes), src(src) {}

  void loadRepeat(int64_t index) {
    repeat = index;
    std::fill_n(values, lanes.perRepeat, identity());
    std::fill_n(active, lanes.perRepeat, false);
    isClean = true;
    const int64_t piece =
        src.blockStride == kBlock ? lanes.perRepeat : 8 * kBlock / src.bits;
    lanes.forEachRun(repeat, [&](int64_t first, int64_t count) {
      std::fill_n(active + first, count, true);
      for (int64_t lane = first, size; lane < first + count; lane += size) {
        size = std::min(first + count - lane, piece - lane % piece);
        const Place place = src.at(repeat, lane);
        isClean &= place.isClean(size * src.bits / 8);
        loadValues(values + lane, place.data, src.type, size);
      }
    });
  }

  /// Over `count` lanes of the loaded repeat; a power of two.
  Partial<T> reduce(int64_t first, int64_t count) {
    T *part = values + first;
    const int64_t firstActive =
        std::find(active + first, active + first + count, true) -
        (active + first);
    Partial<T> result = {{}, part[0], 0, firstActive < count};
    for (int64_t lane = first;
         !isClean && !result.poison && lane < first + count; ++lane)
      if (active[lane])
        result.poison = src.at(repeat, lane).firstPoison(src.bits / 8);
    for (int64_t i = 0; context.checksNans() && i < count; ++i)
      result.hasNan |= std::isnan(part[i]);
    if (kind == ReduceType::SUM) {
      for (; count > 1; round(part, count)) {
        count /= 2;
        for (int64_t i = 0; i < count; ++i)
          part[i] = add(part[2 * i], part[2 * i + 1]);
      }
      result.value = part[0];
      return result;
    }
    result.index = result.hasLanes ? firstActive : 0;
    result.value = part[result.index];
    for (int64_t i = result.index + 1; i < count; ++i)
      if (beats(part[i], result.value))
        std::tie(result.value, result.index) = std::pair(part[i], i);
    return result;
  }

  void merge(Partial<T> &total, const Partial<T> &next) const {
    total.hasNan |= next.hasNan;
    total.poison = total.poison ? total.poison : next.poison;
    if (kind == ReduceType::SUM) {
      total.value = add(total.value, next.value);
      round(&total.value, 1);
    } else if (beats(next.value, total.value)) {
      total.value = next.value;
      total.index = next.index;
    }
  }

  void storeValue(Place place, DType type, const Partial<T> &result) const {
    context.store(place, type, &result.value, 1, result);
  }

  void storeIndex(Place place, int width, const Partial<T> &result) const {
    std::memcpy(place.data, &result.index, width);
    context.mark(place, width, result.poison);
  }

  /// Leaves the result over all repeats where the scalar unit can read it.
  void keepInRegisters(DType type, const Partial<T> &total) const {
    Registers &registers = context.core.registers;
    if (kind == ReduceType::SUM)
      return storeValue(registers.reducedSum.place(), type, total);
    storeValue(registers.reducedExtreme.place(), type, total);
    registers.reducedIndex = total.index;
  }

private:
  static constexpr bool kIsFloat = std::is_same_v<T, float>;

  static T add(T a, T b) {
    return static_cast<T>(Wrapping<T>(a) + Wrapping<T>(b));
  }
  T identity() const {
    if (kind == ReduceType::SUM || (src.type == U64))
      return kind == ReduceType::MIN ? -1 : 0;
    const T largest = kIsFloat ? std::numeric_limits<T>::infinity()
                               : std::numeric_limits<T>::max();
    return kind == ReduceType::MIN ? largest : -largest - !kIsFloat;
  }
  /// The first of equal values wins, and so does the first NaN.
  bool beats(T challenger, T holder) const {
    if constexpr (!kIsFloat) {
      const T flip = src.type == U64 ? INT64_MIN : 0;
      challenger ^= flip;
      holder ^= flip;
    } else if (std::isnan(challenger)) {
      return !std::isnan(holder);
    }
    return kind == ReduceType::MAX ? challenger > holder : challenger < holder;
  }
  void round(T *sums, int64_t count) const {
    if constexpr (kIsFloat) {
      uint8_t halves[kRepeat];
      if (src.type != F16)
        return;
      storeValues(halves, sums, F16, count);
      if (context.saturates)
        saturateFloats(halves, F16, count);
      loadValues(sums, halves, F16, count);
    }
  }

  const Context &context;
  ReduceType kind;
  const Lanes &lanes;
  const Stream &src;
  int64_t repeat = 0;
  bool isClean = true;
  T values[kRepeat];
  bool active[kRepeat];
};

template <typename Body>
void withReducer(const Context &context, ReduceType kind, const Lanes &lanes,
                 const Stream &src, Body body) {
  if (isFloat(src.type))
    body(Reducer<float>(context, kind, lanes, src));
  else
    body(Reducer<int64_t>(context, kind, lanes, src));
}

constexpr StrideLimits kStrides = {65535, 65535};

} // namespace

void reduceGroups(const char *api, ReduceGroup group, ReduceType kind,
                  const Extent &extent, const TensorRef &dst, Field dstStride,
                  const Operand &src, ReduceOrder order, Site site) {
  static constexpr Priced kCalls[] = {"ReducePairElem", "ReduceDataBlock",
                                      "ReduceRepeat"};
  VectorCall call(kCalls[static_cast<int>(group)], site, extent, api);
  if (!call.runsOn(false))
    return;
  const DType type = src.tensor.type;
  const bool perRepeat = group == ReduceGroup::Repeat;
  call.checkType(type, kReal, perRepeat ? kReal | kInt16 | kInt32 : kReal);
  const bool widens = kind == ReduceType::SUM && kInt16.has(type);
  call.require(dst.type == (widens ? (type == I16 ? I32 : U32) : type),
               "the destination has the wrong element type");
  call.require(group != ReduceGroup::Pair || kind == ReduceType::SUM,
               "pairs can only be summed");
  call.checkField("dstRepStride", dstStride, 0, 65535);
  if (!call.resolveLanes(src.tensor.bits))
    return;
  const Lanes &lanes = call.lanes;

  if (!perRepeat || kind == ReduceType::SUM)
    order = ReduceOrder::ORDER_ONLY_VALUE;
  const int width = widthOf(dst.type);
  const int64_t resultBytes = order == ReduceOrder::ORDER_ONLY_VALUE ? width
                              : order == ReduceOrder::ORDER_ONLY_INDEX
                                  ? 4
                                  : 2 * width;
  const int64_t groupLanes = perRepeat                    ? lanes.perRepeat
                             : group == ReduceGroup::Pair ? 2
                                                          : kBlock / width;
  const int64_t groups = lanes.perRepeat / groupLanes,
                unit = groups * resultBytes;
  // The 910B leaves the result of a group with no active lane as it was.
  const bool writesEmpty = call.chip.has(Feature::RegisterVectors) &&
                           lanes.leading == lanes.leadingInLast;
  auto groupsIn = [&](int64_t lanesUsed) {
    return writesEmpty ? groups : divideUp(lanesUsed, groupLanes);
  };
  const int64_t inLast = lanes.endInLast();
  const int64_t whole = lanes.repeats - (lanes.leading != lanes.leadingInLast);
  call.checkPlace("the destination", dst, Memory::UB, std::min(unit, kBlock));
  Place to = call.write(
      dst, run(groupsIn(whole < lanes.repeats ? lanes.leading : inLast) *
               resultBytes)
               .repeated(whole, dstStride * unit));
  if (whole < lanes.repeats)
    to = call.write(
        dst, run(groupsIn(inLast) * resultBytes, whole * dstStride * unit));
  const Stream from = call.input("the source", src, kStrides);

  call.issue([=, resultType = dst.type](const Context &context) {
    withReducer(context, kind, lanes, from, [&](auto reducer) {
      decltype(reducer.reduce(0, 1)) total{};
      for (int64_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        reducer.loadRepeat(repeat);
        for (int64_t i = 0; i < groups; ++i) {
          auto result = reducer.reduce(i * groupLanes, groupLanes);
          const Place place =
              to + (repeat * dstStride * unit + i * resultBytes);
          if (!result.hasLanes && !writesEmpty)
            continue;
          if (order != ReduceOrder::ORDER_ONLY_INDEX)
            reducer.storeValue(
                place + (order == ReduceOrder::ORDER_INDEX_VALUE ? width : 0),
                resultType, result);
          if (order != ReduceOrder::ORDER_ONLY_VALUE)
            reducer.storeIndex(
                place + (order == ReduceOrder::ORDER_VALUE_INDEX ? width : 0),
                order == ReduceOrder::ORDER_ONLY_INDEX ? 4 : width, result);
          result.index += repeat * lanes.perRepeat;
          if (perRepeat && repeat > 0)
            reducer.merge(total, result);
          else
            total = result;
        }
      }
      if (perRepeat)
        reducer.keepInRegisters(resultType, total);
    });
  });
}

void reduceAll(ReduceType kind, const Extent &extent, const TensorRef &dst,
               const Operand &src, const TensorRef &scratch, bool withIndex,
               Site site) {
  static constexpr Priced kCalls[] = {"ReduceSum", "ReduceMax", "ReduceMin"};
  VectorCall call(kCalls[static_cast<int>(kind)], site, extent);
  if (!call.runsOn(false))
    return;
  const DType type = dst.type;
  const bool sums = kind == ReduceType::SUM;
  call.checkType(type, kReal,
                 kReal | kInt32 | kInt64 | (sums ? kNone : kInt16));
  if (!call.resolveLanes(dst.bits, INT32_MAX))
    return;
  const Lanes &lanes = call.lanes;

  const int width = widthOf(type);
  const bool inSequence = sums && extent.kind == Extent::Count &&
                          !call.chip.has(Feature::RegisterVectors);
  const int64_t partials = std::max<int64_t>(
      1, extent.kind == Extent::Count ? lanes.end() / lanes.perRepeat
                                      : lanes.repeats);
  const int64_t scratchBytes =
      inSequence ? 0 : roundUp(partials * width * (sums ? 1 : 2), kBlock);
  call.checkPlace("the destination", dst, Memory::UB, width);
  call.checkPlace("the temporary", scratch);
  const Place to = call.write(dst, run(withIndex && !sums ? 2 * width : width));
  const Place spare = call.write("the temporary", scratch, run(scratchBytes));
  call.record.updatesInPlace = true;
  const Stream from = call.input("the source", src, kStrides);

  call.issue([=](const Context &context) {
    withReducer(context, kind, lanes, from, [&](auto reducer) {
      std::vector<decltype(reducer.reduce(0, 1))> results;
      for (int64_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        reducer.loadRepeat(repeat);
        results.push_back(reducer.reduce(0, lanes.perRepeat));
        results.back().index += repeat * lanes.perRepeat;
      }
      for (int64_t i = 1; inSequence && i < lanes.repeats; ++i)
        reducer.merge(results[0], results[i]);
      for (int64_t step = 1; !inSequence && step < lanes.repeats; step *= 2)
        for (int64_t i = 0; i + step < lanes.repeats; i += 2 * step)
          reducer.merge(results[i], results[i + step]);
      context.clobber(spare, scratchBytes, PoisonKind::Scratch);
      reducer.storeValue(to, type, results[0]);
      if (withIndex && !sums)
        reducer.storeIndex(to + width, width, results[0]);
      reducer.keepInRegisters(type, results[0]);
    });
  });
}

uint64_t reducedValue(bool isSum) {
  Core &core = Core::current();
  core.finishQueued(PIPE_V);
  const Place place =
      (isSum ? core.registers.reducedSum : core.registers.reducedExtreme)
          .place();
  if (place.poison[0])
    core.registers.scalarOrigin = place.origin[0];
  return place.load<uint64_t>();
}

uint64_t reducedIndex() { return Core::current().registers.reducedIndex; }

} // namespace tilewright::sim
