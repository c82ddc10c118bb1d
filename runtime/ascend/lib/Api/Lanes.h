// How a vector instruction walks its operands. A repeat covers 8 blocks of the
// widest operand, and block j of repeat i lies i repeat strides and j block
// strides from an operand's start.

#pragma once

#include "Api/Operation.h"

namespace tilewright::sim {

/// The active lanes. They are numbered through all repeats, active or not.
struct Lanes {
  int64_t perRepeat = 0, repeats = 0;
  /// The active lanes of all repeats but the last, if they are the leading
  /// ones.
  int64_t leading = 0;
  int64_t leadingInLast = 0;
  /// Applies if `leading` is 0.
  uint64_t bits[2] = {};

  /// One past the last active lane: of the last repeat, and of them all.
  int64_t endInLast() const {
    if (leading > 0)
      return leadingInLast;
    return bits[1] ? 64 + std::bit_width(bits[1]) : std::bit_width(bits[0]);
  }
  int64_t end() const {
    return repeats == 0 ? 0 : (repeats - 1) * perRepeat + endInLast();
  }
  bool isActive(int64_t repeat, int64_t lane) const {
    if (leading > 0)
      return lane < (repeat + 1 == repeats ? leadingInLast : leading);
    return bits[lane / 64] >> lane % 64 & 1;
  }
  /// Calls `visit` with the first lane and the length of each active run.
  template <typename Visit>
  void forEachRun(int64_t repeat, Visit visit) const {
    if (leading > 0)
      return visit(0, repeat + 1 == repeats ? leadingInLast : leading);
    for (int64_t first = 0, end; first < perRepeat; first = end + 1) {
      for (end = first; end < perRepeat && isActive(repeat, end);)
        ++end;
      if (end > first)
        visit(first, end - first);
    }
  }
};

/// An operand that has been checked, and whose access has been recorded.
struct Stream {
  Operand::Kind kind = Operand::None;
  DType type = DType::Other;
  int bits = 8;
  Place start = {};
  /// In bytes.
  int64_t blockStride = kBlock, repeatStride = kRepeat;
  uint64_t scalar = 0;
  std::optional<Origin> scalarOrigin = {};

  /// Whether all its lanes lie end to end.
  bool isDense(const Lanes &lanes) const {
    return kind != Operand::Tensor ||
           (blockStride == kBlock &&
            repeatStride * 8 == lanes.perRepeat * bits);
  }
  Place at(int64_t repeat, int64_t lane) const {
    const int64_t byte = lane * bits / 8;
    return start + (repeat * repeatStride + byte / kBlock * blockStride +
                    byte % kBlock);
  }
};

struct StrideLimits {
  int64_t block = 255, repeat = 255;
};

/// A call that works on lanes.
class VectorCall : public Operation {
public:
  VectorCall(Priced price, Site site, const Extent &extent,
             const char *api = nullptr)
      : Operation(price, site, PIPE_V, api), extent(extent) {}

  /// Checks the extent for elements of `bits` bits, and sets `lanes` and the
  /// record's amounts. False if no lane is active.
  bool resolveLanes(int bits, int64_t mostRepeats = 255);
  Stream input(const char *name, const Operand &src, StrideLimits limits = {}) {
    return open(name, src, AccessMode::Read, limits);
  }
  Stream output(const Operand &dst, StrideLimits limits = {}) {
    return open("the destination", dst, AccessMode::Write, limits);
  }
  /// Of the two operands of a tensor-scalar call, marks the scalar.
  void markScalar(Operand &a, Operand &b, int scalarIndex);
  /// Faults unless each block of `src` is either read where it is written, or
  /// before it is written.
  void checkOverlap(const Stream &dst, const Stream &src);

  Extent extent;
  Lanes lanes;

private:
  void resolveMask(int64_t mostRepeats);
  Stream open(const char *name, const Operand &operand, AccessMode mode,
              StrideLimits limits);
};

/// The most lanes that a kernel is given at once.
inline constexpr int64_t kLaneChunk = 1024;

struct LaneRun {
  Place dst, a, b;
  int64_t first, count;
};

/// Calls `kernel` on runs of active lanes, with scalars repeated into tensors.
void forEachLaneRun(Core &core, const Lanes &lanes, const Stream &dst,
                    const Stream &a, const Stream &b,
                    const std::function<void(const LaneRun &)> &kernel);

struct PoisonInput {
  Place place;
  int bits;
};

/// Poisons each result that has a poisoned input, and cleans the others.
void spreadPoison(const Context &context, PoisonInput results,
                  std::initializer_list<PoisonInput> inputs, int64_t count);

} // namespace tilewright::sim
