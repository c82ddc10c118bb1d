// Writes the HTML report: one file, with no script and nothing to fetch.

#include "Profile/Charts.h"

#include "Support/SourceText.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tilewright::profile {
namespace {

constexpr size_t kShownStalls = 10, kShownColumns = 90;

constexpr StringLiteral kHead = R"(<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; --ink: #1c2330; --soft: #5d6878; --line: #dfe3ea; --paper: #fff; --well: #f3f5f8 }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6e9ef; --soft: #9aa5b5; --line: #343c4a; --paper: #161a22; --well: #212733 }
}
body { font: 14px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 1040px; margin: 0 auto; padding: 20px 24px 40px }
h1 { font-size: 22px; margin: 0 }
h1 small, .note, th { color: var(--soft); font-weight: 400 }
h2 { font-size: 15px; margin: 22px 0 2px }
.note { margin: 0 0 8px; font-size: 13px }
.bound { font-size: 16px; background: var(--well); border-radius: 6px; padding: 10px 14px; margin: 12px 0 0 }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(340px, 1fr)); gap: 0 40px }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; padding: 2px 12px 2px 0; white-space: nowrap }
.stalls td { border-top: 1px solid var(--line) }
.stalls td:last-child { white-space: normal; overflow-wrap: anywhere }
.number { text-align: right; font-variant-numeric: tabular-nums }
.track { width: 100%; min-width: 80px }
.track div { height: 11px; background: var(--well) }
.track div div { background: var(--hue, var(--soft)) }
svg { width: 100%; display: block }
svg text { font-size: 12px; fill: var(--soft) }
svg .strong { fill: var(--ink); font-weight: 600 }
.mid { text-anchor: middle } .end { text-anchor: end }
.grid { stroke: var(--line) } .frame { fill: none; stroke: var(--line) }
.roof { fill: none; stroke: var(--ink); stroke-width: 2 }
.held { opacity: .25 }
.S { --hue: #8a93a3 } .V { --hue: #1a9e77 } .M { --hue: #e0622b } .MTE1 { --hue: #8d6bd1 }
.MTE2 { --hue: #2f7ed8 } .MTE3 { --hue: #d9a312 } .FIX { --hue: #d4558f }
.S, .V, .M, .MTE1, .MTE2, .MTE3, .FIX { fill: var(--hue) }
</style>
)";

/// The text of the line, if its file can be read.
std::string sourceOf(const SourceRange &where, SourceReader read) {
  std::string line = sourceLineAt(where, read);
  StringRef text = StringRef(line).ltrim();
  return text.take_front(kShownColumns).str() +
         (text.size() > kShownColumns ? "…" : "");
}

void writeHeading(raw_ostream &os, StringRef title, StringRef note) {
  os << "\n<h2>" << title << "</h2><p class='note'>" << note << "</p>\n";
}

void writeUse(raw_ostream &os, const Analysis &analysis) {
  const sim::Timing &timing = analysis.timing;
  writeHeading(
      os, "Use of each pipe",
      "The share of the run for which it is busy, on the busiest core.");
  auto writeRow = [&](StringRef core, StringRef name, StringRef job,
                      double busy) {
    os << formatv("<tr title='{2}'><th>{0}<td><b>{1}</b><td "
                  "class='track'><div><div class='{1}' "
                  "style='width:{3:P1}'></div></div><td class='number'>{3:P0}",
                  core, name, job, busy / timing.cycles);
  };
  os << "<table>";
  for (const PipeUse &use : analysis.pipes)
    writeRow(use.onCube ? "cube" : "vector", sim::timedPipeName(use.pipe),
             jobOf(use.pipe), use.mostBusy);
  writeRow("chip", "L2", "the shared cache", timing.l2Busy);
  writeRow("chip", "GM", "global memory", timing.globalBusy);
  os << "</table>";
}

void writeRoofline(raw_ostream &os, const Analysis &analysis) {
  const sim::Timing &timing = analysis.timing;
  double floor = analysis.roofline.floorCycles();
  writeHeading(os, "Roofline",
               formatv("At the chip's peak rates this work takes {0}: the "
                       "kernel reaches {1:P0} of that speed.",
                       formatTime(timing, floor), floor / timing.cycles)
                   .str());
  if (analysis.roofline.exists())
    drawRoofline(os, analysis);
}

void writeStalls(raw_ostream &os, const Analysis &analysis, SourceReader read) {
  writeHeading(os, "Stalls by source line",
               analysis.stalls.empty()
                   ? "No pipe ever waits for another."
                   : "How long a pipe stands idle before the line's calls, on "
                     "the average core.");
  if (analysis.stalls.empty())
    return;
  os << "<table class='stalls'><tr><th>Line<th>Pipe<th>Waits for<th "
        "class='number'>Time"
        "<th class='number'>Share<th>Source";
  for (const LineStall &stall :
       ArrayRef(analysis.stalls).take_front(kShownStalls)) {
    std::string source = sourceOf(stall.where, read);
    os << formatv(
        "\n<tr><td>{0}<td>{1} <b>{2}</b><td>{3}<td class='number'>{4}<td "
        "class='number'>{5:P0}"
        "<td><code>{6}</code>",
        escape(shortNameOf(stall.where)), stall.onCube ? "cube" : "vector",
        sim::timedPipeName(stall.pipe), sim::timedPipeName(stall.cause),
        formatTime(analysis.timing, stall.cycles),
        stall.cycles / analysis.timing.cycles,
        escape(source.empty() ? stall.api : source));
  }
  os << "</table>";
}

} // namespace

std::string renderPage(const Analysis &analysis, SourceReader read) {
  const sim::Timing &timing = analysis.timing;
  std::string page, name = escape(analysis.kernel.name);
  raw_string_ostream os(page);
  os << kHead << "<title>" << name << ": Tilewright profile</title>\n"
     << formatv("<h1>{0} <small>on {1}:</small> {2}</h1>", name,
                analysis.kernel.target->name, formatTime(timing, timing.cycles))
     << formatv("<p class='note'>Modelled, not measured on a device. {0:N} "
                "cycles on {1} cube and {2} vector "
                "cores, with {3:N} cross-core waits and {4:F1} MB through "
                "global memory.</p>",
                std::llround(timing.cycles), analysis.coreCount(true),
                analysis.coreCount(false), timing.crossCoreWaits,
                double(timing.globalBytes) / 1e6)
     << "<p class='bound'>" << escape(analysis.bound)
     << "</p><div class='pair'><section>";
  writeUse(os, analysis);
  os << "</section><section>";
  writeRoofline(os, analysis);
  os << "</section></div>";

  Window whole = wholeWindow(timing), detail = detailWindow(timing);
  writeHeading(
      os, "Pipe timeline",
      "The cores of the first block. Point at a call to see its source line.");
  if (detail.end - detail.begin < 0.8 * (whole.end - whole.begin)) {
    drawTimeline(os, analysis, whole);
    os << "<p class='note'>A part of it, enlarged:</p>";
  }
  drawTimeline(os, analysis, detail);
  writeHeading(os, "On-chip memory",
               "Addresses rise upward. A tile is solid while its pipe writes "
               "it, and pale until its last read.");
  drawMemory(os, analysis, detail);
  writeStalls(os, analysis, read);
  os << "\n</html>\n";
  return page;
}

} // namespace tilewright::profile
