// C = A * B in f16, with B stored N x K, scheduled by hand; and the same with a
// GELU of the f32 result on the vector cores. Sizes are multiples of the tiles.

#pragma once

#include "kernel_operator.h"

namespace handwritten {

using namespace AscendC;

inline constexpr bool kIs3510 = __NPU_ARCH__ == 3510;
/// One Mmad, which fills L0C and half of L0B.
inline constexpr int64_t kTileM = kIs3510 ? 256 : 128, kTileN = 256,
                         kTileK = 64;
inline constexpr int64_t kSide = 16;

/// The rows of one factor, streamed through two panels that fill half of L1.
class Factor {
public:
  __aicore__ Factor(GM_ADDR address, int64_t depth, int64_t rows, bool isLeft)
      : depth(depth), rows(rows), panelDepth(kPanelElements / rows),
        isLeft(isLeft) {
    matrix.SetGlobalBuffer(reinterpret_cast<__gm__ half *>(address));
    SetFlag<HardEvent::MTE1_MTE2>(eventOf(0));
    SetFlag<HardEvent::MTE1_MTE2>(eventOf(1));
  }

  __aicore__ void finish() {
    WaitFlag<HardEvent::MTE1_MTE2>(eventOf(0));
    WaitFlag<HardEvent::MTE1_MTE2>(eventOf(1));
  }

  /// Starts loading the panel at `k`, if there is one.
  __aicore__ void fetch(int64_t row, int64_t k) {
    if (k >= depth)
      return;
    WaitFlag<HardEvent::MTE1_MTE2>(eventOf(fetched));
    DataCopy(panel(fetched), matrix[row * depth + k],
             Nd2NzParams(1, rows, panelDepth, 0, depth, rows, 1, 0));
    SetFlag<HardEvent::MTE2_MTE1>(eventOf(fetched++));
  }

  /// As a panel comes into use, the next one sets out.
  __aicore__ void prefetch(int64_t row, int64_t k) {
    if (k % panelDepth == 0)
      fetch(row, k + panelDepth);
  }

  __aicore__ void moveToL0(const LocalTensor<half> &tile, int64_t k) {
    const int64_t inPanel = k % panelDepth;
    if (inPanel == 0)
      WaitFlag<HardEvent::MTE2_MTE1>(eventOf(used));
    const LocalTensor<half> from = panel(used)[inPanel * rows];
    const int64_t down = rows / kSide, across = kTileK / kSide;
    if constexpr (kIs3510) {
      LoadData(tile, from,
               LoadData2DParamsV2(0, 0, down, across, down, down, false, 0));
    } else if (isLeft) {
      // L0A has its fractals in rows, where L1 has them in columns.
      for (int64_t column = 0; column < across; ++column)
        LoadData(tile[column * kSide * kSide], from[column * kSide * rows],
                 LoadData2DParams(0, down, 1, 0, across - 1, false, 0));
    } else {
      LoadData(tile, from,
               LoadData2DParams(0, down * across, 1, 0, 0, false, 0));
    }
    if (inPanel + kTileK == panelDepth)
      SetFlag<HardEvent::MTE1_MTE2>(eventOf(used++));
  }

private:
  static constexpr int64_t kPanelElements = 64 * 1024;

  __aicore__ int32_t eventOf(int64_t turn) const {
    return int32_t(turn % 2) + (isLeft ? 0 : 2);
  }
  __aicore__ LocalTensor<half> panel(int64_t turn) const {
    return {isLeft ? TPosition::A1 : TPosition::B1,
            eventOf(turn) * kPanelElements * 2, kPanelElements};
  }

  GlobalTensor<half> matrix;
  int64_t depth, rows, panelDepth;
  bool isLeft;
  int64_t fetched = 0, used = 0;
};

struct Problem {
  int64_t m, n, k;
  /// The part of C that one block makes.
  int64_t blockM, blockN;

