// Fills in page.html: one file, with no script and nothing to fetch. Mustache
// escapes every value. Numbers go in as text, since it would use C++'s locale.

#include "Profile/Analysis.h"
#include "Support/SourceText.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Mustache.h"

using namespace llvm;

namespace tilewright::profile {
namespace {

#include "Profile/Templates.inc"

constexpr size_t kShownStalls = 10, kShownColumns = 90;

std::string formatTime(const sim::Timing &timing, double cycles) {
  double microseconds = cycles / timing.constants.gigahertz / 1000;
  return formatv(microseconds < 10 ? "{0:F2} µs" : "{0:F1} µs", microseconds);
}

json::Array listPipes(const Analysis &analysis) {
  const sim::Timing &timing = analysis.timing;
  json::Array rows;
  auto add = [&](StringRef core, StringRef pipe, StringRef job, double busy) {
    rows.push_back(
        json::Object{{"core", core},
                     {"pipe", pipe},
                     {"job", job},
                     {"width", formatv("{0:P1}", busy / timing.cycles)},
                     {"share", analysis.shareOf(busy)}});
  };
  for (const PipeUse &use : analysis.pipes)
    add(kindOf(use.onCube), sim::timedPipeName(use.pipe), jobOf(use.pipe),
        use.mostBusy);
  add("chip", "L2", "the shared cache", timing.l2Busy);
  add("chip", "GM", "global memory", timing.globalBusy);
  return rows;
}

std::string quote(const SourceRange &where, SourceReader read) {
  std::string source = StringRef(sourceLineAt(where, read)).ltrim().str();
  if (source.size() > kShownColumns)
    source = source.substr(0, kShownColumns) + "…";
  return json::fixUTF8(source);
}

json::Array listLines(const Analysis &analysis, SourceReader read) {
  json::Array rows;
  for (const LineCost &line : analysis.lines) {
    rows.push_back(
        json::Object{{"place", shortNameOf(line.where)},
                     {"core", kindOf(line.onCube)},
                     {"pipe", sim::timedPipeName(line.pipe)},
                     {"time", formatTime(analysis.timing, line.cycles)},
                     {"share", analysis.shareOf(line.cycles)},
                     {"source", quote(line.where, read)},
                     {"findings", json::Array(line.findings)}});
  }
  return rows;
}

json::Array listStalls(const Analysis &analysis, SourceReader read) {
  json::Array rows;
  for (const LineStall &stall :
       ArrayRef(analysis.stalls).take_front(kShownStalls)) {
    std::string source = quote(stall.where, read);
    rows.push_back(
        json::Object{{"place", shortNameOf(stall.where)},
                     {"core", kindOf(stall.onCube)},
                     {"pipe", sim::timedPipeName(stall.pipe)},
                     {"cause", sim::timedPipeName(stall.cause)},
                     {"time", formatTime(analysis.timing, stall.cycles)},
                     {"share", analysis.shareOf(stall.cycles)},
                     {"source", source.empty() ? stall.api : source}});
  }
  return rows;
}

} // namespace

std::string renderPage(const Analysis &analysis, SourceReader read) {
  const sim::Timing &timing = analysis.timing;
  double floor = analysis.roofline.floorCycles();
  json::Object values{
      {"kernel", json::fixUTF8(analysis.kernel.name)},
      {"target", analysis.kernel.target->name},
      {"time", formatTime(timing, timing.cycles)},
      {"cycles", formatv("{0:N}", std::llround(timing.cycles))},
      {"cubeCores", std::to_string(analysis.coreCount(true))},
      {"vectorCores", std::to_string(analysis.coreCount(false))},
      {"waits", formatv("{0:N}", timing.crossCoreWaits)},
      {"megabytes", formatv("{0:F1}", double(timing.globalBytes) / 1e6)},
      {"bound", analysis.bound},
      {"pipes", listPipes(analysis)},
      {"floorTime", formatTime(timing, floor)},
      {"floorShare", analysis.shareOf(floor)},
      {"leastTime", formatTime(timing, analysis.leastCycles)},
      {"leastShare", analysis.shareOf(analysis.leastCycles)},
      {"lines", listLines(analysis, read)},
      {"hasStalls", !analysis.stalls.empty()},
      {"stalls", listStalls(analysis, read)}};
  addCharts(analysis, values);

  BumpPtrAllocator memory;
  StringSaver strings(memory);
  mustache::MustacheContext context(memory, strings);
  mustache::Template page(kPageTemplate, context);
  page.registerPartial("chart", kChartTemplate);
  std::string text;
  raw_string_ostream os(text);
  page.render(std::move(values), os);
  return text;
}

} // namespace tilewright::profile
