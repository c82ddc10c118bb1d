// Writes a modelled timeline in the Trace Event format, which Perfetto opens:
// a process for each core, and a thread for each pipe.

#include "Profile/Analysis.h"

#include "llvm/Support/Format.h"

#include <set>

using namespace llvm;

std::string tilewright::profile::renderTrace(const Analysis &analysis) {
  const sim::Timing &timing = analysis.timing;
  std::string text;
  raw_string_ostream os(text);
  json::OStream out(os);

  // Whole nanoseconds, so that rounding cannot make neighbours overlap.
  auto nanoseconds = [&](double cycles) {
    return std::round(cycles / timing.constants.gigahertz);
  };
  auto putTime = [&](StringRef key, double time) {
    out.attributeBegin(key);
    out.rawValue([&](raw_ostream &raw) { raw << format("%.3f", time / 1000); });
    out.attributeEnd();
  };
  auto putName = [&](StringRef what, int core, int pipe,
                     const std::string &name) {
    out.value(json::Object{{"ph", "M"},
                           {"name", what},
                           {"pid", core + 1},
                           {"tid", (core + 1) * 10 + pipe},
                           {"args", json::Object{{"name", name}}}});
  };
  std::vector<std::string> places;
  for (uint32_t site = 0; site < timing.sites.size(); ++site)
    places.push_back(shortNameOf(analysis.placeOf(site)));

  out.object([&] {
    out.attribute("displayTimeUnit", "ns");
    out.attribute("otherData",
                  json::Object{{"kernel", json::fixUTF8(analysis.kernel.name)},
                               {"target", analysis.kernel.target->name},
                               {"times", "modelled, not measured"},
                               {"complete", timing.spansAreComplete}});
    out.attributeArray("traceEvents", [&] {
      std::set<int> cores;
      std::set<std::pair<int, int>> threads;
      for (const sim::Span &span : timing.spans) {
        const sim::CoreTiming &core = timing.cores[span.core];
        if (cores.insert(span.core).second)
          putName("process_name", span.core, 0,
                  formatv("{0} core {1} (modelled)", kindOf(core.isCube),
                          core.index));
        if (threads.emplace(span.core, span.pipe).second)
          putName("thread_name", span.core, span.pipe,
                  sim::timedPipeName(span.pipe));
        out.object([&] {
          out.attribute("ph", "X");
          out.attribute("name", timing.sites[span.site].api);
          out.attribute("cat", sim::timedPipeName(span.pipe));
          out.attribute("pid", span.core + 1);
          out.attribute("tid", (span.core + 1) * 10 + span.pipe);
          putTime("ts", nanoseconds(span.start));
          putTime("dur", nanoseconds(span.end) - nanoseconds(span.start));
          out.attributeObject(
              "args", [&] { out.attribute("source", places[span.site]); });
        });
      }
    });
  });
  return text + "\n";
}
