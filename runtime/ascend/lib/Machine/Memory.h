// Bytes and their poison. Beside each byte of data lie one whose set bits mark
// the bits that hold no defined value, and one that says why.

#pragma once

#include "Checker/Footprint.h"
#include "Machine/Chip.h"
#include "tilewright/sim/Launch.h"

#include <cstring>
#include <memory>

namespace tilewright::sim {

/// An index into the launch's table of poison sources.
using Origin = uint8_t;
inline constexpr Origin kNeverWritten = 0;
inline constexpr uint8_t kPoisoned = 0xff;
/// What memory never written holds: a NaN in f16, bf16 and f32.
inline constexpr uint16_t kGarbage = 0x7fdb;

bool isZero(const uint8_t *bytes, int64_t count);

/// A pointer into a memory. An ordinary array has data alone.
struct Place {
  uint8_t *data = nullptr;
  uint8_t *poison = nullptr;
  Origin *origin = nullptr;

  Place operator+(int64_t offset) const {
    return poison ? Place{data + offset, poison + offset, origin + offset}
                  : Place{data + offset};
  }
  bool isClean(int64_t bytes) const { return !poison || isZero(poison, bytes); }
  void clean(int64_t bytes) const {
    if (poison)
      std::memset(poison, 0, bytes);
  }
  /// Marks the bytes as poison, and leaves their data.
  void taint(int64_t bytes, Origin why) const {
    std::memset(poison, kPoisoned, bytes);
    std::memset(origin, why, bytes);
  }
  /// Fills the bytes with garbage, as poison.
  void clobber(int64_t bytes, Origin why) const;
  /// Repeats the low `width` bytes of `word`.
  void fill(int64_t bytes, uint64_t word, int width) const;
  /// The origin of the first poison in these bytes, if there is any.
  std::optional<Origin> firstPoison(int64_t bytes) const;
  void copyFrom(Place source, int64_t bytes) const;
  /// `copyFrom` for a few bytes, between places that both have poison.
  template <int Bytes>
  void copyFew(Place source) const {
    std::memmove(data, source.data, Bytes);
    std::memmove(poison, source.poison, Bytes);
    std::memmove(origin, source.origin, Bytes);
  }
  void copyElement(Place source, int width) const {
    width == 4   ? copyFew<4>(source)
    : width == 2 ? copyFew<2>(source)
    : width == 1 ? copyFew<1>(source)
                 : copyFew<8>(source);
  }

  template <typename T>
  T load(int64_t index = 0) const {
    T value;
    std::memcpy(&value, data + index * sizeof(T), sizeof(T));
    return value;
  }
};

/// Zeroed pages that cost nothing until they are touched.
class Pages {
public:
  Pages() = default;
  explicit Pages(size_t bytes);
  uint8_t *get() const { return pages.get(); }

private:
  struct Unmap {
    size_t bytes;
    void operator()(uint8_t *start) const;
  };
  std::unique_ptr<uint8_t, Unmap> pages;
};

/// An on-chip memory. It is poisoned only as far as a block reaches into it.
class LocalMemory {
public:
  void allocate(int64_t bytes);
  void reset() { poisoned = 0; }
  /// Its start, with everything up to `end` ready for use.
  Place reach(int64_t end) {
    if (end > poisoned)
      poisonUpTo(end);
    return start;
  }

private:
  void poisonUpTo(int64_t end);

  Pages pages;
  Place start;
  int64_t poisoned = 0;
};

/// A buffer with poison, for an instruction's intermediate results.
class Scratch {
public:
  Place get(int64_t bytes);
  float *floats(int64_t count) {
    return reinterpret_cast<float *>(get(4 * count).data);
  }

private:
  std::vector<uint8_t> planes;
};

/// The arrays of a launch. Arrays that overlap form one region.
class GlobalMemory {
public:
  struct Region {
    int64_t begin, end;
    /// Only a workspace has poison.
    Place start;
    Pages planes = {};
    bool writable = false, isWorkspace = true;
  };
  struct Entry {
    const Array *array;
    int64_t begin, end;
    int region;
  };

  GlobalMemory(const std::vector<Array> &arrays, bool tracksPoison);

  /// The array that an access at `address` through `pointer` is meant for.
  const Entry *find(int64_t pointer, int64_t address) const;
  /// Such as "bytes 64 to 127 of `x`".
  std::string describe(Range bytes) const;

  std::vector<Region> regions;

private:
  std::vector<Entry> entries;
};

} // namespace tilewright::sim
