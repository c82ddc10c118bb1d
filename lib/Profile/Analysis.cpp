// Sums up a modelled launch.

#include "Profile/Analysis.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <map>

using namespace llvm;

namespace tilewright::profile {
namespace {

/// A resource that is busy for this share of the run is what bounds it.
constexpr double kSaturated = 0.75;

std::vector<PipeUse> sumPipes(const Analysis &analysis) {
  std::vector<PipeUse> pipes;
  for (bool onCube : {true, false})
    for (int pipe = 0; pipe < sim::kTimedPipes; ++pipe) {
      PipeUse use{onCube, pipe, 0, 0, 0};
      for (const sim::CoreTiming &core : analysis.timing.cores) {
        if (core.isCube != onCube)
          continue;
        use.meanBusy += core.busy[pipe] / analysis.coreCount(onCube);
        use.mostBusy = std::max(use.mostBusy, core.busy[pipe]);
        use.mostWork = std::max(use.mostWork, core.work[pipe]);
      }
      if (use.mostBusy > 0)
        pipes.push_back(use);
    }
  return pipes;
}

std::vector<LineStall> sumStalls(const Analysis &analysis) {
  std::map<std::tuple<std::string, unsigned, bool, int, int>, LineStall> byLine;
  for (const sim::Stall &stall : analysis.timing.stalls) {
    SourceRange where = analysis.placeOf(stall.site);
    LineStall &sum =
        byLine[{where.file, where.line, stall.onCube, stall.pipe, stall.cause}];
    if (sum.api.empty())
      sum = {where,        analysis.timing.sites[stall.site].api,
             stall.onCube, stall.pipe,
             stall.cause,  0};
    sum.cycles += stall.cycles / analysis.coreCount(stall.onCube);
  }
  std::vector<LineStall> stalls;
  append_range(stalls, make_second_range(byLine));
  std::ranges::sort(stalls, {}, [](const LineStall &stall) {
    return std::tuple(-stall.cycles, stall.where.line, stall.pipe, stall.cause);
  });
  return stalls;
}

Roofline findRoofline(const sim::Timing &timing) {
  const sim::TimingConstants &chip = timing.constants;
  Roofline roof;
  roof.onCube = timing.cubePeakCycles > timing.vectorPeakCycles / 2;
  // A multiply-add is two operations.
  roof.operations =
      roof.onCube ? 2 * timing.cubeOperations : timing.vectorOperations;
  roof.bytes = double(timing.globalBytes);
  roof.peakBytes = chip.globalTerabytes * 1000 / chip.gigahertz;
  double peakCycles =
      roof.onCube ? timing.cubePeakCycles : timing.vectorPeakCycles / 2;
  if (peakCycles > 0)
    roof.peakOperations = roof.operations * chip.cubeCores / peakCycles;
  return roof;
}

/// Results may still be in L2 when the launch ends.
double findLeastCycles(const sim::Timing &timing) {
  const sim::TimingConstants &chip = timing.constants;
  auto needed = double(timing.neededBytes),
       results = double(timing.resultBytes);
  double pastL2 =
      needed + std::max(results - chip.l2Megabytes * 1024 * 1024, 0.0);
  double microseconds = std::max(pastL2 / chip.globalTerabytes,
                                 (needed + results) / chip.l2Terabytes) /
                        1e6;
  return std::max(microseconds * chip.gigahertz * 1000,
                  timing.cubePeakCycles / chip.cubeCores);
}

std::string explainBound(const Analysis &analysis) {
  const sim::Timing &timing = analysis.timing;
  if (analysis.pipes.empty() ||
      timing.constants.launchCycles > timing.cycles / 3)
    return "The kernel is so short that its launch takes " +
           analysis.shareOf(timing.constants.launchCycles) + " of the time.";
  const PipeUse *busiest =
      &*std::ranges::max_element(analysis.pipes, {}, &PipeUse::mostBusy);
  // A transfer pipe also counts as busy while it runs ahead of a full unit.
  for (const PipeUse &use : analysis.pipes)
    if (use.mostWork > 0.95 * busiest->mostBusy &&
        use.mostWork > busiest->mostWork)
      busiest = &use;

  for (auto [memory, busy] : {std::pair("global memory", timing.globalBusy),
                              std::pair("L2", timing.l2Busy)})
    if (busy >= std::max(kSaturated * timing.cycles, busiest->mostWork))
      return formatv("The kernel is bound by the bandwidth of {0}, which is "
                     "busy for {1} of the run.",
                     memory, analysis.shareOf(busy));

  int used = analysis.coreCount(busiest->onCube);
  int available = int(timing.constants.cubeCores) * (busiest->onCube ? 1 : 2);
  std::string cores = used < available
                          ? formatv(", on {0} of the {1} {2} cores", used,
                                    available, kindOf(busiest->onCube))
                                .str()
                          : "";
  const char *pipe = sim::timedPipeName(busiest->pipe);
  const auto stall = find_if(analysis.stalls, [&](const LineStall &candidate) {
    return candidate.pipe == busiest->pipe &&
           candidate.onCube == busiest->onCube;
  });
  if (busiest->mostBusy < kSaturated * timing.cycles &&
      stall != analysis.stalls.end())
    return formatv("The kernel is bound by waiting: its busiest pipe, {0}, is "
                   "busy for {1} of the "
                   "run{2}, and stands longest at {3}, waiting for {4}.",
                   pipe, analysis.shareOf(busiest->mostBusy), cores,
                   shortNameOf(stall->where), sim::timedPipeName(stall->cause));
  return formatv("The kernel is bound by {0} ({1}), which is busy for {2} of "
                 "the run{3}{4}.",
                 pipe, jobOf(busiest->pipe),
                 analysis.shareOf(busiest->mostBusy), cores,
                 busiest->mostWork < busiest->mostBusy / 2
                     ? ", mostly waiting for memory to answer"
                     : "");
}

} // namespace

double Roofline::floorCycles() const {
  return std::max(bytes / peakBytes,
                  peakOperations > 0 ? operations / peakOperations : 0);
}

Analysis::Analysis(const Kernel &kernel, const sim::Timing &timing)
    : kernel(kernel), timing(timing), roofline(findRoofline(timing)),
      leastCycles(findLeastCycles(timing)) {
  pipes = sumPipes(*this);
  stalls = sumStalls(*this);
  lines = rankLines(*this);
  bound = json::fixUTF8(explainBound(*this));
}

SourceRange Analysis::placeOf(uint32_t site) const {
  const sim::CallSite &call = timing.sites[site];
  const CallChain *origin = kernel.originOf(call.file, call.line);
  return origin && !origin->empty() ? origin->front() : SourceRange();
}

int Analysis::coreCount(bool cube) const {
  return int(std::ranges::count(timing.cores, cube, &sim::CoreTiming::isCube));
}

std::string Analysis::shareOf(double cycles) const {
  return formatv("{0:P0}", cycles / timing.cycles);
}

StringRef kindOf(bool cube) { return cube ? "cube" : "vector"; }

std::string shortNameOf(const SourceRange &where) {
  if (!where.line)
    return "generated code";
  return json::fixUTF8(
      formatv("{0}:{1}", sys::path::filename(where.file), where.line).str());
}

StringRef jobOf(int pipe) {
  static constexpr StringLiteral kJobs[] = {
      "the scalar unit",     "the vector unit",          "the cube unit",
      "moves from L1 to L0", "loads from global memory", "stores from UB",
      "stores from L0C"};
  return kJobs[pipe];
}

} // namespace tilewright::profile
