// The reduction instructions, under their current and their former names.

#pragma once

#include "ascendc/Vector.h"

namespace AscendC {
enum class ReduceType : uint8_t { SUM, MAX, MIN };
enum class ReduceOrder : uint8_t {
  ORDER_VALUE_INDEX,
  ORDER_INDEX_VALUE,
  ORDER_ONLY_VALUE,
  ORDER_ONLY_INDEX
};
} // namespace AscendC

namespace tilewright::sim {

/// The lanes that give one result.
enum class ReduceGroup : uint8_t { Pair, Block, Repeat };

void reduceGroups(const char *api, ReduceGroup group, AscendC::ReduceType type,
                  const Extent &extent, const TensorRef &dst, Field dstStride,
                  const Operand &src, AscendC::ReduceOrder order, Site site);
void reduceAll(AscendC::ReduceType type, const Extent &extent,
               const TensorRef &dst, const Operand &src,
               const TensorRef &scratch, bool withIndex, Site site);
/// The registers in which the last reduction of that type left its result.
uint64_t reducedValue(bool isSum);
uint64_t reducedIndex();

} // namespace tilewright::sim

namespace AscendC {

#define TILEWRIGHT_REDUCE(Name, Group)                                         \
  template <ReduceType Type, typename T, typename U = T, bool SetsMask = true> \
  void Name(const LocalTensor<T> &dst, const LocalTensor<U> &src,              \
            sim::Mask mask, int64_t repeats, sim::Field dstStride,             \
            sim::Field blockStride, sim::Field repeatStride,                   \
            ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX,                \
            TILEWRIGHT_SITE) {                                                 \
    sim::reduceGroups(#Name, sim::ReduceGroup::Group, Type,                    \
                      {mask, repeats, SetsMask}, dst.ref, dstStride,           \
                      {src.ref, blockStride, repeatStride}, order, site);      \
  }
TILEWRIGHT_REDUCE(ReduceRepeat, Repeat)
TILEWRIGHT_REDUCE(ReduceDataBlock, Block)
TILEWRIGHT_REDUCE(ReducePairElem, Pair)
#undef TILEWRIGHT_REDUCE

// The rest of the arguments are the mask and the repeats, in that call's order.
#define TILEWRIGHT_REDUCE(Name, Group, Type, ...)                              \
  template <typename T, bool SetsMask = true, typename U>                      \
  void Name(                                                                   \
      const LocalTensor<U> &dst, const LocalTensor<T> &src, __VA_ARGS__,       \
      sim::Field dstStride, sim::Field blockStride, sim::Field repeatStride,   \
      ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, TILEWRIGHT_SITE) {   \
    sim::reduceGroups(#Name, sim::ReduceGroup::Group, ReduceType::Type,        \
                      {mask, repeats, SetsMask}, dst.ref, dstStride,           \
                      {src.ref, blockStride, repeatStride}, order, site);      \
  }
TILEWRIGHT_REDUCE(WholeReduceSum, Repeat, SUM, sim::Mask mask, int64_t repeats)
TILEWRIGHT_REDUCE(WholeReduceMax, Repeat, MAX, sim::Mask mask, int64_t repeats)
TILEWRIGHT_REDUCE(WholeReduceMin, Repeat, MIN, sim::Mask mask, int64_t repeats)
TILEWRIGHT_REDUCE(BlockReduceSum, Block, SUM, int64_t repeats, sim::Mask mask)
TILEWRIGHT_REDUCE(BlockReduceMax, Block, MAX, int64_t repeats, sim::Mask mask)
TILEWRIGHT_REDUCE(BlockReduceMin, Block, MIN, int64_t repeats, sim::Mask mask)
TILEWRIGHT_REDUCE(PairReduceSum, Pair, SUM, int64_t repeats, sim::Mask mask)
#undef TILEWRIGHT_REDUCE

template <typename T, bool SetsMask = true>
void RepeatReduceSum(const LocalTensor<T> &dst, const LocalTensor<T> &src,
                     int64_t repeats, int64_t count, sim::Field,
                     sim::Field blockStride, sim::Field dstStride,
                     sim::Field repeatStride, TILEWRIGHT_SITE) {
  WholeReduceSum<T, SetsMask>(dst, src, count, repeats, dstStride, blockStride,
                              repeatStride, ReduceOrder::ORDER_ONLY_VALUE,
                              site);
}

#define TILEWRIGHT_REDUCE(Name, Type)                                          \
  template <typename T, bool = true>                                           \
  void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src,              \
            const LocalTensor<T> &scratch, int64_t count,                      \
            bool withIndex = false, TILEWRIGHT_SITE) {                         \
    sim::reduceAll(ReduceType::Type, count, dst.ref, src.ref, scratch.ref,     \
                   withIndex, site);                                           \
  }                                                                            \
  template <typename T>                                                        \
  void Name(const LocalTensor<T> &dst, const LocalTensor<T> &src,              \
            const LocalTensor<T> &scratch, sim::Mask mask, int64_t repeats,    \
            sim::Field repeatStride, bool withIndex = false,                   \
            TILEWRIGHT_SITE) {                                                 \
    sim::reduceAll(ReduceType::Type, {mask, repeats}, dst.ref,                 \
                   {src.ref, 1, repeatStride}, scratch.ref, withIndex, site);  \
  }
TILEWRIGHT_REDUCE(ReduceSum, SUM)
TILEWRIGHT_REDUCE(ReduceMax, MAX)
TILEWRIGHT_REDUCE(ReduceMin, MIN)
#undef TILEWRIGHT_REDUCE

template <typename T>
T GetReduceRepeatSumSpr() {
  return sim::fromWord<T>(sim::reducedValue(true));
}
template <typename T>
T GetAccVal() {
  return GetReduceRepeatSumSpr<T>();
}
template <typename T>
void GetReduceRepeatMaxMinSpr(T &value, T &index) {
  value = sim::fromWord<T>(sim::reducedValue(false));
  index = sim::fromWord<T>(sim::reducedIndex());
}
template <typename T>
void GetReduceMaxMinCount(T &value, T &index) {
  GetReduceRepeatMaxMinSpr(value, index);
}

} // namespace AscendC
