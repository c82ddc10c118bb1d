// Ranks the source lines by their time, and says why the first ones take it.

#include "Profile/Analysis.h"

#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace llvm;

namespace tilewright::profile {
namespace {

constexpr size_t kRankedLines = 10;
/// A line below this share of the run is not worth a change.
constexpr double kLeastShare = 0.1;
/// A pipe or a memory that is this busy gains nothing by more overlap.
constexpr double kSaturated = 0.75;
/// Fewer calls on a core are no loop.
constexpr int64_t kFewestCalls = 4, kFewestScalars = 32;
/// With so many products for each result, K is worth splitting.
constexpr int64_t kLongSum = 16;

constexpr StringLiteral kIdleCores = "idle cores";

/// The calls of one line on one pipe.
struct Tally {
  SourceRange where;
  /// Summed over the cores.
  sim::SiteCost all{};
  std::map<uint16_t, double> cyclesByCore;
};

class Examiner {
public:
  Examiner(const Analysis &analysis, const LineCost &line, const Tally &tally)
      : analysis(analysis), timing(analysis.timing), line(line), all(tally.all),
        cores(int64_t(tally.cyclesByCore.size())) {}

  std::vector<Finding> run() const {
    std::vector<Finding> findings;
    for (auto check :
         {&Examiner::idleCores, &Examiner::scalarLoop, &Examiner::shortRows,
          &Examiner::oneBuffer, &Examiner::repeatedReads})
      if (std::optional<Finding> found = (this->*check)())
        findings.push_back(std::move(*found));
    return findings;
  }

private:
  int64_t callsOn(int pipe) const {
    int64_t calls = 0;
    for (const sim::SiteCost &cost : timing.costs)
      calls += cost.pipe == pipe ? cost.calls : 0;
    return calls;
  }
  bool isMemorySaturated() const {
    return std::max(timing.globalBusy, timing.l2Busy) >
           kSaturated * timing.cycles;
  }

  std::optional<Finding> idleCores() const {
    auto available =
        int64_t(timing.constants.cubeCores) * (line.onCube ? 1 : 2);
    // As many as would do the same work, if each were as busy as the busiest.
    auto used = int64_t(std::ceil(all.cycles / line.cycles - 0.01));
    if (2 * used > available || isMemorySaturated())
      return std::nullopt;
    bool splitsK =
        line.onCube &&
        callsOn(PIPE_M) >= kLongSum * std::max<int64_t>(callsOn(PIPE_FIX), 1);
    return Finding{
        kIdleCores,
        formatv("its work fills {0} of the {1} {2} cores", used, available,
                kindOf(line.onCube)),
        splitsK
            ? "split-K: give each block a part of K, and `atomic_add` the sums"
            : "launch more blocks, and take smaller tiles if there are too "
              "few"};
  }

  std::optional<Finding> scalarLoop() const {
    if (line.pipe != PIPE_S || all.calls < kFewestScalars * cores)
      return std::nullopt;
    return Finding{
        "a scalar loop",
        formatv("the scalar unit reads or writes {0} elements, one at a time",
                all.calls),
        "use a tile op, or another dtype; `remarks=True` names what the chip "
        "lacks"};
  }

  std::optional<Finding> shortRows() const {
    if (all.runs < kFewestCalls * cores ||
        double(all.bytes) > double(all.runs) * timing.constants.rowBytes / 2)
      return std::nullopt;
    return Finding{
        "short rows",
        formatv("it moves rows of {0} bytes, and one of {1:F0} takes no longer",
                all.bytes / all.runs, timing.constants.rowBytes),
        "make the tile longer along the array's contiguous axis"};
  }

  std::optional<Finding> oneBuffer() const {
    auto isSaturated = [&](const PipeUse &use) {
      return use.mostWork > kSaturated * timing.cycles;
    };
    if (all.calls < kFewestCalls * cores || 2 * all.inSameBuffer <= all.calls ||
        isMemorySaturated() || any_of(analysis.pipes, isSaturated))
      return std::nullopt;
    return Finding{
        "one buffer",
        "each transfer waits until the tile before it is done with",
        "take smaller tiles, so that two fit, and leave `multi_buffer` on"};
  }

  std::optional<Finding> repeatedReads() const {
    // A load that keeps ahead of a busy unit costs nothing.
    auto hidesIt = [&](const PipeUse &use) {
      return use.pipe != line.pipe && use.mostWork > kSaturated * timing.cycles;
    };
    if (3 * all.repeatedBytes < 2 * all.bytes || all.bytes == 0 ||
        any_of(analysis.pipes, hidesIt))
      return std::nullopt;
    int64_t first = all.bytes - all.repeatedBytes;
    return Finding{
        "read many times",
        first > 0 ? formatv("it reads each of its bytes {0:F0} times",
                            double(all.bytes) / double(first))
                        .str()
                  : "it reads only what has been read or written before",
        "load it in front of the loop, or make the tiles that share it larger"};
  }

  const Analysis &analysis;
  const sim::Timing &timing;
  const LineCost &line;
  const sim::SiteCost &all;
  int64_t cores;
};

} // namespace

std::vector<LineCost> rankLines(const Analysis &analysis) {
  const sim::Timing &timing = analysis.timing;
  using Line = std::pair<std::string, unsigned>;
  std::map<Line, std::map<std::pair<bool, int>, Tally>> tallies;
  std::vector<SourceRange> places;
  for (uint32_t site = 0; site < timing.sites.size(); ++site)
    places.push_back(analysis.placeOf(site));
  for (const sim::SiteCost &cost : timing.costs) {
    const SourceRange &where = places[cost.site];
    Tally &tally = tallies[{where.file, where.line}]
                          [{timing.cores[cost.core].isCube, cost.pipe}];
    tally.where = where;
    tally.cyclesByCore[cost.core] += cost.cycles;
    tally.all.cycles += cost.cycles;
    using Cost = sim::SiteCost;
    for (auto count : {&Cost::calls, &Cost::inSameBuffer, &Cost::bytes,
                       &Cost::runs, &Cost::repeatedBytes})
      tally.all.*count += cost.*count;
  }

  std::vector<LineCost> lines;
  for (const auto &byPipe : make_second_range(tallies)) {
    LineCost longest{};
    std::vector<Finding> findings;
    for (const auto &[unit, tally] : byPipe) {
      LineCost line{tally.where,
                    unit.first,
                    unit.second,
                    *max_element(make_second_range(tally.cyclesByCore)),
                    {}};
      if (line.cycles >= kLeastShare * timing.cycles)
        for (const Finding &found : Examiner(analysis, line, tally).run())
          if (!is_contained(map_range(findings, std::mem_fn(&Finding::cause)),
                            found.cause))
            findings.push_back(found);
      if (line.cycles >= longest.cycles)
        longest = line;
    }
    longest.findings = std::move(findings);
    lines.push_back(std::move(longest));
  }
  llvm::sort(lines, [](const LineCost &a, const LineCost &b) {
    return std::tie(b.cycles, a.where.line) < std::tie(a.cycles, b.where.line);
  });
  lines.resize(std::min(lines.size(), kRankedLines));
  // That concerns the launch, so the first line says it for all.
  bool hasSaidIdle = false;
  for (LineCost &line : lines)
    std::erase_if(line.findings, [&](const Finding &found) {
      return found.cause == kIdleCores && std::exchange(hasSaidIdle, true);
    });
  return lines;
}

} // namespace tilewright::profile
