// Sort32 and MrgSort. Scores descend, and equal ones keep their order.

#include "Api/Operation.h"

namespace tilewright::sim {

constexpr int64_t kRecord = 8, kGroup = 32;

/// The page of TopK, which is built on these two, puts NaN before infinity.
static double scoreAt(Place place, DType type) {
  float score;
  loadValues(&score, place.data, type, 1);
  return std::isnan(score) ? INFINITY : std::min<double>(score, 0x1p128);
}

static bool startSort(Operation &call, const TensorRef &dst, int64_t repeats) {
  if (!call.runsOn(false))
    return false;
  call.checkType(dst.type, types::kReal, types::kReal);
  call.checkPlace("the destination", dst);
  call.checkField("repeatTimes", repeats,
                  call.chip.has(Feature::RegisterVectors), 255);
  return repeats > 0;
}

void sortGroups(const TensorRef &dst, const TensorRef &scores,
                const TensorRef &indices, int64_t repeats, Site site) {
  Operation call("Sort32", site, PIPE_V);
  if (!startSort(call, dst, repeats))
    return;
  const int width = widthOf(dst.type);
  call.checkPlace("the scores", scores);
  call.checkPlace("the indices", indices);
  call.setAmounts(repeats, repeats * kGroup);
  const Place to = call.write(dst, run(repeats * kGroup * kRecord));
  const Place keys =
      call.read("the scores", scores, run(repeats * kGroup * width));
  const Place values =
      call.read("the indices", indices, run(repeats * kGroup * 4));
  call.forbidOverlap("its operands");
  call.issue([=, type = dst.type](const Context &context) {
    to.fill(repeats * kGroup * kRecord, 0, 1);
    for (int64_t first = 0; first < repeats * kGroup; first += kGroup) {
      std::array<std::pair<double, int64_t>, kGroup> order;
      for (int64_t i = 0; i < kGroup; ++i)
        order[i] = {-scoreAt(keys + (first + i) * width, type), first + i};
      std::sort(order.begin(), order.end());
      for (int64_t i = 0; i < kGroup; ++i) {
        (to + (first + i) * kRecord)
            .copyElement(keys + order[i].second * width, width);
        (to + ((first + i) * kRecord + 4))
            .copyFew<4>(values + order[i].second * 4);
      }
      if (const std::optional<Origin> origin =
              (keys + first * width).firstPoison(kGroup * width))
        (to + first * kRecord)
            .taint(kGroup * kRecord, context.inherit(*origin));
    }
  });
}

void mergeSorted(const TensorRef &dst, const TensorRef *lists,
                 const AscendC::MrgSort4Info &p, Site site) {
  Operation call("MrgSort", site, PIPE_V);
  if (!startSort(call, dst, p.repeatTimes))
    return;
  call.require(p.validBit == 3 || p.validBit == 7 || p.validBit == 15,
               "validBit must be 3, 7 or 15");
  const int count = std::popcount(static_cast<unsigned>(p.validBit));
  const int64_t repeats =
      count == 4 && !p.ifExhaustedSuspension ? p.repeatTimes : 1;
  int64_t total = 0;
  for (int i = 0; i < count; ++i) {
    call.checkField("a list's length", p.elementLengths[i], 0, 4095);
    total += p.elementLengths[i];
  }
  const Place to = call.write(dst, run(repeats * total * kRecord));
  std::array<Place, 4> from;
  for (int i = 0; i < count; ++i) {
    call.checkPlace("a list", lists[i], Memory::UB, kRecord);
    from[i] = call.read(
        "a list", lists[i],
        run(p.elementLengths[i] * kRecord).repeated(repeats, total * kRecord));
  }
  call.forbidOverlap("the lists and the destination");
  call.setAmounts(divideUp(repeats * total * kRecord, kRepeat),
                  repeats * total);
  call.issue([=, type = dst.type](const Context &context) {
    std::array<int64_t, 4> &taken = context.core.registers.mergedCounts;
    for (int64_t base = 0; base < repeats * total; base += total) {
      taken = {};
      std::optional<Origin> poison;
      auto head = [&](int list) {
        return from[list] + (base + taken[list]) * kRecord;
      };
      for (int64_t done = 0; done < total; ++done) {
        int best = -1;
        for (int i = 0; i < count; ++i) {
          if (taken[i] == p.elementLengths[i])
            continue;
          poison = poison ? poison : head(i).firstPoison(widthOf(type));
          if (best < 0 || scoreAt(head(i), type) > scoreAt(head(best), type))
            best = i;
        }
        const Place record = to + (base + done) * kRecord;
        record.copyFew<kRecord>(head(best));
        if (poison)
          record.taint(kRecord, context.inherit(*poison));
        if (++taken[best] == p.elementLengths[best] && p.ifExhaustedSuspension)
          break;
      }
    }
  });
}

} // namespace tilewright::sim

void AscendC::GetMrgSortResult(uint16_t &first, uint16_t &second,
                               uint16_t &third, uint16_t &fourth) {
  sim::Core &core = sim::Core::current();
  core.finishQueued(PIPE_V);
  std::tie(first, second, third, fourth) =
      std::tuple_cat(core.registers.mergedCounts);
}
