// Divides the body of a mixed loop into stages, each for one kind of core.

#pragma once

#include "Ascend/Mixed/Cores.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tilewright::mixed {

/// An order of stages such that running each over several iterations, before
/// the next one starts, keeps every dependence.
struct StagePlan {
  llvm::SmallVector<CoreKind> cores;
  /// The body's ops that run once. Each stage repeats those others that it
  /// needs: loads of what the loop leaves alone, and arithmetic on them.
  llvm::DenseMap<mlir::Operation *, unsigned> stageOfOp;
  /// Likewise the carried values; every stage has its own copy of a counter.
  llvm::DenseMap<mlir::Value, unsigned> stageOfCarried;

  std::optional<unsigned> stageOf(mlir::Value value) const;
};

/// Nothing if the body has no hand-over of its own, has control flow that both
/// kinds of core work in, or makes one core wait for the other's last
/// iteration.
std::optional<StagePlan> planStages(mlir::scf::ForOp loop,
                                    const CorePrograms &programs);

} // namespace tilewright::mixed
