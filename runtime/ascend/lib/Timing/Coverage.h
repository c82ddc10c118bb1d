// Which parts of the arrays a launch has touched.

#pragma once

#include "Machine/Chip.h"

#include <bit>
#include <vector>

namespace tilewright::sim::timing {

/// A bit for each block of 32 bytes.
class Coverage {
public:
  /// Marks the blocks that the bytes from `begin` to `end` lie in, and gives
  /// the size of those that were not yet marked.
  int64_t add(uint32_t array, int64_t begin, int64_t end) {
    int64_t first = begin / kBlock, past = divideUp(end, kBlock), added = 0;
    if (array >= arrays.size())
      arrays.resize(array + 1);
    std::vector<uint64_t> &words = arrays[array];
    if (int64_t needed = divideUp(past, kBits); std::ssize(words) < needed)
      words.resize(needed);
    for (int64_t at = first; at < past;) {
      int64_t count = std::min(past - at, kBits - at % kBits);
      uint64_t bits = ~uint64_t(0) >> (kBits - count) << at % kBits;
      added += std::popcount(bits & ~words[at / kBits]);
      words[at / kBits] |= bits;
      at += count;
    }
    return added * kBlock;
  }

private:
  static constexpr int64_t kBits = 64;
  std::vector<std::vector<uint64_t>> arrays;
};

} // namespace tilewright::sim::timing
