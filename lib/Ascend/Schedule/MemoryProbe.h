// Asks how much on-chip memory a kernel needs, and which ops need it.

#pragma once

#include "Target/Chip.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Pass/PassManager.h"

namespace tilewright::slicing {

/// Adds the passes that lead from sliced tile IR to the memory planner's input.
using AddLowering = std::function<void(mlir::OpPassManager &, const Chip &)>;

/// The peak use of one memory.
struct Demand {
  Memory memory;
  int64_t bytes = 0;
  int64_t capacity = 0;
  /// The buffers live at the peak, by the op that needs each; largest first.
  llvm::SmallVector<std::pair<mlir::Operation *, int64_t>> live;

  bool overflows() const { return bytes > capacity; }
};

/// An entry of the module's target spec, in bits.
std::optional<int64_t> findSpecBits(mlir::Operation *op, llvm::StringRef key);
/// The size of `memory` by the module's target spec, or else by its chip.
int64_t capacityOf(mlir::Operation *op, Memory memory);

/// Counts the tiles that are live together while `within` runs, in either
/// dialect. `within` is a function or an op in one.
llvm::SmallVector<Demand> measureByLiveness(mlir::Operation *within);

/// Lowers a copy and asks the memory planner. Gives nothing if the lowering
/// fails: the real one will say why.
llvm::SmallVector<Demand> measureByLowering(mlir::func::FuncOp kernel,
                                            const AddLowering &lowering);

/// Adds the dialects that slicing, and `lowering` if set, create ops of.
void addDependentDialects(mlir::DialectRegistry &registry,
                          const AddLowering &lowering);

/// A copy of a function, in a module of its own, to try a change on.
class Trial {
public:
  explicit Trial(mlir::func::FuncOp original);

  /// Replaces the original's body and arguments; pointers to the copy's ops
  /// stay good.
  void commit() {
    original.getBody().takeBody(copy.getBody());
    original.getProperties() = copy.getProperties();
  }

  mlir::func::FuncOp original;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::func::FuncOp copy;
  mlir::IRMapping mapping;
};

} // namespace tilewright::slicing
