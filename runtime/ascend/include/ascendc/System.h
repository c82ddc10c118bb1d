// Which core a kernel runs on, and that core's control state.

#pragma once

#include "ascendc/Types.h"

namespace tilewright::sim {

struct CoreId {
  int64_t block = 0;
  int64_t blocks = 0;
  bool isCube = false;
  /// Its place among the block's cores of its kind, and their number.
  int subBlock = 0;
  int subBlocks = 1;
};

const CoreId &coreId();
/// For loops that make no other call.
void stopIfCancelled();
uint64_t controlBits(int first, int last);
void setControlBits(int first, int last, uint64_t value, Site site);
void resetControlBits(int first, int last, Site site);

} // namespace tilewright::sim

namespace AscendC {

inline constexpr int32_t MIX = 0, AIC = 1, AIV = 2;

TILEWRIGHT_PREBUILT int64_t GetBlockNum() { return sim::coreId().blocks; }
TILEWRIGHT_PREBUILT int64_t GetSubBlockIdx() { return sim::coreId().subBlock; }
inline int64_t GetSubBlockNum() { return sim::coreId().subBlocks; }
inline int64_t GetTaskRatio() { return GetSubBlockNum(); }
inline int64_t GetTaskRation() { return GetSubBlockNum(); }
TILEWRIGHT_PREBUILT int64_t GetBlockIdx() {
  return sim::coreId().block * GetSubBlockNum() + GetSubBlockIdx();
}
/// Counts the core's instructions: it only grows, and is not a time.
int64_t GetSystemCycle();
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
void InitSocState();

template <int First, int Last>
void SetCtrlSpr(int64_t value, TILEWRIGHT_SITE) {
  sim::setControlBits(First, Last, value, site);
}
template <int First, int Last>
int64_t GetCtrlSpr() {
  return static_cast<int64_t>(sim::controlBits(First, Last));
}
template <int First, int Last>
void ResetCtrlSpr(TILEWRIGHT_SITE) {
  sim::resetControlBits(First, Last, site);
}

/// Each names its bit of the control register, which is clear to saturate.
enum class SaturationMode : uint8_t { FLOAT = 48, CAST = 59 };
template <SaturationMode Mode>
void SetSaturationFlag(bool saturate, TILEWRIGHT_SITE) {
  SetCtrlSpr<int(Mode), int(Mode)>(!saturate, site);
}
template <SaturationMode Mode>
bool GetSaturationFlag() {
  return !GetCtrlSpr<int(Mode), int(Mode)>();
}
struct AscendCUtils {
  static void SetOverflow(uint64_t keep, TILEWRIGHT_SITE) {
    SetSaturationFlag<SaturationMode::FLOAT>(!keep, site);
  }
};

// Launches never overlap, so there is nothing for these to order.
template <pipe_t = PIPE_MTE3, pipe_t = PIPE_FIX, bool = false>
void SetNextTaskStart() {}
template <bool = false>
void WaitPreTaskEnd() {}

} // namespace AscendC
