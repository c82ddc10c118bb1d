// The terms of synchronisation, and its steps.
//
// Each block is planned by itself, inner blocks first. Its *nodes* are its ops
// that touch memory; a loop or a branch is one node with all the accesses
// inside it. A *dependence* links two nodes, in one execution of the block or
// `distance` executions apart. A *flag* is set after one node and awaited
// before another of the same block, so it balances whatever path is taken.
//
// A flag with a distance is a token: awaited, then set again further down, with
// one event id for each execution that it spans. Tokens are raised when the
// core starts and lowered when it ends, so a loop may run any number of times,
// and the token links its last iteration to the first of its next entry.

#pragma once

#include "Ascend/Schedule/Buffers.h"
#include "Target/Chip.h"

namespace tilewright::ascendc::sync {

/// The core whose code is planned.
struct Core {
  const Chip &chip;
  bool isCube;
  /// The pipes that read a mode which the code switches.
  PipeSet modalPipes;

  int eventIds(Pipe from, Pipe to) const {
    return chip.eventIdsBetween(from, to, isCube);
  }
};

/// What one call does to one tensor.
struct Access {
  Pipe pipe;
  bool isWrite;

  /// In global memory, the tensor; else null, and the fields below apply.
  mlir::Value global = {};

  /// The bytes in the first slot that it may touch. All on-chip memories lie in
  /// one address space here.
  int64_t begin = 0;
  int64_t end = 0;
  int64_t slots = 1;
  int64_t slotPitch = 0;
  /// The index of the slot, if that is a run-time value.
  mlir::Value slotIndex = {};
  /// The allocation or the slot that the tensor is a view of.
  mlir::Value buffer = {};
  /// The pipe needs no barrier between two such accesses to one `buffer`.
  bool ordersItself = false;
  /// A switch of mode, which waits for the calls that ran in the old one.
  bool isModeSwitch = false;

  // What the blocks between the call and its node already guarantee.

  /// Pipes whose work after the node follows this access.
  PipeSet doneBefore = 0;
  /// Pipes whose work before the node precedes this access.
  PipeSet startsAfter = 0;
  /// Two accesses settled in one block are ordered across its executions.
  mlir::Block *settledIn = nullptr;
};

struct BlockPlan;

struct Node {
  mlir::Operation *op;
  llvm::SmallVector<Access, 0> accesses;
  PipeSet pipes = 0;
  /// The op lets all earlier work finish.
  bool drains = false;
  std::vector<std::unique_ptr<BlockPlan>> blocks;
};

/// An access of node `target` must follow one of node `source`.
struct Dependence {
  Pipe from, to;
  /// Those of the earlier and of the later access.
  PipeSet doneBefore, startsAfter;
  int source, target, distance;
};

struct Flag {
  Pipe from, to;
  /// Nodes; -1 is the start of the block, and their number its end.
  int setAfter, waitBefore;
  int distance = 0;
  /// The executions of the block take the ids from `id` in turn.
  int id = 0;
  int ids = 1;
};

struct Barrier {
  Pipe pipe;
  int before;
  /// The node of the same execution that it waits for, if it is for one.
  int source = -1;
};

/// Which accesses must be ordered from one execution of a block to the next.
/// The enclosing block sees to the others.
enum class Repeats : uint8_t { None, OwnBuffers, All };

struct BlockPlan {
  mlir::Block *block;
  Repeats repeats;
  llvm::SmallVector<Node, 0> nodes;
  llvm::SmallVector<Flag> flags;
  llvm::SmallVector<Barrier> barriers;

  int size() const { return nodes.size(); }
  /// Whether the block allocates the buffer of `access`, at any depth.
  bool owns(const Access &access) const;
  /// Whether the slot of `access` differs from its slot in the iteration
  /// before, as that of a prefetched tile does.
  bool alternates(const Access &access) const;
  bool defines(mlir::Value value) const {
    return block->getParent()->isAncestor(value.getParentRegion());
  }
};

/// The accesses of a call. All its buffers must have addresses.
llvm::SmallVector<Access, 0> accessesOf(ApiCall call, const Core &core);

/// The pipe whose later calls depend on the mode that `op` switches, if any.
std::optional<Pipe> pipeOfMode(mlir::Operation *op, bool onCubeCore);

/// For each node, the latest accesses that it must follow.
using Dependences = std::vector<llvm::SmallVector<Dependence, 2>>;
Dependences findDependences(const BlockPlan &plan, const Core &core);

/// Fills `plan` with flags and barriers, none of which the others imply.
void chooseFlags(BlockPlan &plan, const Dependences &dependences,
                 const Core &core);

/// Moves those of them that only a branch needs into it. If that changes
/// anything, the flags of `plan` must be chosen again.
bool sinkIntoBranches(BlockPlan &plan);

/// The accesses of `plan` as its parent sees them.
void summarize(const BlockPlan &plan, llvm::SmallVectorImpl<Access> &accesses);

/// Gives ids to the flags from one pipe to another, in `root` and within it,
/// and returns how many of those ids, from 0, are tokens.
int assignEventIds(BlockPlan &root, Pipe from, Pipe to, int available);

} // namespace tilewright::ascendc::sync
