// Reads an f16 matrix onto the chip and drops it, to time the transfers alone.
// Nothing orders the copies, so these kernels run only without the checker.

#pragma once

#include "kernel_operator.h"

namespace handwritten {

/// Each block takes an equal band of rows. It cuts the columns into `parts`,
/// and goes over each part `passes` times, tile by tile.
template <typename CopyTile>
__aicore__ void sweep(GM_ADDR address, int64_t rows, int64_t columns,
                      int64_t tileRows, int64_t tileColumns, int64_t parts,
                      int64_t passes, CopyTile copyTile) {
  AscendC::InitSocState();
  AscendC::GlobalTensor<half> matrix;
  matrix.SetGlobalBuffer(reinterpret_cast<__gm__ half *>(address));
  const int64_t band = rows / AscendC::GetBlockNum(),
                top = AscendC::GetBlockIdx() * band;
  for (int64_t round = 0; round < parts * passes; ++round) {
    const int64_t left = round / passes * (columns / parts),
                  right = left + columns / parts;
    for (int64_t row = top; row < top + band; row += tileRows)
      for (int64_t column = left; column < right; column += tileColumns)
        copyTile(matrix[row * columns + column],
                 right - column < tileColumns ? right - column : tileColumns);
  }
  AscendC::PipeBarrier<PIPE_ALL>();
}

} // namespace handwritten

__global__ __vector__ inline void copyToUB(GM_ADDR address, int64_t rows,
                                           int64_t columns, int64_t tileRows,
                                           int64_t tileColumns, int64_t parts,
                                           int64_t passes) {
  using namespace AscendC;
  const LocalTensor<half> tile(TPosition::VECIN, 0, tileRows * tileColumns);
  handwritten::sweep(
      address, rows, columns, tileRows, tileColumns, parts, passes,
      [&](const GlobalTensor<half> &corner, int64_t width) {
        DataCopyPad(
            tile, corner,
            DataCopyExtParams(tileRows, width * 2, (columns - width) * 2, 0, 0),
            DataCopyPadExtParams<half>());
      });
}

__global__ __cube__ inline void copyToL1(GM_ADDR address, int64_t rows,
                                         int64_t columns, int64_t tileRows,
                                         int64_t tileColumns, int64_t parts,
                                         int64_t passes) {
  using namespace AscendC;
  const LocalTensor<half> tile(TPosition::A1, 0, tileRows * tileColumns);
  handwritten::sweep(
      address, rows, columns, tileRows, tileColumns, parts, passes,
      [&](const GlobalTensor<half> &corner, int64_t width) {
        DataCopy(tile, corner,
                 Nd2NzParams(1, tileRows, width, 0, columns, tileRows, 1, 0));
      });
}
