// Flags, barriers and mutexes, within a core and between cores.

#pragma once

#include "ascendc/Tensor.h"

enum event_t {
  EVENT_ID0,
  EVENT_ID1,
  EVENT_ID2,
  EVENT_ID3,
  EVENT_ID4,
  EVENT_ID5,
  EVENT_ID6,
  EVENT_ID7
};

namespace AscendC {

/// The source pipe times 8, plus the target pipe.
enum class HardEvent : uint8_t {
#define TILEWRIGHT_EVENT(From, To) From##_##To = PIPE_##From * 8 + PIPE_##To
#define TILEWRIGHT_EVENTS(A, B) TILEWRIGHT_EVENT(A, B), TILEWRIGHT_EVENT(B, A)
  TILEWRIGHT_EVENTS(MTE2, MTE1),
  TILEWRIGHT_EVENTS(MTE1, M),
  TILEWRIGHT_EVENTS(MTE2, V),
  TILEWRIGHT_EVENTS(MTE3, V),
  TILEWRIGHT_EVENTS(M, V),
  TILEWRIGHT_EVENTS(MTE3, MTE1),
  TILEWRIGHT_EVENTS(MTE1, V),
  TILEWRIGHT_EVENTS(MTE2, M),
  TILEWRIGHT_EVENTS(M, FIX),
  TILEWRIGHT_EVENTS(MTE3, MTE2),
  TILEWRIGHT_EVENTS(S, V),
  TILEWRIGHT_EVENTS(S, MTE2),
  TILEWRIGHT_EVENTS(S, MTE3),
  TILEWRIGHT_EVENTS(MTE2, FIX),
  TILEWRIGHT_EVENTS(MTE1, FIX),
  TILEWRIGHT_EVENT(V, V),
  TILEWRIGHT_EVENT(FIX, S),
  TILEWRIGHT_EVENT(M, S),
  TILEWRIGHT_EVENT(FIX, MTE3),
  TILEWRIGHT_EVENT(FIX, FIX),
#undef TILEWRIGHT_EVENTS
#undef TILEWRIGHT_EVENT
  MAX = 63,
};

} // namespace AscendC

namespace tilewright::sim {

constexpr AscendC::HardEvent eventOf(pipe_t from, pipe_t to) {
  return static_cast<AscendC::HardEvent>(from * 8 + to);
}
constexpr pipe_t sourceOf(AscendC::HardEvent event) {
  return static_cast<pipe_t>(static_cast<int>(event) / 8);
}
constexpr pipe_t targetOf(AscendC::HardEvent event) {
  return static_cast<pipe_t>(static_cast<int>(event) % 8);
}

void setFlag(AscendC::HardEvent event, int id, Site site);
void waitFlag(AscendC::HardEvent event, int id, Site site);
void pipeBarrier(pipe_t pipe, Site site);
void dataBarrier(Site site);
void lockMutex(pipe_t pipe, int id, Site site);
void unlockMutex(pipe_t pipe, int id, Site site);

void crossCoreSet(int mode, pipe_t pipe, int id, Site site);
void crossCoreWait(int mode, pipe_t pipe, int id, Site site);
/// The hardware barrier over the vector cores, or over all cores.
void syncAll(bool vectorOnly, Site site);
/// The barrier that the vendor builds on counters in global memory.
void softSyncAll(int64_t cores, Site site);
/// One end of a signal that the vendor passes through global memory.
void signalCore(const char *api, bool isSender, int64_t sender, int64_t event,
                Site site);
void groupBarrier(const void *workspace, int64_t cores, bool waits, Site site);
void passTurn(bool isSender, Site site);

} // namespace tilewright::sim

namespace AscendC {

using TEventID = int8_t;
using MutexID = uint8_t;
enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };

template <HardEvent Event>
void SetFlag(int32_t id, TILEWRIGHT_SITE) {
  sim::setFlag(Event, id, site);
}
template <HardEvent Event>
void WaitFlag(int32_t id, TILEWRIGHT_SITE) {
  sim::waitFlag(Event, id, site);
}
template <pipe_t Pipe>
void PipeBarrier(TILEWRIGHT_SITE) {
  sim::pipeBarrier(Pipe, site);
}
template <MemDsbT>
void DataSyncBarrier(TILEWRIGHT_SITE) {
  sim::dataBarrier(site);
}

