// What a lowered function needs of each on-chip memory.

#pragma once

#include "Target/Memory.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tilewright::ascendc {

/// On a planned function: the bytes that it uses, by memory.
inline constexpr llvm::StringLiteral kMemoryAttrName = "ascendc.memory";
/// On a planned function: for each buffer a dictionary of `memory`, `address`,
/// `bytes` (of one slot), `slots`, `loc`, and its lifetime from `first` to
/// `last`, which count ops in the order of the text.
inline constexpr llvm::StringLiteral kMemoryMapAttrName = "ascendc.memory_map";

struct MemoryDemand {
  struct Tile {
    mlir::Location loc;
    int64_t bytes;
  };

  Memory memory;
  int64_t capacity;
  /// The least that the planner can do with.
  int64_t bytes;
  /// What it takes with every wish granted, slots included.
  int64_t bytesWithSlots;
  /// The tiles that are live when most bytes are, the largest first.
  llvm::SmallVector<Tile> live;

  bool fits() const { return bytes <= capacity; }
};

/// The demand on each memory that `function` uses. `ascendc-plan-memory`
/// succeeds exactly if they all fit. The IR is not changed.
llvm::SmallVector<MemoryDemand> measureMemory(mlir::func::FuncOp function);

/// Reports a demand that does not fit, at its largest tile.
mlir::InFlightDiagnostic emitOverflow(const MemoryDemand &demand);

} // namespace tilewright::ascendc
