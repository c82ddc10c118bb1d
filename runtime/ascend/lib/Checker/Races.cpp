// Races between the pipes and cores of one block.

#include "Machine/Grid.h"

namespace tilewright::sim {

History *Core::historyOf(const Access &access) {
  if (access.memory != Memory::GM)
    return &block->cores[access.owner]
                ->histories[static_cast<int>(access.memory)];
  return grid->memory.regions[access.owner].writable
             ? &block->histories[access.owner]
             : nullptr;
}

PastAccess Core::entryFor(const Instruction &instruction,
                          const Access &access) {
  const Lane &lane = lanes[instruction.pipe];
  return {access.footprint,
          instruction.site,
          instruction.api,
          lane.time,
          lane.known.epoch(),
          static_cast<uint8_t>(laneOf(index, instruction.pipe)),
          access.mode,
          instruction.orderedInPipe,
          instruction.unitFlag && access.memory == Memory::L0C};
}

void Core::recordAccess(const Instruction &instruction, const Access &access) {
  if (History *history = historyOf(access))
    history->add(entryFor(instruction, access));
  if (access.mode == AccessMode::Write && access.memory >= Memory::L1 &&
      access.memory <= Memory::L0B)
    block->cores[access.owner]->forgetProvenance(access);
}

void Core::checkAccesses(const Instruction &instruction) {
  Lane &lane = lanes[instruction.pipe];
  for (const Access &access : instruction.accesses) {
    const History *history = historyOf(access);
    if (!history)
      continue;
    const PastAccess next = entryFor(instruction, access);
    history->findUnordered(
        next, lane.known, [&](const PastAccess &past, Range bytes) {
          const bool sameCore = coreOfLane(past.lane) == index;
          const pipe_t other = pipeOfLane(past.lane);
          if (past.lane == next.lane ? past.orderedInPipe
                                     : past.unitFlag && next.unitFlag)
            return;
          if (sameCore && (past.mode == AccessMode::WriteBack ||
                           next.mode == AccessMode::WriteBack))
            return;
          // The vendor's compiler puts a flag here, on vector cores only.
          if (options->assumeAutoSync && sameCore && !isCube &&
              (other == PIPE_S || instruction.pipe == PIPE_S))
            return lane.known.join(publish(other));
          reportRace(past, next, access.memory, bytes);
        });
    if (access.memory == Memory::GM && instruction.pipe != PIPE_S)
      checkAgainstCaches(*this, instruction, access);
  }
  for (const Access &access : instruction.accesses)
    recordAccess(instruction, access);
  if (options->checkOverwrites)
    checkOverwrites(instruction);
  if (options->recordCalls && id.block == 0)
    grid->result.calls.push_back(
        {instruction.api, nameOf(instruction.pipe), instruction.site.line,
         laneOf(index, instruction.pipe), lane.time, lane.known});
}

/// What to put between two accesses of one core.
static std::string remedy(const Core &core, pipe_t from, pipe_t to) {
  const bool hasNoEvent = core.isCube && (from == PIPE_S || to == PIPE_S ||
                                          to == PIPE_MTE3 || from == PIPE_MTE3);
  if (from == to || hasNoEvent)
    return text("PipeBarrier<PIPE_%s>() between the two",
                nameOf(from == to ? from : PIPE_ALL));
  const std::string event = nameOf(eventOf(from, to));
  return text("SetFlag<HardEvent::%s> after it and WaitFlag<HardEvent::%s> "
              "before the other",
              event.c_str(), event.c_str());
}

void Core::reportRace(const PastAccess &earlier, const PastAccess &later,
                      Memory where, Range bytes) {
  const pipe_t from = pipeOfLane(earlier.lane), to = pipeOfLane(later.lane);
  const Core &other = *block->cores[coreOfLane(earlier.lane)];
  const std::string place = where == Memory::GM
                                ? grid->memory.describe(bytes)
                                : text("bytes %ld to %ld of %s", bytes.begin,
                                       bytes.end - 1, nameOf(where));
  if (earlier.mode == AccessMode::WriteBack ||
      later.mode == AccessMode::WriteBack)
    return report(falseSharing(place, later.site, earlier.site, other.name()));

  const std::string owner =
      &other == this ? nameOf(from)
                     : text("%s of %s", nameOf(from), other.name().c_str());
  const std::string advice =
      &other == this ? remedy(*this, from, to)
                     : text("CrossCoreSetFlag on PIPE_%s after it and "
                            "CrossCoreWaitFlag before the other",
                            nameOf(from));
  report(
      {FaultKind::Race,
       noteAt(later.site,
              "%s on %s %s %s, while an earlier %s on %s may still be running",
              later.api, nameOf(to), verbOf(later.mode), place.c_str(),
              earlier.api, owner.c_str()),
       {noteAt(earlier.site, "that %s %s them here; %s would order them",
               earlier.api, verbOf(earlier.mode), advice.c_str())}});
}

} // namespace tilewright::sim
