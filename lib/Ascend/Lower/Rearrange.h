// Moves elements within UB. Every op that rearranges a tile is one such move.

#pragma once

#include "Ascend/CallBuilder.h"
#include "Ascend/Lower/TileLayout.h"

namespace tilewright::asclower {

/// Element `k` of a window is at `offset + k . strides` of `buffer`.
struct StridedView {
  StridedView(mlir::Value buffer, const TileLayout &layout)
      : buffer(buffer), strides(layout.strides()) {}

  mlir::Value buffer;
  Index offset = 0;
  llvm::SmallVector<int64_t> strides;
};

/// Whether a move may overwrite the rest of the block in which a row ends, or
/// else, at a constant offset, of that in which it starts.
enum class RowEnd : uint8_t { Exact, Spare, SpareStart };

/// Copies a window of `counts` elements, by the fastest instruction that its
/// strides and alignment allow. The views do not overlap, and `dst` has a last
/// stride of 1. A count of zero or less moves nothing.
void moveElements(ascendc::CallBuilder &build, const StridedView &dst,
                  const StridedView &src, llvm::ArrayRef<Index> counts,
                  RowEnd rowEnd);

/// A new buffer of layout `to`, read through `src`.
mlir::Value gatherTile(ascendc::CallBuilder &build, const TileLayout &to,
                       const StridedView &src);

/// The same tile in another layout: `buffer` itself if the two agree. Given
/// `dims`, axis k of `to` is axis `dims[k]` of `from`.
mlir::Value relayout(ascendc::CallBuilder &build, mlir::Value buffer,
                     const TileLayout &from, const TileLayout &to,
                     llvm::ArrayRef<int64_t> dims = {});

/// The same elements in row-major order under another shape and layout.
mlir::Value reshape(ascendc::CallBuilder &build, mlir::Value buffer,
                    const TileLayout &from, const TileLayout &to);

} // namespace tilewright::asclower
