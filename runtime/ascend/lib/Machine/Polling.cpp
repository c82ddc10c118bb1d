// Cores that poll global memory for a flag which another block sets.

#include "Machine/Grid.h"

namespace tilewright::sim {

namespace {

/// The kernel's variables are out of sight, so a loop that gives up cannot be
/// told from one that never ends. These are the repeats, of one read and of
/// all, after which it is taken for the latter.
constexpr int64_t kMostRounds = 1 << 20, kMostReads = 4 * kMostRounds;
/// A loop over more places than this is at work.
constexpr size_t kMostPlaces = 1024;

bool mayBeOfFlags(const Access &access, int64_t flagBytes) {
  // One read may fetch the flags of all cores.
  const int64_t flags = access.mode == AccessMode::Read ? 72 : 1;
  return divideUp(access.footprint.bytes * access.footprint.runs(), flags) <=
         flagBytes;
}

int64_t addressOf(const uint8_t *byte) {
  return reinterpret_cast<int64_t>(byte);
}

/// Calls `visit` with the address of each line, and the mask of its bytes.
template <int64_t Line, typename Visit>
void forEachLine(Range bytes, Visit visit) {
  for (int64_t line = bytes.begin / Line * Line; line < bytes.end;
       line += Line) {
    const int64_t first = std::max(bytes.begin, line) - line,
                  count = std::min(bytes.end, line + Line) - line - first;
    visit(line, ~uint64_t{0} >> (Line - count) << first);
  }
}

template <typename Visit>
void forEachBit(uint64_t mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1)
    visit(std::countr_zero(mask));
}

} // namespace

bool Polling::follows(const Access &access) const {
  return access.memory == Memory::GM && grid.options.blocks > 1 &&
         mayBeOfFlags(access, grid.options.flagBytes);
}

//===- Recognising a poll -------------------------------------------------===//

void Polling::notice(Core &core, const Instruction &call) {
  for (const Access &access : call.accesses) {
    if (access.memory != Memory::GM)
      continue;
    // A scalar atomic gives the old value, and says itself if it changes that.
    const bool reads =
        access.mode == AccessMode::Read ||
        (access.mode == AccessMode::Atomic && call.pipe == PIPE_S);
    if (!mayBeOfFlags(access, grid.options.flagBytes))
      core.polls.restart();
    else
      repeat(core, call.site, access.footprint, !reads);
  }
}

void Polling::noticeRound(Core &core, Site site, int64_t address) {
  if (grid.options.flagBytes > 0)
    repeat(core, site, {address}, /*writes=*/false);
}

void Polling::repeat(Core &core, Site site, const Footprint &footprint,
                     bool writes) {
  Polls &polls = core.polls;
  if (polls.recent.size() > kMostPlaces)
    polls.recent.clear();
  const size_t hash = hashOf(footprint) ^ (2 * size_t(site.line) + writes)
                                              << 40;
  auto [entry, isNew] = polls.recent.try_emplace(
      hash, Polls::Repeat{footprint, site, polls.streak});
  if (isNew)
    return polls.restart();
  polls.hasWritten |= writes;
  if (writes)
    return;
  Polls::Repeat &read = entry->second;
  read.count = std::exchange(read.streak, polls.streak) == polls.streak
                   ? read.count + 1
                   : 1;
  const bool isSpent = ++polls.reads > kMostReads || read.count > kMostRounds;
  if (isSpent && polls.hasWritten)
    polls.restart();
  else if (isSpent || read.count == polls.nextPause)
    pause(core, site, isSpent);
}

void Polling::pause(Core &core, Site site, bool isStuck) {
  Polls &polls = core.polls;
  polls.nextPause *= 4;
  polls.parkedAt = site;
  if (const int most = grid.residentBlocks(); grid.options.blocks > most) {
    if (isStuck)
      core.fail(
          {FaultKind::Deadlock,
           noteAt(
               site,
               "a wait on global memory needs all %ld blocks to run at once, "
               "but this chip runs at most %d",
               grid.options.blocks, most)});
    return;
  }
  polls.isParked = true;
  polls.isStuck = isStuck;
  core.block->meetsOtherBlocks = true;
  core.waitWhile([&] { return polls.isParked; });
}

