// Places runs of bytes with known lifetimes in one memory.

#pragma once

#include "Ascend/Schedule/Buffers.h"

namespace tilewright::ascendc {

struct PackItem {
  Interval lifetime;
  int64_t bytes;
  /// The address must be `offset` modulo `alignment`.
  int64_t alignment;
  int64_t offset = 0;
};

struct Peak {
  int64_t bytes = 0;
  int position = 0;
};

/// The most bytes that are live together, which no packing can beat.
Peak findPeak(llvm::ArrayRef<PackItem> items);

struct Packing {
  /// One for each item; none if the peak alone exceeds the capacity.
  llvm::SmallVector<int64_t> addresses;
  /// The end of the highest item, or else the peak.
  int64_t bytes = 0;
};

/// The first packing found within `capacity`, or else the lowest one.
Packing pack(llvm::ArrayRef<PackItem> items, int64_t capacity);

} // namespace tilewright::ascendc
