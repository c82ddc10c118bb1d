// Which bytes of which buffer or array a call touches, and when a buffer is
// live.

#pragma once

#include "Analysis/GlobalOverlap.h"
#include "Dialect/AscendC/AscendC.h"

#include "llvm/ADT/MapVector.h"

namespace tilewright::ascendc {

/// The pipes of a core, which `Pipe::ALL` is not one of.
inline constexpr unsigned kPipeCount = static_cast<unsigned>(Pipe::ALL);

/// One bit for each pipe.
using PipeSet = unsigned;
inline constexpr PipeSet kEveryPipe = (1U << kPipeCount) - 1;
constexpr PipeSet setOf(Pipe pipe) {
  return pipe == Pipe::ALL ? kEveryPipe : 1U << static_cast<unsigned>(pipe);
}

/// How many of `pipes` can each work on another slot of a buffer. The scalar
/// pipe issues for all the others, so it never runs ahead of them.
inline int countStages(PipeSet pipes) {
  return llvm::popcount(pipes & ~setOf(Pipe::S));
}

/// The part of a buffer that a local tensor stands for.
struct View {
  /// An allocation, unless the buffer is an argument or is carried.
  mlir::Value root;
  /// Null unless the view is of one slot.
  SlotOp slot;
  /// Bounds within the slot, in bytes.
  int64_t begin = 0;
  int64_t end = 0;
  /// Whether the tensor starts at `begin`, and not at a run-time offset.
  bool isExact = true;

  LocalTensorAutoOp allocation() const {
    return root.getDefiningOp<LocalTensorAutoOp>();
  }
  /// Whether the view is all of its root.
  bool isWhole() const;
};

View traceView(mlir::Value tensor);

/// The size of `tensor`, rounded up to whole blocks.
int64_t blockBytesOf(mlir::Value tensor);

/// The window behind a global tensor, as far as its views tell.
asctile::GlobalWindow windowOf(mlir::Value tensor);

/// Each tensor, local or global, that `call` touches, and whether it writes it.
llvm::SmallMapVector<mlir::Value, bool, 4> tensorsOf(mlir::Operation *call);

/// The uses of `tensor` or of a view of it, views aside.
llvm::SmallVector<mlir::OpOperand *> usesOf(mlir::Value tensor);
/// The pipes of the calls among them.
PipeSet pipesOf(mlir::Value tensor);

/// Makes every user of `buffer` use `other`, which is as large, and erases it.
void replaceBuffer(LocalTensorAutoOp buffer, mlir::Value other);

/// The counter with this period at the start of `block`, made if need be.
mlir::Value rotationOf(mlir::Block *block, int64_t period);

bool isLoop(mlir::Operation *op);
/// The innermost loop around `op`, or null.
mlir::Operation *enclosingLoop(mlir::Operation *op);

/// Positions in a timeline, both included.
struct Interval {
  int first = std::numeric_limits<int>::max();
  int last = -1;

  bool isEmpty() const { return last < first; }
  bool contains(int position) const {
    return first <= position && position <= last;
  }
  void cover(Interval other) {
    first = std::min(first, other.first);
    last = std::max(last, other.last);
  }
};

/// Numbers ops in the order of the text.
class Timeline {
public:
  explicit Timeline(mlir::Operation *root) { number(root); }

  int position(mlir::Operation *op) const { return spans.lookup(op).first; }
  /// From `op` to the last op nested in it.
  Interval span(mlir::Operation *op) const { return spans.lookup(op); }
  /// From the first use of `tensor` to the last, views included. A loop that
  /// uses it, and does not define it, counts as using it throughout.
  Interval lifetime(mlir::Value tensor) const;

private:
  void number(mlir::Operation *op);

  llvm::DenseMap<mlir::Operation *, Interval> spans;
};

/// What is done with one allocation.
struct Buffer {
  Interval lifetime;
  PipeSet pipes = 0;
  /// The first and last calls that touch it, or null.
  mlir::Operation *firstCall = nullptr;
  mlir::Operation *lastCall = nullptr;
  /// It is reached through `ascendc.slot`.
  bool hasSlots = false;
  /// The cores of a mixed kernel share it, or something that is not a call
  /// uses it. It is live throughout the function.
  bool escapes = false;

  /// Whether passes may merge it with another buffer, or give it slots.
  bool isPlain() const { return firstCall && !hasSlots && !escapes; }
};

using Buffers = llvm::MapVector<LocalTensorAutoOp, Buffer>;

/// Every allocation in `function`, in the order of the text.
Buffers findBuffers(mlir::Operation *function, const Timeline &timeline);

/// What `ascendc-assign-slots` does.
void assignSlots(mlir::Operation *function, bool multiBuffer);

} // namespace tilewright::ascendc
