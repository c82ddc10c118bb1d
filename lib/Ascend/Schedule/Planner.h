// Decides the slots and the address of every buffer in one memory.

#pragma once

#include "Ascend/Schedule/MemoryProbe.h"
#include "Ascend/Schedule/Packing.h"
#include "Target/Chip.h"

namespace tilewright::ascendc {

struct Placement {
  LocalTensorAutoOp allocation;
  Interval lifetime;
  int64_t slots;
  int64_t address;
};

class Planner {
public:
  /// A planner for each memory that `function` uses.
  static llvm::SmallVector<Planner, 0> forFunction(mlir::Operation *function);

  Memory memory() const { return spec->memory; }
  /// The least that it can do with. `plan` succeeds unless that overflows.
  slicing::Demand measure() const;
  /// What is left with every wish granted, slots included; it may be negative.
  int64_t spareBytes() const;
  /// The plan that grants the most wishes, or nothing if none fits.
  std::optional<llvm::SmallVector<Placement>> plan() const;

private:
  /// For how long an exclusive buffer keeps its bytes to itself.
  enum Hold : uint8_t { OuterLoop, InnerLoop, Briefly, WhileLive, kHolds };

  struct Tile {
    LocalTensorAutoOp allocation;
    int64_t slotBytes;
    int64_t slots;
    int64_t minSlots;
    std::array<Interval, kHolds> holds;
    int loopDepth;
    bool isLoaded;
    /// The tile whose bytes this one may overwrite, or else itself.
    unsigned head;
  };

  /// One step from the fastest plan towards the smallest.
  struct Concession {
    enum Kind : uint8_t { ShareAcrossLoops, Slots, Shorten, Overwrite } kind;
    unsigned tile = 0;
    /// The slots left, or the `Hold`.
    int64_t value = 0;
  };

  /// A packing problem: the tiles, after some concessions.
  struct Attempt {
    llvm::SmallVector<PackItem> items;
    llvm::SmallVector<int64_t> slots;
    /// For each tile, the index of its item.
    llvm::SmallVector<unsigned> itemOf;
  };

  explicit Planner(const MemorySpec &spec) : spec(&spec) {}
  void add(LocalTensorAutoOp allocation, const Buffer &buffer,
           const Timeline &timeline);
  void holdBriefly();
  llvm::SmallVector<Concession> listConcessions() const;
  Attempt concede(llvm::ArrayRef<Concession> concessions) const;
  int64_t bytesAfter(llvm::ArrayRef<Concession> concessions) const;
  std::optional<llvm::SmallVector<Concession>> chooseConcessions() const;

  const MemorySpec *spec;
  llvm::SmallVector<Tile, 0> tiles;
};

/// Reports a demand that does not fit, at its largest tile.
mlir::InFlightDiagnostic emitOverflow(const slicing::Demand &demand);

/// Goes back to the copy in `checkpoint` if its original no longer fits. So an
/// optimisation may spend memory, but never so much that a kernel overflows.
void undoOverflow(slicing::Trial &checkpoint);

} // namespace tilewright::ascendc