std::vector<Polls::Repeat> Polls::repeated() const {
  std::vector<Repeat> all;
  for (const auto &[hash, read] : recent)
    if (read.streak == streak && read.count > 0 && !read.footprint.empty())
      all.push_back(read);
  std::ranges::sort(all, {}, [](const Repeat &read) {
    return std::pair(read.site.line, read.footprint.offset);
  });
  return all;
}

FaultNote Polling::describeWait(const Core &core) {
  const std::string who =
      text("%s of block %ld", core.name().c_str(), core.id.block);
  const std::vector<Polls::Repeat> reads = core.polls.repeated();
  if (reads.empty())
    return noteAt(core.polls.parkedAt, who + " is in a loop that nothing ends");
  return noteAt(reads.front().site, who + " waits for a change of " +
                                        core.grid->memory.describe(
                                            spanOf(reads.front().footprint)) +
                                        ", which no block is left to make");
}

//===- Hiding writes ------------------------------------------------------===//

void Polling::append(int64_t line, const Write &write) {
  std::vector<Write> &earlier = writes[line];
  Write *last = earlier.empty() ? nullptr : &earlier.back();
  if (!last || last->block != write.block || last->lane != write.lane ||
      last->kind != write.kind || publishedAt(*last) != BlockAccess::kNever)
    return earlier.push_back(write);
  forEachBit(write.mask & ~last->mask,
             [&](int byte) { last->old[byte] = write.old[byte]; });
  last->mask |= write.mask;
  last->time = write.time;
  last->known = write.known;
  last->span = hullOf(last->span, write.span);
}

void Polling::write(Core &core, pipe_t pipe, WriteKind kind, const uint8_t *at,
                    int64_t bytes, const std::function<void()> &store) {
  const Range span = {addressOf(at), addressOf(at) + bytes};
  Write write = {core.id.block, laneOf(core.index, pipe), core.lanes[pipe].time,
                 kind,          core.lanes[pipe].known,   span};
  if (pipe == PIPE_S && kind != WriteKind::Cached)
    write.known = core.publish(pipe);
  const std::scoped_lock lock(mutex);
  forEachLine<kLine>(span, [&](int64_t line, uint64_t mask) {
    write.mask = mask;
    forEachBit(mask, [&](int byte) {
      write.old[byte] = at[line + byte - span.begin];
    });
    append(line, write);
  });
  store();
}

void Polling::writeBack(Core &core, Range cacheLine) {
  const uint32_t time = core.lanes[PIPE_S].time;
  const Clock known = core.publish(PIPE_S);
  const std::scoped_lock lock(mutex);
  forEachLine<kLine>(cacheLine, [&](int64_t line, uint64_t mask) {
    const auto found = writes.find(line);
    if (found == writes.end())
      return;
    for (Write write : std::exchange(found->second, {})) {
      if (write.kind == WriteKind::Cached && write.block == core.id.block &&
          coreOfLane(write.lane) == core.index && (write.mask & mask)) {
        write.kind = WriteKind::Direct;
        write.time = time;
        write.known = known;
      }
      append(line, write);
    }
  });
}

bool Polling::isHidden(Write &write, const Core &reader, pipe_t pipe) {
  return write.block != reader.id.block &&
         publishedAt(write) > reader.lanes[pipe].known.epoch();
}

void Polling::read(const Core &core, pipe_t pipe, const uint8_t *from,
                   uint8_t *to, int64_t bytes) {
  const Range span = {addressOf(from), addressOf(from) + bytes};
  const std::scoped_lock lock(mutex);
  std::memcpy(to, from, bytes);
  // A program that is let through its races may count on their outcome.
  if (grid.options.keepGoing)
    return;
  forEachLine<kLine>(span, [&](int64_t line, uint64_t mask) {
    const auto found = writes.find(line);
    if (found == writes.end())
      return;
    for (Write &write : found->second)
      if ((write.mask & mask) && isHidden(write, core, pipe)) {
        forEachBit(write.mask & mask, [&](int byte) {
          to[line + byte - span.begin] = write.old[byte];
        });
        mask &= ~write.mask;
      }
  });
}

//===- Publishing them ----------------------------------------------------===//