  template <typename Visit>
  __aicore__ void forEachTile(Visit visit) const {
    const int64_t block = GetBlockIdx() / GetTaskRatio(), down = m / blockM;
    const int64_t top = block % down * blockM, left = block / down * blockN;
    for (int64_t column = left; column < left + blockN && column < n;
         column += kTileN)
      for (int64_t row = top; row < top + blockM; row += kTileM)
        visit(row, column);
  }
};

/// Calls `afterStore` once each tile's store is issued.
template <typename Result, typename AfterStore>
__aicore__ void multiply(GM_ADDR aAddress, GM_ADDR bAddress, GM_ADDR cAddress,
                         const Problem &problem, AfterStore afterStore) {
  constexpr int64_t kHalfOfL0 = 32 * 1024;
  Factor a(aAddress, problem.k, kTileM, true),
      b(bAddress, problem.k, kTileN, false);
  GlobalTensor<Result> c;
  c.SetGlobalBuffer(reinterpret_cast<__gm__ Result *>(cAddress));
  const LocalTensor<float> sum(TPosition::CO1, 0, kTileM * kTileN);
  SetFlag<HardEvent::M_MTE1>(0);
  SetFlag<HardEvent::M_MTE1>(1);
  SetFlag<HardEvent::FIX_M>(0);

  problem.forEachTile([&](int64_t row, int64_t column) {
    a.fetch(row, 0);
    b.fetch(column, 0);
    WaitFlag<HardEvent::FIX_M>(0);
    for (int64_t k = 0; k < problem.k; k += kTileK) {
      b.prefetch(column, k);
      a.prefetch(row, k);
      const auto side = int32_t(k / kTileK % 2);
      const LocalTensor<half> left(TPosition::A2, side * kHalfOfL0,
                                   kTileM * kTileK);
      const LocalTensor<half> right(TPosition::B2, side * kHalfOfL0,
                                    kTileK * kTileN);
      WaitFlag<HardEvent::M_MTE1>(side);
      a.moveToL0(left, k);
      b.moveToL0(right, k);
      SetFlag<HardEvent::MTE1_M>(side);
      WaitFlag<HardEvent::MTE1_M>(side);
      Mmad(sum, left, right,
           MmadParams(kTileM, kTileN, kTileK, 0, false, k == 0));
      SetFlag<HardEvent::M_MTE1>(side);
    }
    SetFlag<HardEvent::M_FIX>(0);
    WaitFlag<HardEvent::M_FIX>(0);
#if __NPU_ARCH__ == 3510
    FixpipeParamsArch3510<> store(kTileN, kTileM, kTileM, problem.n);
#else
    FixpipeParamsV220 store(kTileN, kTileM, kTileM, problem.n, false);
#endif
    store.quantPre = sizeof(Result) == 2 ? F322F16 : NoQuant;
    Fixpipe(c[row * problem.n + column], sum, store);
    SetFlag<HardEvent::FIX_M>(0);
    afterStore();
  });

  WaitFlag<HardEvent::M_MTE1>(0);
  WaitFlag<HardEvent::M_MTE1>(1);
  WaitFlag<HardEvent::FIX_M>(0);
  a.finish();
  b.finish();
}

/// y = x / (1 + exp(-2u)), where u = sqrt(2 / pi) * (x + 0.044715 x^3).
__aicore__ inline void gelu(const LocalTensor<float> &y,
                            const LocalTensor<float> &x, int64_t count) {
  constexpr float kScale = -1.5957691216F;
  auto settle = [] {
    if constexpr (!kIs3510)
      PipeBarrier<PIPE_V>();
  };
  Mul(y, x, x, count);
  settle();
  Muls(y, y, kScale * 0.044715F, count);
  settle();
  Adds(y, y, kScale, count);
  settle();
  Mul(y, y, x, count);
  settle();
  Exp(y, y, count);
  settle();
  Adds(y, y, 1.0F, count);
  settle();
  Div(y, x, y, count);
}

/// Each vector core rewrites half of the rows of a tile of C.
__aicore__ inline void activate(const GlobalTensor<float> &corner,
                                int64_t pitch) {
  constexpr int64_t kRows = 64, kCount = kRows * kTileN, kRowBytes = kTileN * 4;
  const LocalTensor<float> x(TPosition::VECIN, 0, kCount),
      y(TPosition::VECOUT, kCount * 4, kCount);
  const int64_t gap = pitch * 4 - kRowBytes,
                top = GetSubBlockIdx() * kTileM / 2;
  for (int64_t row = top; row < top + kTileM / 2; row += kRows) {
    DataCopyPad(x, corner[row * pitch],
                DataCopyExtParams(kRows, kRowBytes, gap, 0, 0),
                DataCopyPadExtParams<float>());
    SetFlag<HardEvent::MTE2_V>(0);
    WaitFlag<HardEvent::MTE2_V>(0);
    gelu(y, x, kCount);
    SetFlag<HardEvent::V_MTE3>(0);
    WaitFlag<HardEvent::V_MTE3>(0);
    DataCopyPad(corner[row * pitch], y,
                DataCopyExtParams(kRows, kRowBytes, 0, gap, 0));
    SetFlag<HardEvent::MTE3_MTE2>(0);
    WaitFlag<HardEvent::MTE3_MTE2>(0);
  }
}

} // namespace handwritten

__global__ __cube__ inline void matmul(GM_ADDR a, GM_ADDR b, GM_ADDR c,
                                       int64_t m, int64_t n, int64_t k,
                                       int64_t blockM, int64_t blockN) {
  AscendC::InitSocState();
  handwritten::multiply<half>(a, b, c, {m, n, k, blockM, blockN}, [] {});
  AscendC::PipeBarrier<PIPE_ALL>();
}

__global__ __mix__(1, 2) inline void matmulGelu(GM_ADDR a, GM_ADDR b,
                                                GM_ADDR cAddress, int64_t m,
                                                int64_t n, int64_t k,
                                                int64_t blockM,
                                                int64_t blockN) {
  using namespace AscendC;
  // The second flag keeps the cube core within the range of the first's
  // counter.
  constexpr int32_t kStored = 0, kTaken = 1, kCubeAndVectors = 2, kLead = 4;
  InitSocState();
  const handwritten::Problem problem{m, n, k, blockM, blockN};
  if ASCEND_IS_AIC {
    int32_t ahead = 0;
    handwritten::multiply<float>(a, b, cAddress, problem, [&] {
      CrossCoreSetFlag<kCubeAndVectors, PIPE_FIX>(kStored);
      if (ahead == kLead)
        CrossCoreWaitFlag<kCubeAndVectors, PIPE_FIX>(kTaken);
      else
        ++ahead;
    });
    for (; ahead > 0; --ahead)
      CrossCoreWaitFlag<kCubeAndVectors, PIPE_FIX>(kTaken);
  } else {
    GlobalTensor<float> c;
    c.SetGlobalBuffer(reinterpret_cast<__gm__ float *>(cAddress));
    problem.forEachTile([&](int64_t row, int64_t column) {
      CrossCoreWaitFlag<kCubeAndVectors, PIPE_MTE2>(kStored);
      handwritten::activate(c[row * n + column], n);
      CrossCoreSetFlag<kCubeAndVectors, PIPE_MTE3>(kTaken);
    });
  }
  PipeBarrier<PIPE_ALL>();
}
