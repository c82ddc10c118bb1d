// Synchronisation between cores, of one block or of several.

#include "Api/Sync.h"

namespace tilewright::sim {

namespace {

/// The first part of a post's key.
enum Meeting : uint8_t {
  AllOfAKind,
  NeighbourPair,
  HardBarrier,
  SoftBarrier,
  Message,
  Group
};

constexpr int kFlagIds = 16;
constexpr size_t kCounterLimit = 15;

int64_t countCores(const Core &core, bool cube, bool vector) {
  const KernelKind &kind = core.grid->kernel.kind;
  return core.id.blocks * (cube * kind.cubeCores + vector * kind.vectorCores);
}

/// Cores can only meet if they all run at once.
void meetOtherBlocks(const Context &call) {
  Core &core = call.core;
  const KernelKind &kind = core.grid->kernel.kind;
  const Part &part = core.grid->part;
  const int most = core.grid->residentBlocks();
  if (core.id.blocks > most)
    call.fail(FaultKind::Deadlock,
              "%s needs all %ld blocks to run at once, but %s runs at most %d",
              call.api, core.id.blocks,
              part.isVendors() ? part.name : part.chip.name, most);
  if (!kind.startsAtOnce && !core.options->assumeAutoSync)
    call.fail(FaultKind::Deadlock,
              "%s needs a __schedmode__(1) kernel, or two streams can each "
              "hold cores that the other waits for",
              call.api);
  core.block->meetsOtherBlocks = true;
}

void push(Core &core, std::vector<Signal> &counter, const Signal &signal,
          int id) {
  if (counter.size() == kCounterLimit)
    core.fail(
        {FaultKind::Flag,
         noteAt(signal.site,
                "cross-core flag %d can be set 16 times before a wait, which "
                "overflows its counter; the waiter must signal back",
                id)});
  counter.push_back(signal);
}

/// Adds one vector core's set, and gives the joint signal once both have one.
std::optional<Signal> joinHalves(Core &core, int mode, int id,
                                 const Signal &signal) {
  if (core.id.subBlocks == 1)
    return signal;
  auto &halves = core.block->halfSignals[{mode, id}];
  push(core, halves[core.id.subBlock], signal, id);
  if (halves[0].empty() || halves[1].empty())
    return std::nullopt;
  Signal joint = halves[0].front();
  joint.clock.join(halves[1].front().clock);
  for (std::vector<Signal> &side : halves)
    side.erase(side.begin());
  return joint;
}

void send(Core &core, int mode, int id, const Signal &signal) {
  Block &block = *core.block;
  auto post = [&](Post::Key key, int64_t participants) {
    block.posts.push_back({key, participants, core.index, id, signal});
  };
  if (mode == 0)
    return post({AllOfAKind, core.isCube, id},
                countCores(core, core.isCube, !core.isCube));
  // Without a cube core, the two vector cores of a group are neighbouring
  // blocks.
  if (mode == 1 && block.cores.size() == 1)
    return post({NeighbourPair, core.id.block / 2, id}, 2);
  if (mode == 4 && core.isCube)
    return push(core, block.cores[1 + id / kFlagIds]->inbox[id % kFlagIds],
                signal, id);
  if (mode == 4)
    return push(core, block.cores[0]->inbox[id + kFlagIds * core.id.subBlock],
                signal, id);

  const std::optional<Signal> joint = joinHalves(core, mode, id, signal);
  const bool toCube = mode == 2 && !core.isCube;
  for (std::unique_ptr<Core> &target : block.cores)
    if (joint && target->isCube == toCube)
      push(core, target->inbox[id], *joint, id);
}

void checkFlag(Operation &call, int mode, int id) {
  const Core &core = call.core;
  call.require(core.grid->kernel.kind.mixed ||
                   (core.options->assumeAutoSync && mode < 2),
               "cross-core flags work only in a __mix__ kernel");
  call.require(mode <= 2 || mode == 4, "the mode must be 0, 1, 2 or 4");
  if (mode == 4)
    call.requireFeature(Feature::CrossCoreMode4, "mode 4");
  if (call.record.pipe == PIPE_ALL || !core.hasPipe(call.record.pipe))
    call.fail(FaultKind::InvalidArgument, "%s cannot name PIPE_%s on %s",
              call.api, nameOf(call.record.pipe), core.name().c_str());
  const int ids = mode == 4 && core.isCube
                      ? kFlagIds * core.grid->kernel.kind.vectorCores
                      : kFlagIds;
  if (id < 0 || id >= ids)
    call.fail(FaultKind::Flag,
              "%s: the flag id is %d, but ids run from 0 to %d", call.api, id,
              ids - 1);
  // Hand-written code may have all 16, if it does without SyncAll.
  if (id % kFlagIds >= 11 && id % kFlagIds <= 14 &&
      (!core.options->assumeAutoSync || core.registers.usedSyncAll))
    call.fail(FaultKind::Flag,
              "%s: flag id %d is reserved for SyncAll; use 0 to 10", call.api,
              id);
  call.setAmounts(mode, id);
}

/// Cube cores take part in the hardware's barrier alone.
void rendezvous(const Context &call, Post::Key key, int64_t participants,
                bool waits) {
  Core &core = call.core;
  if (core.isCube && key[0] != HardBarrier)
    return;
  meetOtherBlocks(call);
  drainCore(call);
  const Signal signal = {core.lanes[PIPE_S].known, call.site};
  core.block->posts.push_back({key, participants, core.index,
                               waits ? Core::kRendezvousSlot : -1, signal});
  const bool vectorOnly = key[0] != HardBarrier || key[1];
  const Priced price = key[0] == HardBarrier || key[0] == SoftBarrier
                           ? Priced("SyncAll")
                           : Priced("IBWait");
  if (waits)
    core.await(call.instruction(price, PIPE_S, vectorOnly),
               core.inbox[Core::kRendezvousSlot]);
}

} // namespace

void crossCoreSet(int mode, pipe_t pipe, int id, Site site) {
  Operation call("CrossCoreSetFlag", site, pipe);
  Core &core = call.core;
  checkFlag(call, mode, id);
  const KernelKind &kind = core.grid->kernel.kind;
  call.require(pipe != PIPE_S || mode == 4, "only mode 4 takes PIPE_S");
  call.require(mode != 1 || !core.isCube, "mode 1 is for vector cores");
  call.require(mode < 2 || (kind.cubeCores > 0 && kind.vectorCores > 0),
               "modes 2 and 4 need both kinds of core");
  if (mode == 0 || core.block->cores.size() == 1)
    meetOtherBlocks(call);
  core.issue(call.record, [&core, mode, pipe, id, site] {
    send(core, mode, id, {core.publish(pipe), site});
    return true;
  });
}

void crossCoreWait(int mode, pipe_t pipe, int id, Site site) {
  Core &core = Core::current();
  Operation call("CrossCoreWaitFlag", site,
                 core.chip->has(Feature::CrossCoreWaitIsPerPipe) ? pipe
                                                                 : PIPE_S);
  checkFlag(call, mode, id);
  // Giving the sender a turn first spares most of the queueing.
  if (core.inbox[id].empty()) {
    ++core.block->progress;
    core.yield();
  }
  core.await(call.record, core.inbox[id]);
}

void syncAll(bool vectorOnly, Site site) {
  const Context call("SyncAll", site);
  Core &core = call.core;
  if (vectorOnly && core.isCube)
    return;
  // The vendor's compiler makes a kernel that calls it a mixed one.
  if (!core.grid->kernel.kind.mixed && !core.options->assumeAutoSync)
    call.fail(FaultKind::InvalidArgument,
              "SyncAll works only in a __mix__ kernel; __mix__(0, 1) has "
              "vector cores alone");
  core.registers.usedSyncAll = true;
  rendezvous(call, {HardBarrier, vectorOnly},
             countCores(core, !vectorOnly, true), true);
}

void softSyncAll(int64_t cores, Site site) {
  rendezvous({"SyncAll", site}, {SoftBarrier},
             cores > 0 ? cores : countCores(Core::current(), false, true),
             true);
}

void signalCore(const char *api, bool isSender, int64_t sender, int64_t event,
                Site site) {
  rendezvous({api, site}, {Message, sender, event}, 2, !isSender);
}

void groupBarrier(const void *workspace, int64_t cores, bool waits, Site site) {
  rendezvous({waits ? "Wait" : "Arrive", site},
             {Group, reinterpret_cast<int64_t>(workspace), 0}, cores, waits);
}

void passTurn(bool isSender, Site site) {
  const Core &core = Core::current();
  const int64_t sender =
      core.id.block * core.id.subBlocks + core.id.subBlock - !isSender;
  if (sender >= 0 && sender + 1 < countCores(core, false, true))
    signalCore(isSender ? "NotifyNextBlock" : "WaitPreBlock", isSender, sender,
               -1, site);
}

} // namespace tilewright::sim
