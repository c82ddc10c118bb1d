// z = x + y in f16, scheduled by hand.

#pragma once

#include "kernel_operator.h"

/// Each block takes an equal run of elements, `tile` at a time, through `slots`
/// sets of buffers that lie back to back in UB. So the two sources share their
/// bank groups exactly if a tile is a multiple of 512 bytes.
__global__ __vector__ inline void addVectors(GM_ADDR xAddress, GM_ADDR yAddress,
                                             GM_ADDR zAddress, int64_t length,
                                             int64_t tile, int64_t slots,
                                             int64_t bypassesL2) {
  using namespace AscendC;
  InitSocState();
  GlobalTensor<half> x, y, z;
  x.SetGlobalBuffer(reinterpret_cast<__gm__ half *>(xAddress));
  y.SetGlobalBuffer(reinterpret_cast<__gm__ half *>(yAddress));
  z.SetGlobalBuffer(reinterpret_cast<__gm__ half *>(zAddress));
  if (bypassesL2) {
    x.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
    y.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
  }
  constexpr int64_t kLineElements = 256;
  const int64_t lines = (length + kLineElements - 1) / kLineElements;
  const int64_t share =
      (lines + GetBlockNum() - 1) / GetBlockNum() * kLineElements;
  const int64_t begin = GetBlockIdx() * share;
  const int64_t end = begin + share < length ? begin + share : length;

  for (int32_t slot = 0; slot < slots; ++slot) {
    SetFlag<HardEvent::V_MTE2>(slot);
    SetFlag<HardEvent::MTE3_V>(slot);
  }
  int32_t slot = 0;
  for (int64_t at = begin; at < end;
       at += tile, slot = int32_t((slot + 1) % slots)) {
    const int64_t count = end - at < tile ? end - at : tile;
    const int64_t bytes = tile * 2, base = 3 * bytes * slot;
    const LocalTensor<half> xTile(TPosition::VECIN, base, tile);
    const LocalTensor<half> yTile(TPosition::VECIN, base + bytes, tile);
    const LocalTensor<half> zTile(TPosition::VECOUT, base + 2 * bytes, tile);
    const DataCopyExtParams run(1, count * 2, 0, 0, 0);

    WaitFlag<HardEvent::V_MTE2>(slot);
    DataCopyPad(xTile, x[at], run, DataCopyPadExtParams<half>());
    DataCopyPad(yTile, y[at], run, DataCopyPadExtParams<half>());
    SetFlag<HardEvent::MTE2_V>(slot);

    WaitFlag<HardEvent::MTE2_V>(slot);
    WaitFlag<HardEvent::MTE3_V>(slot);
    Add(zTile, xTile, yTile, count);
    SetFlag<HardEvent::V_MTE2>(slot);
    SetFlag<HardEvent::V_MTE3>(slot);

    WaitFlag<HardEvent::V_MTE3>(slot);
    DataCopyPad(z[at], zTile, run);
    SetFlag<HardEvent::MTE3_V>(slot);
  }
  for (slot = 0; slot < slots; ++slot) {
    WaitFlag<HardEvent::V_MTE2>(slot);
    WaitFlag<HardEvent::MTE3_V>(slot);
  }
  PipeBarrier<PIPE_ALL>();
}
