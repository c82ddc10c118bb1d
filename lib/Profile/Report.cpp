// Writes the entries of the JSON report.

#include "Profile/Report.h"

#include "Profile/Analysis.h"

#include <clocale>

using namespace llvm;

namespace tilewright::profile {
namespace {

/// Goes up only if an entry of the report changes its meaning.
constexpr int kReportVersion = 1;
constexpr size_t kReportedStalls = 20;

/// LLVM prints fractions with `snprintf`, and the program that we live in may
/// have asked for decimal commas. While this lives, its thread writes points.
struct DecimalPoints {
  ~DecimalPoints() { uselocale(before); }

  static inline const locale_t kPlain = newlocale(LC_ALL_MASK, "C", nullptr);
  locale_t before = uselocale(kPlain);
};

int64_t whole(double value) { return std::llround(value); }

json::Object describeCores(const Analysis &analysis, bool cube) {
  json::Object busy, work;
  for (const PipeUse &use : analysis.pipes)
    if (use.onCube == cube) {
      busy[sim::timedPipeName(use.pipe)] = whole(use.meanBusy);
      work[sim::timedPipeName(use.pipe)] = whole(use.mostWork);
    }
  double peak =
      cube ? analysis.timing.cubePeakCycles : analysis.timing.vectorPeakCycles;
  return json::Object{
      {"count", analysis.coreCount(cube)},
      {"mean_arithmetic", whole(peak / std::max(analysis.coreCount(cube), 1))},
      {"mean_busy", std::move(busy)},
      {"most_work", std::move(work)}};
}

json::Value describeLine(const LineCost &line) {
  return json::Object{{"file", json::fixUTF8(line.where.file)},
                      {"line", line.where.line},
                      {"core", kindOf(line.onCube)},
                      {"pipe", sim::timedPipeName(line.pipe)},
                      {"cycles", whole(line.cycles)},
                      {"findings", json::Array(line.findings)}};
}

} // namespace

json::Object startReport(const Kernel &kernel, int64_t blocks) {
  json::Object memory;
  for (const MemoryUse &use : kernel.memory)
    memory[use.buffer] = use.bytes;
  return json::Object{{"version", kReportVersion},
                      {"kernel", json::fixUTF8(kernel.name)},
                      {"target", kernel.target->name},
                      {"blocks", blocks},
                      {"memory", std::move(memory)}};
}

void fillProfile(Profile &profile, const Kernel &kernel,
                 const sim::Timing &timing) {
  DecimalPoints points;
  Analysis analysis(kernel, timing);
  json::Object pipes;
  for (int pipe = 0; pipe < sim::kTimedPipes; ++pipe) {
    double busy = 0;
    for (const PipeUse &use : analysis.pipes)
      if (use.pipe == pipe)
        busy = std::max(busy, use.mostBusy);
    pipes[sim::timedPipeName(pipe)] = whole(busy);
  }
  json::Array stalls;
  for (const LineStall &stall :
       ArrayRef(analysis.stalls).take_front(kReportedStalls))
    stalls.push_back(
        json::Object{{"file", json::fixUTF8(stall.where.file)},
                     {"line", stall.where.line},
                     {"core", kindOf(stall.onCube)},
                     {"pipe", sim::timedPipeName(stall.pipe)},
                     {"waits_for", sim::timedPipeName(stall.cause)},
                     {"cycles", whole(stall.cycles)}});

  json::Object &report = profile.report;
  report["modelled"] = true;
  report["cycles"] = whole(timing.cycles);
  report["microseconds"] = timing.microseconds();
  report["pipes"] = std::move(pipes);
  report["cores"] = json::Object{{"cube", describeCores(analysis, true)},
                                 {"vector", describeCores(analysis, false)}};
  report["cross_core_waits"] = timing.crossCoreWaits;
  report["bank_conflict_cycles"] = whole(timing.bankConflictCycles);
  report["traffic"] = json::Object{{"read_bytes", timing.readBytes},
                                   {"written_bytes", timing.writtenBytes},
                                   {"needed_bytes", timing.neededBytes},
                                   {"result_bytes", timing.resultBytes},
                                   {"global_bytes", timing.globalBytes},
                                   {"global_busy", whole(timing.globalBusy)},
                                   {"l2_busy", whole(timing.l2Busy)}};
  report["roofline_cycles"] = whole(analysis.roofline.floorCycles());
  report["least_cycles"] = whole(analysis.leastCycles);
  report["lines"] = json::Array(map_range(analysis.lines, describeLine));
  report["bound"] = analysis.bound;
  report["stalls"] = std::move(stalls);
  if (profile.wantsTrace) {
    profile.trace = renderTrace(analysis);
    profile.html = renderPage(analysis, profile.readSource
                                            ? SourceReader(profile.readSource)
                                            : nullptr);
  }
}

} // namespace tilewright::profile

std::string tilewright::Profile::printReport() const {
  profile::DecimalPoints points;
  return formatv("{0:2}\n", json::Value(json::Object(report)));
}
