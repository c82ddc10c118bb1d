// Sorting. A result is a list of 8-byte records: a score, and in the upper half
// its index.

#pragma once

#include "ascendc/Tensor.h"

namespace AscendC {

inline constexpr int32_t MRG_SORT_ELEMENT_LEN = 4;

struct MrgSort4Info {
  MrgSort4Info() = default;
  MrgSort4Info(const uint16_t *lengths, bool stopsEarly, sim::Field lists,
               sim::Field repeats)
      : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
        ifExhaustedSuspension(stopsEarly), validBit(lists),
        repeatTimes(repeats) {}
  sim::Field elementLengths[MRG_SORT_ELEMENT_LEN] = {};
  bool ifExhaustedSuspension = false;
  sim::Field validBit = 0, repeatTimes = 1;
};

template <typename T>
struct MrgSortSrcList {
  MrgSortSrcList() = default;
  MrgSortSrcList(const LocalTensor<T> &first, const LocalTensor<T> &second,
                 const LocalTensor<T> &third, const LocalTensor<T> &fourth)
      : src1(first), src2(second), src3(third), src4(fourth) {}
  LocalTensor<T> src1, src2, src3, src4;
};

} // namespace AscendC

namespace tilewright::sim {

void sortGroups(const TensorRef &dst, const TensorRef &scores,
                const TensorRef &indices, int64_t repeats, Site site);
void mergeSorted(const TensorRef &dst, const TensorRef *lists,
                 const AscendC::MrgSort4Info &params, Site site);

} // namespace tilewright::sim

namespace AscendC {

template <typename T>
void Sort32(const LocalTensor<T> &dst, const LocalTensor<T> &scores,
            const LocalTensor<uint32_t> &indices, int64_t repeats,
            TILEWRIGHT_SITE) {
  sim::sortGroups(dst.ref, scores.ref, indices.ref, repeats, site);
}
template <typename T>
void MrgSort(const LocalTensor<T> &dst, const MrgSortSrcList<T> &src,
             const MrgSort4Info &params, TILEWRIGHT_SITE) {
  const sim::TensorRef lists[] = {src.src1.ref, src.src2.ref, src.src3.ref,
                                  src.src4.ref};
  sim::mergeSorted(dst.ref, lists, params, site);
}
/// How many records the last merge took from each list.
void GetMrgSortResult(uint16_t &first, uint16_t &second, uint16_t &third,
                      uint16_t &fourth);

} // namespace AscendC
