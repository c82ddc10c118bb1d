// The flags that guard hand-overs.
//
// A channel is a queue of slots with two counting flags. The producer waits for
// `free`, writes a slot and sets `ready`; the consumer waits for `ready`, reads
// the slot and sets `free`.

#pragma once

#include "Ascend/Mixed/Cores.h"
#include "Ascend/Mixed/HandOver.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tilewright::mixed {

/// The producer's or the consumer's side of a channel.
struct ChannelEnd {
  CoreKind core;
  Pipe pipe;
  /// The ops that touch the slot.
  llvm::SmallVector<mlir::Operation *> users = {};
  /// Runs once for each slot that passes, and holds all the users.
  mlir::Block *block = nullptr;
  /// The stage loop whose body `block` is, or null.
  mlir::scf::ForOp stage = {};
};

struct Channel {
  /// Hand-overs between the same two stages share their flags.
  llvm::SmallVector<HandOver, 1> handOvers;
  ChannelEnd producer;
  ChannelEnd consumer;
  int64_t slots = 1;
  /// Whether the consumer's stage takes the slots of the previous group.
  bool isReadLate = false;
  int64_t readyId = 0;
  /// Nothing if no slot is used twice, or other flags imply this one.
  std::optional<int64_t> freeId = {};
};

/// Gives flags below `idCount` to as many hand-overs as it can, and changes no
/// IR. The rest are ordinary global memory.
std::vector<Channel> planChannels(mlir::func::FuncOp function, int64_t idCount);

void insertFlags(mlir::func::FuncOp function, const Channel &channel);

} // namespace tilewright::mixed
