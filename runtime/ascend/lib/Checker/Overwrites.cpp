// Results that are overwritten before anything reads them.

#include "Checker/Overwrites.h"

#include "Machine/Grid.h"

namespace tilewright::sim {

void Results::read(Range bytes) {
  for (auto span = spans.lower_bound(bytes.end);
       span != spans.begin() && (--span)->second.end > bytes.begin;)
    span->second.owner->wasRead = true;
}

Results::Spans::iterator Results::cutAt(int64_t offset) {
  const auto next = spans.lower_bound(offset);
  if (next == spans.begin())
    return next;
  Span &before = std::prev(next)->second;
  if (before.end <= offset)
    return next;
  return spans.emplace_hint(
      next, offset, Span{std::exchange(before.end, offset), before.owner});
}

std::optional<Results::Result> Results::replace(Range bytes,
                                                const Owner &owner) {
  std::optional<Result> lost;
  const auto end = cutAt(bytes.end);
  for (auto span = cutAt(bytes.begin); span != end; span = spans.erase(span))
    if (const Owner &old = span->second.owner;
        old.use_count() == 1 && !old->wasRead)
      lost = *old;
  if (owner)
    spans.emplace_hint(end, bytes.begin, Span{bytes.end, owner});
  return lost;
}

void Core::checkOverwrites(const Instruction &instruction) {
  auto forEachRun = [&](bool ofReads, auto visit) {
    for (const Access &access : instruction.accesses) {
      const bool reads = access.mode == AccessMode::Read ||
                         instruction.price->work == Work::Library ||
                         instruction.updatesInPlace;
      if (access.memory == Memory::GM || reads != ofReads)
        continue;
      Results &known =
          block->cores[access.owner]->results[static_cast<int>(access.memory)];
      access.footprint.forEachRun([&](int64_t offset) {
        visit(known, Range{offset, offset + access.footprint.bytes},
              access.memory);
      });
    }
  };
  forEachRun(true,
             [](Results &known, Range bytes, Memory) { known.read(bytes); });

  // A fill is no result: it is there in case nothing takes its place.
  Results::Owner owner;
  if (std::ranges::any_of(instruction.accesses, [](const Access &access) {
        return access.mode == AccessMode::Read;
      }))
    owner = std::make_shared<Results::Result>(
        Results::Result{instruction.api, instruction.site});
  std::optional<Fault> fault;
  forEachRun(false, [&](Results &known, Range bytes, Memory memory) {
    const std::optional<Results::Result> lost = known.replace(bytes, owner);
    if (!lost || fault)
      return;
    fault = {FaultKind::Overwritten,
             noteAt(instruction.site,
                    "%s overwrites bytes %ld to %ld of %s, and nothing "
                    "has read the result that lay there",
                    instruction.api, bytes.begin, bytes.end - 1,
                    nameOf(memory)),
             {noteAt(lost->site, "%s wrote it here", lost->api)}};
  });
  if (fault)
    report(std::move(*fault));
}

} // namespace tilewright::sim
