// Flags, barriers and mutexes within a core.

#include "Api/Sync.h"

namespace tilewright::sim {

using AscendC::HardEvent;

static pipe_t sourceOf(HardEvent event) {
  return static_cast<pipe_t>(static_cast<int>(event) / 8);
}
static pipe_t targetOf(HardEvent event) {
  return static_cast<pipe_t>(static_cast<int>(event) % 8);
}

bool hasEvent(const Core &core, HardEvent event) {
  return sourceOf(event) != PIPE_ALL && targetOf(event) != PIPE_ALL &&
         core.hasPipe(sourceOf(event)) && core.hasPipe(targetOf(event));
}

std::string nameOf(HardEvent event) {
  return eventName(sourceOf(event), targetOf(event));
}

static size_t findFlag(Core &core, HardEvent event, int id) {
  const int key = static_cast<int>(event) << 8 | id;
  const size_t index =
      std::ranges::find(core.flags, key, &Flag::key) - core.flags.begin();
  if (index == core.flags.size())
    core.flags.push_back({key});
  return index;
}

// The n-th wait pairs with the n-th set, so a set is judged in program order.
void raiseFlag(Core &core, const char *api, HardEvent event, int id,
               Site site) {
  const size_t index = findFlag(core, event, id);
  Flag &flag = core.flags[index];
  if (flag.balance > 0)
    core.fail({FaultKind::Flag,
               noteAt(site, text("%s raises flag %s with id %d, which is "
                                 "already raised; that can hang the device",
                                 api, nameOf(event).c_str(), id)),
               {noteAt(flag.lastSet,
                       "it was raised here, and no WaitFlag came between")}});
  ++flag.balance;
  flag.lastSet = site;
  const pipe_t from = sourceOf(event);
  core.issue({.api = api,
              .site = site,
              .pipe = from,
              .price = "SetFlag",
              .amounts = {from, targetOf(event), id}},
             [&core, index, from] {
               core.flags[index].raised.push_back(core.publish(from));
               return true;
             });
}

void awaitFlag(Core &core, const char *api, HardEvent event, int id,
               Site site) {
  const size_t index = findFlag(core, event, id);
  --core.flags[index].balance;
  const pipe_t to = targetOf(event);
  core.issue({.api = api,
              .site = site,
              .pipe = to,
              .price = "WaitFlag",
              .amounts = {sourceOf(event), to, id}},
             [&core, index, to] {
               std::vector<Clock> &raised = core.flags[index].raised;
               if (raised.empty())
                 return false;
               core.lanes[to].known.join(raised.front());
               raised.erase(raised.begin());
               return true;
             });
}

/// Whether a flag that the kernel names applies on this core.
static bool checkFlag(Core &core, const char *api, HardEvent event, int id,
                      Site site) {
  const bool involvesScalar =
      sourceOf(event) == PIPE_S || targetOf(event) == PIPE_S;
  const bool handWritten = core.options->assumeAutoSync;
  if (!hasEvent(core, event) && handWritten)
    return false;
  if (!hasEvent(core, event) ||
      (core.isCube && involvesScalar &&
       !core.chip->has(Feature::CubeScalarEvents) && !handWritten))
    core.fail(FaultKind::Flag, site, "%s: a %s core of %s has no event %s", api,
              core.isCube ? "cube" : "vector", core.chip->name,
              nameOf(event).c_str());
  if (id < 0 || id >= kEventIds)
    core.fail(FaultKind::Flag, site,
              "%s: the event id is %d, but ids run from 0 to 7", api, id);
  // A TPipe knows which of the reserved ids are free.
  if (id >= kUnreservedEventIds &&
      !(core.pipe.eventsEverGiven[static_cast<int>(event)] >> id & 1))
    core.fail(
        FaultKind::Flag, site,
        "%s: event id %d is reserved; use 0 to 5, or take ids from the TPipe",
        api, id);
  return true;
}

void setFlag(HardEvent event, int id, Site site) {
  if (Core &core = Core::current(); checkFlag(core, "SetFlag", event, id, site))
    raiseFlag(core, "SetFlag", event, id, site);
}

void waitFlag(HardEvent event, int id, Site site) {
  if (Core &core = Core::current();
      checkFlag(core, "WaitFlag", event, id, site))
    awaitFlag(core, "WaitFlag", event, id, site);
}

void drainCore(Core &core, const char *api, Site site) {
  core.announce({api, site, PIPE_ALL, "PipeBarrier"});
  core.finishQueued();
  for (int pipe = 0; pipe < kPipes; ++pipe)
    core.lanes[PIPE_S].known.join(core.publish(static_cast<pipe_t>(pipe)));
}

void pipeBarrier(pipe_t pipe, Site site) {
  Core &core = Core::current();
  if (pipe == PIPE_ALL)
    return drainCore(core, "PipeBarrier", site);
  if (pipe == PIPE_S)
    core.fail(
        FaultKind::InvalidArgument, site,
        "PipeBarrier<PIPE_S> is illegal; the scalar pipe needs no barrier");
  if (!core.hasPipe(pipe) && !core.options->assumeAutoSync)
    core.fail(FaultKind::InvalidArgument, site,
              "PipeBarrier: %s has no pipe %s", core.name().c_str(),
              nameOf(pipe));
  if (core.hasPipe(pipe))
    core.issue({"PipeBarrier", site, pipe, "PipeBarrier"}, [&core, pipe] {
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

static MutexState &mutexOf(Core &core, int id, Site site) {
  constexpr int kMutexes = 28;
  if (!core.chip->has(Feature::Mutexes))
    core.fail(FaultKind::InvalidArgument, site, "%s has no mutexes",
              core.chip->name);
  if (id >= kMutexes)
    core.fail(FaultKind::Flag, site,
              "the mutex id is %d, but ids run from 0 to %d", id, kMutexes - 1);
  core.mutexes.resize(kMutexes);
  return core.mutexes[id];
}

void lockMutex(pipe_t pipe, int id, Site site) {
  Core &core = Core::current();
  MutexState &mutex = mutexOf(core, id, site);
  if (pipe == PIPE_ALL || !core.hasPipe(pipe))
    return;
  if (mutex.holder)
    core.fail(
        {FaultKind::Flag,
         noteAt(
             site,
             text("Lock of mutex %d comes before the Unlock of its last Lock",
                  id)),
         {noteAt(mutex.lockSite, "it was locked here")}});
  mutex.holder = pipe;
  mutex.lockSite = site;
  core.issue({.api = "Lock",
              .site = site,
              .pipe = pipe,
              .price = "Lock",
              .amounts = {id}},
             [&core, &mutex, pipe, ticket = mutex.locksIssued++] {
               if (mutex.unlocksDone != ticket)
                 return false;
               core.lanes[pipe].known.join(mutex.released);
               return true;
             });
}

void unlockMutex(pipe_t pipe, int id, Site site) {
  Core &core = Core::current();
  MutexState &mutex = mutexOf(core, id, site);
  if (pipe == PIPE_ALL || !core.hasPipe(pipe))
    return;
  if (mutex.holder != pipe)
    core.fail(FaultKind::Flag, site,
              "Unlock of mutex %d on %s, which has not locked it", id,
              nameOf(pipe));
  mutex.holder.reset();
  core.issue({.api = "Unlock",
              .site = site,
              .pipe = pipe,
              .price = "Unlock",
              .amounts = {id}},
             [&core, &mutex, pipe] {
               mutex.released = core.publish(pipe);
               ++mutex.unlocksDone;
               return true;
             });
}

int allocateMutex(Site site) {
  int id = 0;
  while (std::exchange(mutexOf(Core::current(), id, site).allocated, true))
    ++id;
  return id;
}

void releaseMutex(int id, Site site) {
  mutexOf(Core::current(), id, site).allocated = false;
}

} // namespace tilewright::sim
