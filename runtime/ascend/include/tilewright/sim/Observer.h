// The record of one API call. The checker, the executor and any observer of a
// launch all work from it.

#pragma once

#include "ascendc/System.h"
#include "tilewright/sim/Prices.h"

#include <memory>
#include <span>

namespace tilewright::sim {

/// Runs of `bytes` bytes at `offset + i * stride[0] + j * stride[1]`, for `i`
/// below `count[0]` and `j` below `count[1]`. No stride is negative.
struct Footprint {
  int64_t offset = 0;
  int64_t bytes = 0;
  int64_t count[2] = {1, 1};
  int64_t stride[2] = {0, 0};

  /// This footprint `times` times, `step` bytes apart. Runs that touch are
  /// joined, and so are the innermost if there would be three dimensions.
  Footprint repeated(int64_t times, int64_t step) const;
  bool empty() const { return bytes <= 0; }
  int64_t runs() const { return count[0] * count[1]; }
  int64_t end() const {
    return offset + (count[0] - 1) * stride[0] + (count[1] - 1) * stride[1] +
           bytes;
  }
  bool operator==(const Footprint &) const = default;

  /// Calls `visit` with the offset of each run.
  template <typename Visit>
  void forEachRun(Visit visit) const {
    for (int64_t j = 0; j < count[1]; ++j)
      for (int64_t i = 0; i < count[0]; ++i)
        visit(offset + i * stride[0] + j * stride[1]);
  }
};

enum class AccessMode : uint8_t {
  Read,
  Write,
  Atomic,
  /// The scalar cache writes a whole line back.
  WriteBack,
};

struct Access {
  /// In global memory, offsets are host addresses.
  Footprint footprint;
  Memory memory;
  AccessMode mode;
  bool bypassesL2;
  /// Who owns the bytes: a core of the block, or a region of global memory.
  int owner;
};

struct Instruction {
  /// The call in the kernel, which may be built on the one that is priced.
  const char *api = "";
  Site site;
  /// The pipe that it occupies. PIPE_ALL for a barrier over all of them.
  pipe_t pipe = PIPE_S;
  Priced price;
  /// The element types of its result and of its first source.
  DType type = DType::Other;
  DType sourceType = DType::Other;
  int64_t amounts[3] = {};
  /// Later work on its pipe needs no barrier to see its result.
  bool orderedInPipe = false;
  /// An Mmad or Fixpipe that synchronises by unit flags.
  bool unitFlag = false;
  bool hf32 = false;
  /// It reads or keeps some of the bytes that it is recorded as writing, or
  /// uses them as a temporary.
  bool updatesInPlace = false;
  std::span<const Access> accesses = {};
};

/// Sees the instructions of one core, in program order, on one thread at a
/// time.
class CoreObserver {
public:
  virtual ~CoreObserver() = default;
  virtual void issue(const Instruction &instruction) = 0;
};

class Observer {
public:
  virtual ~Observer() = default;
  /// Called from any thread as a core starts. The result, which may be null, is
  /// destroyed when the core ends.
  virtual std::unique_ptr<CoreObserver> watch(const CoreId &core) = 0;
};

} // namespace tilewright::sim
