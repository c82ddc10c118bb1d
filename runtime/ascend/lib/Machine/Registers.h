// What a core remembers between calls: its special registers, its flags, its
// data cache, and the bookkeeping of its TPipe.

#pragma once

#include "Checker/History.h"
#include "Machine/Memory.h"
#include "ascendc/Api.h"

namespace tilewright::sim {

/// A small value that instructions pass on, with its poison.
struct Register {
  static constexpr int kBytes = 32;
  Register() { place().clobber(kBytes, kNeverWritten); }
  Place place() { return {planes[0], planes[1], planes[2]}; }
  uint8_t planes[3][kBytes];
};

struct Registers {
  /// Until then, the mask is whatever the previous kernel left.
  bool maskIsSet = false;
  bool maskCounts = false;
  Site maskModeSite;
  /// In counter mode `maskCount` applies, and otherwise the bits.
  uint64_t maskBits[2] = {~uint64_t(0), ~uint64_t(0)};
  int64_t maskCount = 0;

  AtomicMode atomic = AtomicMode::None;
  DType atomicType = DType::F32;
  Site atomicSite;

  static constexpr int kKeepsInfinity = 48, kWrapsCasts = 59;
  /// What ResetCtrlSpr restores. A kernel starts with saturation off.
  static constexpr uint64_t kDefaultControl = uint64_t(1) << 60;
  uint64_t control = kDefaultControl | uint64_t(1) << kKeepsInfinity;

  std::optional<float> deqScale;
  std::optional<uint64_t> padValue;
  std::optional<AscendC::LoopModeParams> loops[2];
  Register compareMask, reducedSum, reducedExtreme;
  uint64_t reducedIndex = 0;
  std::array<int64_t, 4> mergedCounts = {};
  bool usedSyncAll = false;

  bool hf32 = false, hf32TiesTowardZero = false, unitFlagRaised = false;
  AscendC::Nz2NdParams fixpipeMatrices;
  uint64_t fixpipeScale = 0;
  TensorRef fixpipeScales;
  Field imageHeight = 0, imageWidth = 0;
  uint8_t imagePadding[4] = {};
  uint64_t imagePadValue = 0;
  AscendC::LoadDataRepeatParam imageRepeat;

  /// The poison of the last scalar loaded that had any; see `scalarPoison`.
  std::optional<Origin> scalarOrigin;
  /// A use of the reserved part of UB by the kernel, and by the vendor's code.
  std::optional<Site> reservedUse, reservedNeed;
};

/// What a flag that has been set tells its waiter, within a core or between.
struct Signal {
  Clock clock;
  Site site = {};
};

struct Flag {
  /// Sets less waits, in program order.
  int balance = 0;
  Site lastSet;
  /// The sets that have run, and have not been waited for.
  std::vector<Signal> raised;
};

struct MutexState {
  bool allocated = false;
  std::optional<pipe_t> holder;
  Site lockSite;
  uint64_t locksIssued = 0, unlocksDone = 0;
  Clock released;
};

struct CacheLine {
  /// One bit a byte.
  uint64_t dirty = 0;
  Site loadSite, storeSite;
  int region = 0, bytes = 0;
  uint8_t contents[kCacheLine];
};

struct QueueBuffer {
  enum State : uint8_t { Free, Held, Queued };
  TensorRef tensor;
  int queue;
  State state = Free;
  Site lastChange = {};
  /// The flag that its next DeQue or AllocTensor waits for.
  AscendC::HardEvent event = AscendC::HardEvent::MAX;
  int eventId = -1;
};

struct Queue {
  AscendC::HardEvent forward, backward;
  int depth, firstBuffer, buffers;
  const Pool *pool;
  int cursor = 0;
  std::vector<int> queued = {};
};

struct PipeState {
  AscendC::TPipe *owner = nullptr;
  Site opened;
  int bufferCount = 0;
  /// By memory: the bytes handed out, and a tensor that the kernel placed
  /// itself.
  int64_t used[kLocalMemories] = {};
  std::optional<Site> staticTensors[kLocalMemories];
  /// By event, one bit an id.
  uint64_t eventsInUse[64] = {};
  uint8_t eventsEverGiven[64] = {};
  std::vector<Queue> queues;
  std::vector<QueueBuffer> buffers;
};

/// Where the block that starts a fractal of L1 or L0 came from in global
/// memory, and how far its neighbours along the outer and K axes were from it.
struct Provenance {
  uint32_t address = 0;
  /// 0 if nothing is known.
  uint32_t outerStep = 0;
  uint32_t kStep = 0;
};

} // namespace tilewright::sim
