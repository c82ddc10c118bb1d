// The timing model: how long a launch would take on the chip, and why. Every
// figure here is modelled, and all times are in cycles.

#pragma once

#include "tilewright/sim/Launch.h"
#include "tilewright/sim/Observer.h"

namespace tilewright::sim {

inline constexpr int kTimedPipes = PIPE_ALL;

struct TimingConstants {
#define CONSTANT(name, ...) double name;
#include "tilewright/sim/TimingConstants.def"

  /// The frozen values for `__NPU_ARCH__` 2201 or 3510, with the cores, clock
  /// and L2 of `part`, as in `LaunchOptions`.
  TILEWRIGHT_SIM_API static TimingConstants of(int arch,
                                               std::string_view part = {});
};

/// A row of TimingConstants.def.
struct ConstantInfo {
  double TimingConstants::*member;
  const char *name, *origin, *meaning, *source;
};
TILEWRIGHT_SIM_API std::span<const ConstantInfo> timingConstantInfo();

/// Such as "MTE2".
TILEWRIGHT_SIM_API const char *timedPipeName(int pipe);

/// A call in the kernel's text.
struct CallSite {
  std::string api, file;
  int line = 0;
};

struct CoreTiming {
  bool isCube = false;
  /// Its place among the chip's cores of its kind.
  int index = 0;
  /// How long each pipe had work under way, waiting for memory included.
  std::array<double, kTimedPipes> busy{};
  /// How long that work would take with nothing to wait for.
  std::array<double, kTimedPipes> work{};
};

/// The bytes of an on-chip memory between the first and last that a call uses.
struct LocalRange {
  Memory memory;
  bool isWrite;
  uint32_t begin, end;
};

/// One call on its pipe.
struct Span {
  double start, end;
  /// Indices into `Timing::sites` and `Timing::cores`.
  uint32_t site;
  uint16_t core;
  uint8_t pipe;
  /// Given for the first block only.
  std::vector<LocalRange> ranges;
};

/// The time that one call's pipe stood idle before it, summed over all cores.
struct Stall {
  /// The cause when a cross-core flag was awaited.
  static constexpr uint8_t kOtherCore = PIPE_ALL;

  uint32_t site;
  uint8_t pipe;
  /// The pipe that was waited for.
  uint8_t cause;
  bool onCube;
  double cycles;
};

/// What one call in the kernel's text did on one core.
struct SiteCost {
  /// Indices into `Timing::sites` and `Timing::cores`.
  uint32_t site;
  uint16_t core;
  uint8_t pipe;
  /// As `CoreTiming::busy`.
  double cycles = 0;
  int64_t calls = 0;
  /// Of a transfer: the calls whose on-chip buffer was that of the one before.
  int64_t inSameBuffer = 0;
  /// Its bytes in global memory and their runs. A byte is `repeated` if it lies
  /// in one of the kernel's arrays, and any call has read it before.
  int64_t bytes = 0, runs = 0, repeatedBytes = 0;
};

struct Timing {
  TimingConstants constants{};
  double cycles = 0;
  /// The cores that ran something.
  std::vector<CoreTiming> cores;
  std::vector<CallSite> sites;
  /// The longest first.
  std::vector<Stall> stalls;
  std::vector<SiteCost> costs;
  /// Empty unless asked for. A long launch has only its first cores here, and
  /// perhaps only their start.
  std::vector<Span> spans;
  bool spansAreComplete = true;

  int64_t crossCoreWaits = 0;
  /// What the cores read and wrote, and what passed between L2 and global
  /// memory.
  int64_t readBytes = 0, writtenBytes = 0, globalBytes = 0;
  /// The bytes of the kernel's arrays, each counted once, in blocks of 32:
  /// those that were read before anything touched them, and those that were
  /// written.
  int64_t neededBytes = 0, resultBytes = 0;
  double globalBusy = 0, l2Busy = 0;
  /// Multiply-adds and vector elements, and the core cycles that they need at
  /// the units' peak rates.
  double cubeOperations = 0, cubePeakCycles = 0;
  double vectorOperations = 0, vectorPeakCycles = 0;
  double bankConflictCycles = 0;

  double microseconds() const { return cycles / constants.gigahertz / 1000; }
};

/// Records a launch, as its `LaunchOptions::observer`, and then times it.
class Timer : public Observer {
public:
  /// `options` must already list the launch's arrays.
  TILEWRIGHT_SIM_API static std::unique_ptr<Timer>
  create(const Kernel &kernel, const LaunchOptions &options,
         const TimingConstants &constants, bool keepsSpans);

  /// After a launch that did not fault. The result does not depend on the
  /// number of host threads, nor on where the arrays lie.
  virtual Timing finish() = 0;
};

} // namespace tilewright::sim