bool Polling::Publication::covers(int byLane, uint32_t at, Range bytes) const {
  return clock[byLane] >= at ||
         (byLane == lane && at <= time && overlap(bytes, flag));
}

uint32_t Polling::publishedAt(Write &write) {
  const auto found = publications.find(write.block);
  if (found == publications.end() || write.kind == WriteKind::Cached)
    return write.published;
  for (; write.published == BlockAccess::kNever &&
         write.examined < found->second.size();
       ++write.examined)
    if (const Publication &next = found->second[write.examined];
        next.covers(write.lane, write.time, write.span))
      write.published = next.epoch;
  return write.published;
}

uint32_t Polling::publishedAt(const BlockAccess &entry) const {
  const PastAccess &access = entry.access;
  if (const auto found = publications.find(entry.block);
      found != publications.end())
    for (const Publication &next : found->second)
      if (next.covers(access.lane, access.time, spanOf(access.footprint)))
        return next.epoch;
  return BlockAccess::kNever;
}

bool Polling::acquire(Core &core, const Footprint &footprint,
                      bool onlyAtomics) {
  // A block that is further behind than this sees a later value, no more.
  constexpr ptrdiff_t kMostKept = 128;
  const uint32_t next = epoch + 1;
  uint32_t reached = 0;
  auto visit = [&](int64_t line, uint64_t mask) {
    const auto found = writes.find(line);
    if (found == writes.end())
      return;
    std::vector<Write> &all = found->second;
    for (Write &write : all) {
      if (!(write.mask & mask) || write.kind == WriteKind::Cached ||
          (onlyAtomics && write.kind != WriteKind::Atomic) ||
          !isHidden(write, core, PIPE_S))
        continue;
      if (write.published == BlockAccess::kNever) {
        write.published = epoch = next;
        publications[write.block].push_back(
            {next, write.known, write.lane, write.time, write.span});
      }
      reached = std::max(reached, write.published);
    }
    const auto recent = all.end() - std::min(kMostKept, std::ssize(all));
    all.erase(std::remove_if(all.begin(), recent,
                             [](const Write &write) {
                               return write.published != BlockAccess::kNever;
                             }),
              recent);
  };
  footprint.forEachRun([&](int64_t offset) {
    forEachLine<kLine>({offset, offset + footprint.bytes}, visit);
  });
  uint32_t &known = core.lanes[PIPE_S].known.epoch();
  known = std::max(known, reached);
  return reached > 0;
}

void Polling::followAtomics(Core &core, const Footprint &footprint) {
  const std::scoped_lock lock(mutex);
  acquire(core, footprint, /*onlyAtomics=*/true);
}

bool Polling::settle(std::span<const std::unique_ptr<Block>> blocks) {
  std::vector<Core *> parked;
  for (const std::unique_ptr<Block> &block : blocks)
    for (const std::unique_ptr<Core> &core : block->cores)
      if (core->polls.isParked)
        parked.push_back(core.get());

  for (Core *core : parked) {
    Polls &polls = core->polls;
    const std::vector<Polls::Repeat> reads = polls.repeated();
    for (const Polls::Repeat &read : reads)
      if (acquire(*core, read.footprint, /*onlyAtomics=*/false))
        polls.isParked = false;
    if (polls.isParked)
      continue;
    for (const Polls::Repeat &read : reads) {
      pollSites.emplace(read.site.file, read.site.line);
      polls.found.emplace(read.footprint.offset, read.footprint.end());
    }
    polls.restart();
  }
  auto goesOn = [](const Core *core) { return !core->polls.isParked; };
  // With no flag for any of them, they may yet give up by themselves.
  if (std::ranges::none_of(parked, goesOn))
    for (Core *core : parked)
      core->polls.isParked = core->polls.isStuck;
  return std::ranges::any_of(parked, goesOn);
}

bool Polling::isPoll(const Core &core, const PastAccess &access) const {
  if (access.mode != AccessMode::Read &&
      (access.mode != AccessMode::Atomic || pipeOfLane(access.lane) != PIPE_S))
    return false;
  return pollSites.contains({access.site.file, access.site.line}) ||
         core.polls.found.contains(
             {access.footprint.offset, access.footprint.end()});
}

} // namespace tilewright::sim
