// Flags, barriers and mutexes within a core.

#include "Api/Sync.h"

namespace tilewright::sim {

using AscendC::HardEvent;

bool hasEvent(const Core &core, HardEvent event) {
  return sourceOf(event) != PIPE_ALL && targetOf(event) != PIPE_ALL &&
         core.hasPipe(sourceOf(event)) && core.hasPipe(targetOf(event));
}

// The n-th wait pairs with the n-th set, so a set is judged in program order.
void raiseFlag(const Context &call, HardEvent event, int id) {
  Core &core = call.core;
  Flag &flag = core.flags[{event, id}];
  if (flag.balance > 0)
    core.fail({FaultKind::Flag,
               noteAt(call.site,
                      "%s raises flag %s with id %d, which is "
                      "already raised; that can hang the device",
                      call.api, nameOf(event).c_str(), id),
               {noteAt(flag.lastSet,
                       "it was raised here, and no WaitFlag came between")}});
  ++flag.balance;
  flag.lastSet = call.site;
  const pipe_t from = sourceOf(event);
  core.issue(call.instruction("SetFlag", from, from, targetOf(event), id),
             [&core, &flag, from] {
               flag.raised.push_back({core.publish(from)});
               return true;
             });
}

void awaitFlag(const Context &call, HardEvent event, int id) {
  Flag &flag = call.core.flags[{event, id}];
  --flag.balance;
  const pipe_t to = targetOf(event);
  call.core.await(call.instruction("WaitFlag", to, sourceOf(event), to, id),
                  flag.raised);
}

/// Whether a flag that the kernel names applies on this core.
static bool checkFlag(const Context &call, HardEvent event, int id) {
  const Core &core = call.core;
  const bool involvesScalar =
      sourceOf(event) == PIPE_S || targetOf(event) == PIPE_S;
  const bool handWritten = core.options->assumeAutoSync;
  if (!hasEvent(core, event) && handWritten)
    return false;
  if (!hasEvent(core, event) ||
      (core.isCube && involvesScalar &&
       !call.chip.has(Feature::CubeScalarEvents) && !handWritten))
    call.fail(FaultKind::Flag, "%s: a %s core of %s has no event %s", call.api,
              core.isCube ? "cube" : "vector", call.chip.name,
              nameOf(event).c_str());
  if (id < 0 || id >= kEventIds)
    call.fail(FaultKind::Flag,
              "%s: the event id is %d, but ids run from 0 to 7", call.api, id);
  // A TPipe knows which of the reserved ids are free.
  if (id >= kUnreservedEventIds &&
      !(core.pipe.eventsEverGiven[static_cast<int>(event)] >> id & 1))
    call.fail(
        FaultKind::Flag,
        "%s: event id %d is reserved; use 0 to 5, or take ids from the TPipe",
        call.api, id);
  return true;
}

void setFlag(HardEvent event, int id, Site site) {
  if (const Context call("SetFlag", site); checkFlag(call, event, id))
    raiseFlag(call, event, id);
}

void waitFlag(HardEvent event, int id, Site site) {
  if (const Context call("WaitFlag", site); checkFlag(call, event, id))
    awaitFlag(call, event, id);
}

void drainCore(const Context &call) {
  Core &core = call.core;
  core.announce(call.instruction("PipeBarrier", PIPE_ALL));
  core.finishQueued();
  for (int pipe = 0; pipe < kPipes; ++pipe)
    core.lanes[PIPE_S].known.join(core.publish(static_cast<pipe_t>(pipe)));
}

void pipeBarrier(pipe_t pipe, Site site) {
  const Context call("PipeBarrier", site);
  Core &core = call.core;
  if (pipe == PIPE_ALL)
    return drainCore(call);
  if (pipe == PIPE_S)
    call.fail(
        FaultKind::InvalidArgument,
        "PipeBarrier<PIPE_S> is illegal; the scalar pipe needs no barrier");
  if (!core.hasPipe(pipe) && !core.options->assumeAutoSync)
    call.fail(FaultKind::InvalidArgument, "PipeBarrier: %s has no pipe %s",
              core.name().c_str(), nameOf(pipe));
  if (core.hasPipe(pipe))
    core.issue(call.instruction("PipeBarrier", pipe), [&core, pipe] {
      core.lanes[pipe].known = core.publish(pipe);
      return true;
    });
}

// Later instructions are issued only once earlier scalar accesses have ended.
void dataBarrier(Site site) {
  Core &core = Core::current();
  core.announce({"DataSyncBarrier", site, PIPE_S, "DataSyncBarrier"});
  core.grid->polling.noticeRound(core, site);
  core.lanes[PIPE_S].known = core.publish(PIPE_S);
}

static MutexState &mutexOf(const Context &call, int id) {
  constexpr int kMutexes = 28;
  if (!call.chip.has(Feature::Mutexes))
    call.fail(FaultKind::InvalidArgument, "%s has no mutexes", call.chip.name);
  if (id >= kMutexes)
    call.fail(FaultKind::Flag, "the mutex id is %d, but ids run from 0 to %d",
              id, kMutexes - 1);
  call.core.mutexes.resize(kMutexes);
  return call.core.mutexes[id];
}

void lockMutex(pipe_t pipe, int id, Site site) {
  const Context call("Lock", site);
  Core &core = call.core;
  MutexState &mutex = mutexOf(call, id);
  if (pipe == PIPE_ALL || !core.hasPipe(pipe))
    return;
  if (mutex.holder)
    core.fail(
        {FaultKind::Flag,
         noteAt(site,
                "Lock of mutex %d comes before the Unlock of its last Lock",
                id),
         {noteAt(mutex.lockSite, "it was locked here")}});
  mutex.holder = pipe;
  mutex.lockSite = site;
  core.issue(call.instruction("Lock", pipe, id),
             [&core, &mutex, pipe, ticket = mutex.locksIssued++] {
               if (mutex.unlocksDone != ticket)
                 return false;
               core.lanes[pipe].known.join(mutex.released);
               return true;
             });
}

void unlockMutex(pipe_t pipe, int id, Site site) {
  const Context call("Unlock", site);
  Core &core = call.core;
  MutexState &mutex = mutexOf(call, id);
  if (pipe == PIPE_ALL || !core.hasPipe(pipe))
    return;
  if (mutex.holder != pipe)
    call.fail(FaultKind::Flag,
              "Unlock of mutex %d on %s, which has not locked it", id,
              nameOf(pipe));
  mutex.holder.reset();
  core.issue(call.instruction("Unlock", pipe, id), [&core, &mutex, pipe] {
    mutex.released = core.publish(pipe);
    ++mutex.unlocksDone;
    return true;
  });
}

} // namespace tilewright::sim

AscendC::MutexID AscendC::AllocMutexID(const sim::Site &site) {
  const sim::Context call("AllocMutexID", site);
  MutexID id = 0;
  while (std::exchange(sim::mutexOf(call, id).allocated, true))
    ++id;
  return id;
}

void AscendC::ReleaseMutexID(MutexID id, const sim::Site &site) {
  sim::mutexOf({"ReleaseMutexID", site}, id).allocated = false;
}
