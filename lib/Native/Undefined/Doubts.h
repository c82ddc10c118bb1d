// Which lanes of a kernel's values may be undefined, and why.
//
// The answer errs toward doubt. It serves to prove most uses safe at compile
// time, and to clear most others with a few scalar comparisons.

#pragma once

#include "Analysis/IndexModel.h"
#include "Native/Undefined/Flow.h"
#include "Native/Undefined/Lanes.h"

#include "llvm/ADT/BitVector.h"

namespace tilewright::native {

/// An op that leaves lanes undefined is an *origin*. They count from 1.
using Origins = llvm::BitVector;

/// A reason why lanes may be undefined.
struct Doubt {
  /// It spares each lane where any of these is not negative.
  llvm::SmallVector<Affine, 0> escapes;
  /// If set, it spares all lanes when this value's run-time flag is true. The
  /// flag of a `reindex` says that its indices are in range, and any other that
  /// the value is wholly defined.
  mlir::Value flagged;
  Origins origins;
};
using Doubts = llvm::SmallVector<Doubt, 0>;

/// The operands that become the elements of an op's results. Its other scalars
/// steer it, as offsets, counts and conditions do.
llvm::SmallVector<mlir::Value> dataOperandsOf(mlir::Operation *op);
/// The `count` of a softmax or a norm, or null.
mlir::Value countOf(mlir::Operation *op);

class DoubtAnalysis {
public:
  /// With `doubtsNaN`, a NaN that an op makes counts as undefined.
  DoubtAnalysis(mlir::func::FuncOp kernel, const Flow &flow, bool doubtsNaN);

  /// Few doubts: a long list is summed up by the value's flag.
  Doubts of(mlir::Value value) const;
  /// The list that a flag sums up.
  const Doubts &behindFlag(mlir::Value value) const { return found.at(value); }
  /// What is left of `doubts` if only the lanes in `bounds` matter.
  Doubts within(Doubts doubts, llvm::ArrayRef<int64_t> shape,
                const LaneSet &bounds);
  /// `movedLanes`, computed once.
  LaneSet windowOf(mlir::Operation *op);

  /// The number of `op` as an origin, or 0.
  unsigned originOf(mlir::Operation *op) const { return numbers.lookup(op); }
  mlir::Operation *origin(unsigned number) const { return origins[number - 1]; }

  /// The values at which long chains of doubtful ones are cut.
  llvm::DenseSet<mlir::Value> checkpoints;

private:
  struct Carried {
    /// Those that mean the same inside and outside the join's owner.
    Doubts invariant;
    Origins others;
  };

  void visit(mlir::Operation *op);
  bool send(const Join &join, mlir::Value value);
  Doubts inherited(mlir::Operation *op, mlir::Value result);
  Doubts inheritedByLane(mlir::Operation *op);
  Doubts inheritedByRow(mlir::Operation *op, mlir::Value result);
  Doubts inheritedByProduct(mlir::Operation *op, mlir::Value result);
  Doubts created(mlir::Operation *op, mlir::Value result);
  bool holdsEverywhere(const Affine &bound, llvm::ArrayRef<int64_t> shape);
  Doubts ofOperand(mlir::Operation *op, mlir::Value operand) const {
    return of(flow.read(op, operand));
  }

  const Flow &flow;
  bool doubtsNaN;
  asctile::IndexModel model{nullptr, 0};
  llvm::DenseMap<mlir::Value, Doubts> found;
  llvm::DenseMap<const Join *, Carried> carried;
  llvm::DenseMap<mlir::Operation *, LaneSet> windows;
  llvm::DenseMap<mlir::Operation *, unsigned> numbers;
  llvm::SmallVector<mlir::Operation *> origins;
  llvm::DenseMap<mlir::Value, int> depths;
};

} // namespace tilewright::native