template <pipe_t From, pipe_t To>
struct TQueSync {
  void SetFlag(TEventID id, TILEWRIGHT_SITE) {
    sim::setFlag(sim::eventOf(From, To), id, site);
  }
  void WaitFlag(TEventID id, TILEWRIGHT_SITE) {
    sim::waitFlag(sim::eventOf(From, To), id, site);
  }
};

struct Mutex {
  template <pipe_t Pipe>
  static void Lock(MutexID id, TILEWRIGHT_SITE) {
    sim::lockMutex(Pipe, id, site);
  }
  template <pipe_t Pipe>
  static void Unlock(MutexID id, TILEWRIGHT_SITE) {
    sim::unlockMutex(Pipe, id, site);
  }
};
MutexID AllocMutexID(TILEWRIGHT_SITE);
void ReleaseMutexID(MutexID id, TILEWRIGHT_SITE);

template <uint8_t Mode, pipe_t Pipe>
void CrossCoreSetFlag(int32_t id, TILEWRIGHT_SITE) {
  sim::crossCoreSet(Mode, Pipe, id, site);
}
template <uint8_t Mode = 0, pipe_t Pipe = PIPE_S>
void CrossCoreWaitFlag(int32_t id, TILEWRIGHT_SITE) {
  sim::crossCoreWait(Mode, Pipe, id, site);
}

template <bool VectorOnly = true>
void SyncAll(TILEWRIGHT_SITE) {
  sim::syncAll(VectorOnly, site);
}
template <bool = true>
void SyncAll(const GlobalTensor<int32_t> &, const LocalTensor<int32_t> &,
             int32_t cores = 0, TILEWRIGHT_SITE) {
  sim::softSyncAll(cores, site);
}
template <bool = true>
void IBSet(const GlobalTensor<int32_t> &, const LocalTensor<int32_t> &,
           int32_t block, int32_t event, TILEWRIGHT_SITE) {
  sim::signalCore("IBSet", true, block, event, site);
}
template <bool = true>
void IBWait(const GlobalTensor<int32_t> &, const LocalTensor<int32_t> &,
            int32_t block, int32_t event, TILEWRIGHT_SITE) {
  sim::signalCore("IBWait", false, block, event, site);
}
inline void InitDetermineComputeWorkspace(const GlobalTensor<int32_t> &,
                                          const LocalTensor<int32_t> &,
                                          TILEWRIGHT_SITE) {
  sim::pipeBarrier(PIPE_ALL, site);
}
inline void WaitPreBlock(const GlobalTensor<int32_t> &,
                         const LocalTensor<int32_t> &, TILEWRIGHT_SITE) {
  sim::passTurn(false, site);
}
inline void NotifyNextBlock(const GlobalTensor<int32_t> &,
                            const LocalTensor<int32_t> &, TILEWRIGHT_SITE) {
  sim::passTurn(true, site);
}

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE };
template <PipeMode>
class GroupBarrier {
public:
  GroupBarrier(uint8_t *workspace, uint32_t arrivers, uint32_t waiters)
      : workspace(workspace), arrivers(arrivers), waiters(waiters) {}
  void Arrive(uint32_t, TILEWRIGHT_SITE) {
    sim::groupBarrier(workspace, arrivers + waiters, false, site);
  }
  void Wait(uint32_t, TILEWRIGHT_SITE) {
    sim::groupBarrier(workspace, arrivers + waiters, true, site);
  }
  uint64_t GetWorkspaceLen() const {
    return 512 * uint64_t(arrivers > waiters ? arrivers : waiters);
  }

private:
  uint8_t *workspace;
  uint32_t arrivers, waiters;
};

} // namespace AscendC

// The compiler's own names for the same instructions.
inline void set_flag(pipe_t from, pipe_t to, int id, TILEWRIGHT_SITE) {
  tilewright::sim::setFlag(tilewright::sim::eventOf(from, to), id, site);
}
inline void wait_flag(pipe_t from, pipe_t to, int id, TILEWRIGHT_SITE) {
  tilewright::sim::waitFlag(tilewright::sim::eventOf(from, to), id, site);
}
inline void pipe_barrier(pipe_t pipe, TILEWRIGHT_SITE) {
  tilewright::sim::pipeBarrier(pipe, site);
}
