// Which buffers pass between pipes, and so are worth several slots.

#pragma once

#include "Ascend/Schedule/Buffers.h"

namespace tilewright::ascendc {

/// How many of `pipes` can each work on another slot of a buffer. The scalar
/// pipe issues for all the others, so it never runs ahead of them.
inline int countStages(PipeSet pipes) {
  return llvm::popcount(pipes & ~setOf(Pipe::S));
}

/// What `ascendc-assign-slots` does.
void assignSlots(mlir::Operation *function, bool multiBuffer);

} // namespace tilewright::ascendc
