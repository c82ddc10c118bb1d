// What the calls that move data share: their paths and their loops.

#pragma once

#include "Api/Operation.h"

namespace tilewright::sim {

/// Nested loops over a destination and a source, the innermost first.
struct Nest {
  struct Loop {
    int64_t count = 1, dstStep = 0, srcStep = 0;
  };
  Loop inner, middle = {}, outer = {};

  bool empty() const {
    return inner.count == 0 || middle.count == 0 || outer.count == 0;
  }
  /// All that is touched, if each step touches `piece`.
  Footprint target(Footprint piece) const {
    return reach(piece, &Loop::dstStep);
  }
  Footprint source(Footprint piece) const {
    return reach(piece, &Loop::srcStep);
  }
  Footprint reach(Footprint piece, int64_t Loop::*step) const {
    for (const Loop *loop : {&inner, &middle, &outer})
      if (loop->count != 1)
        piece = piece.repeated(loop->count, loop->*step);
    return piece;
  }

  /// Calls `visit` with each step's offsets in the destination and the source.
  template <typename Visit>
  void forEach(Visit visit) const {
    for (int64_t k = 0; k < outer.count; ++k)
      for (int64_t j = 0; j < middle.count; ++j)
        for (int64_t i = 0; i < inner.count; ++i)
          visit(k * outer.dstStep + j * middle.dstStep + i * inner.dstStep,
                k * outer.srcStep + j * middle.srcStep + i * inner.srcStep);
  }
};

/// Issues a copy of `bytes` bytes at each step.
void moveRows(Operation &call, const TensorRef &dst, const TensorRef &src,
              const Nest &rows, int64_t bytes, int subBlock = 0);

/// Checks that the chip has the path and that both ends are aligned, and sets
/// the call's pipe. False if the path belongs to the other kind of core.
bool choosePath(Operation &call, const TensorRef &dst, const TensorRef &src);

/// The core of this block that owns `memory`.
Core &ownerOf(Operation &call, Memory memory, int subBlock = 0);

} // namespace tilewright::sim
