// Lays out the charts of the HTML report.

#include "Profile/Analysis.h"
#include "Target/Chip.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace llvm;

namespace tilewright::profile {
namespace {

constexpr double kWidth = 1000, kLeft = 130, kRight = kWidth - 24;
constexpr double kAxisHeight = 24, kPipeRow = 20, kMemoryRow = 64;
/// The detail shows about this many transfers, but no more calls than this.
constexpr size_t kDetailTransfers = 24, kDetailCalls = 900;

bool ranFirstBlock(const sim::Timing &timing, const sim::Span &span) {
  const sim::CoreTiming &core = timing.cores[span.core];
  // Cores are listed as they start, so the first block's come first.
  return core.index == 0 ||
         (timing.cores[0].isCube && span.core == 2 && !core.isCube);
}

std::string coordinate(double value) { return formatv("{0:F1}", value); }

/// A `style` is a list of the classes in page.html.
class Chart {
public:
  void path(StringRef style, std::string steps) {
    paths.push_back(
        json::Object{{"style", style}, {"steps", std::move(steps)}});
  }
  void box(std::string style, double left, double right, double top,
           double height, json::Value title = nullptr) {
    boxes.push_back(
        json::Object{{"style", std::move(style)},
                     {"x", coordinate(left)},
                     {"y", coordinate(top)},
                     {"width", coordinate(std::max(right - left, 0.4))},
                     {"height", coordinate(std::max(height, 0.6))},
                     {"title", std::move(title)}});
  }
  void label(StringRef style, double x, double y, json::Value text) {
    labels.push_back(json::Object{{"style", style},
                                  {"x", coordinate(x)},
                                  {"y", coordinate(y)},
                                  {"text", std::move(text)}});
  }
  json::Object finish(double width, double height) {
    return json::Object{{"width", coordinate(width)},
                        {"height", coordinate(height)},
                        {"paths", std::move(paths)},
                        {"boxes", std::move(boxes)},
                        {"labels", std::move(labels)}};
  }

private:
  json::Array paths, boxes, labels;
};

/// A stretch of the run, in cycles, as the axis of a chart.
struct Window {
  double x(double cycles) const {
    return kLeft + (std::clamp(cycles, begin, end) - begin) / (end - begin) *
                       (kRight - kLeft);
  }
  bool shows(double from, double to) const { return to > begin && from < end; }

  /// Draws its lines at round times.
  void drawGrid(Chart &chart, const sim::Timing &timing, double height) const {
    double perMicrosecond = timing.constants.gigahertz * 1000;
    double rough = (end - begin) / perMicrosecond / 8;
    double step = std::pow(10, std::floor(std::log10(rough)));
    step *= rough > 5 * step ? 10 : rough > 2 * step ? 5 : 2;
    int decimals = std::max(0, int(-std::floor(std::log10(step) + 1e-9)));
    for (auto tick = int64_t(std::ceil(begin / perMicrosecond / step));
         double(tick) * step * perMicrosecond <= end; ++tick) {
      double at = x(double(tick) * step * perMicrosecond);
      chart.path("grid", formatv("M{0:F1} 0V{1:F0}", at, height));
      chart.label(
          "mid", at, height + 16,
          formatv("{0}", format("%.*f µs", decimals, double(tick) * step)));
    }
  }

  double begin, end;
};

std::string describe(const Analysis &analysis, const sim::Span &span) {
  return formatv(
      "{0} at {1}: {2:F0} cycles", analysis.timing.sites[span.site].api,
      shortNameOf(analysis.placeOf(span.site)), span.end - span.start);
}

/// Calls too short to tell apart become a bar for each pixel, as high as the
/// pipe is busy there.
void drawLoad(Chart &chart, Window window, ArrayRef<const sim::Span *> spans,
              double top) {
  std::vector<double> busy(size_t(kRight) + 1);
  for (const sim::Span *span : spans) {
    double left = window.x(span->start), right = window.x(span->end);
    for (auto pixel = size_t(left); double(pixel) < right; ++pixel)
      busy[pixel] +=
          std::min(right, double(pixel + 1)) - std::max(left, double(pixel));
  }
  double base = top + kPipeRow - 3;
  std::string steps = formatv("M{0:F0} {1:F0}", kLeft, base);
  for (auto pixel = size_t(kLeft); pixel < size_t(kRight); ++pixel)
    steps += formatv("V{0:F1}h1", base - busy[pixel] * (kPipeRow - 6));
  steps += formatv("V{0:F0}z", base);
  chart.path(sim::timedPipeName(spans[0]->pipe), std::move(steps));
}

/// Bytes from their write to their last read.
struct Tenancy {
  const sim::Span *writer;
  uint32_t begin, end;
  double until;
};

std::vector<Tenancy>
findTenancies(ArrayRef<std::pair<const sim::Span *, sim::LocalRange>> uses,
              Window window) {
  std::vector<Tenancy> ended, open;
  for (auto [span, range] : uses) {
    auto overlaps = [range = range](const Tenancy &tenancy) {
      return tenancy.begin < range.end && range.begin < tenancy.end;
    };
    if (!range.isWrite) {
      for (Tenancy &tenancy : make_filter_range(open, overlaps))
        tenancy.until = std::max(tenancy.until, span->end);
      continue;
    }
    // Strided writes that fill one tile overlap in range, but replace nothing.
    std::vector<Tenancy> kept;
    for (Tenancy tenancy : open) {
      bool isCovered = range.begin <= tenancy.begin && tenancy.end <= range.end;
      if (!overlaps(tenancy) ||
          (!isCovered && tenancy.until == tenancy.writer->end)) {
        kept.push_back(tenancy);
        continue;
      }
      if (tenancy.begin < range.begin)
        kept.push_back({tenancy.writer,
                        std::exchange(tenancy.begin, range.begin), range.begin,
                        tenancy.until});
      if (tenancy.end > range.end)
        kept.push_back({tenancy.writer, range.end,
                        std::exchange(tenancy.end, range.end), tenancy.until});
      if (tenancy.until > window.begin)
        ended.push_back(tenancy);
    }
    open = std::move(kept);
    if (span->start < window.end)
      open.push_back({span, range.begin, range.end, span->end});
  }
  append_range(ended, open);
  return ended;
}

Window wholeWindow(const sim::Timing &timing) {
  Window window{0, 1};
  for (const sim::Span &span : timing.spans)
    window.end = std::max(window.end, span.end);
  return window;
}

/// A part of the run that is short enough to show single calls.
Window detailWindow(const sim::Timing &timing) {
  std::vector<const sim::Span *> calls;
  for (const sim::Span &span : timing.spans)
    if (!span.ranges.empty())
      calls.push_back(&span);
  auto isTransfer = [](const sim::Span *span) {
    return span->pipe == PIPE_MTE2 || span->pipe == PIPE_MTE3 ||
           span->pipe == PIPE_FIX;
  };
  if (calls.empty())
    return wholeWindow(timing);
  std::ranges::sort(calls, {}, &sim::Span::start);
  // A third of the way in, a loop has reached its steady state.
  bool isShort = calls.size() <= kDetailCalls &&
                 size_t(count_if(calls, isTransfer)) <= 2 * kDetailTransfers;
  size_t first = isShort ? 0 : calls.size() / 3, transfers = 0;
  Window window{isShort ? 0 : calls[first]->start, calls[first]->end};
  for (const sim::Span *span :
       ArrayRef(calls).drop_front(first).take_front(kDetailCalls)) {
    transfers += isTransfer(span);
    if (transfers > kDetailTransfers && !isShort)
      break;
    window.end = std::max(window.end, span->end);
  }
  window.end = std::max(window.end, window.begin + 1);
  return window;
}

json::Object drawTimeline(const Analysis &analysis, Window window) {
  const sim::Timing &timing = analysis.timing;
  // In the order in which data flows.
  constexpr int kRowOfPipe[] = {6, 3, 2, 1, 0, 5, 4};
  std::map<std::pair<int, int>, std::vector<const sim::Span *>> rows;
  for (const sim::Span &span : timing.spans)
    if (ranFirstBlock(timing, span) && window.shows(span.start, span.end))
      rows[{span.core, kRowOfPipe[span.pipe]}].push_back(&span);

  Chart chart;
  window.drawGrid(chart, timing, kPipeRow * double(rows.size()));
  double top = 0;
  for (const auto &[key, spans] : rows) {
    const char *pipe = sim::timedPipeName(spans[0]->pipe);
    const sim::CoreTiming &core = timing.cores[key.first];
    chart.label("", 0, top + 14,
                formatv("{0} {1}", kindOf(core.isCube), core.index));
    chart.label("end strong", kLeft - 10, top + 14, pipe);
    if (spans.size() > kDetailCalls / 2)
      drawLoad(chart, window, spans, top);
    else
      for (const sim::Span *span : spans) {
        double left = window.x(span->start), right = window.x(span->end);
        chart.box(pipe, left, right - (right - left > 3 ? 0.7 : 0), top + 3,
                  kPipeRow - 6, describe(analysis, *span));
      }
    top += kPipeRow;
  }
  return chart.finish(kWidth, top + kAxisHeight);
}

json::Object drawMemory(const Analysis &analysis, Window window) {
  const sim::Timing &timing = analysis.timing;
  // The two vector cores of a block run the same code, so one stands for both.
  std::map<sim::Memory,
           std::vector<std::pair<const sim::Span *, sim::LocalRange>>>
      rows;
  for (const sim::Span &span : timing.spans)
    if (timing.cores[span.core].index == 0)
      for (const sim::LocalRange &range : span.ranges)
        rows[range.memory].emplace_back(&span, range);
  rows.erase(sim::Memory::None);

  Chart chart;
  window.drawGrid(chart, timing, kMemoryRow * double(rows.size()));
  double top = 0, height = kMemoryRow - 8;
  for (auto &[memory, uses] : rows) {
    std::ranges::sort(uses, {}, [](const auto &use) {
      return std::pair(use.first->start, use.second.isWrite);
    });
    // Both enumerations list the memories in one order.
    auto named = static_cast<Memory>(memory);
    auto bytes = double(analysis.kernel.target->chip->spec(named).bytes);
    chart.label("end strong", kLeft - 10, top + 24, stringifyMemory(named));
    chart.label("end", kLeft - 10, top + 40,
                formatv("{0:F0} KiB", bytes / 1024));
    chart.box("frame", kLeft, kRight, top, height);
    for (const Tenancy &tenancy : findTenancies(uses, window)) {
      const sim::Span &writer = *tenancy.writer;
      if (!window.shows(writer.start, tenancy.until))
        continue;
      double y = top + height * (1 - tenancy.end / bytes);
      double tall = height * (tenancy.end - tenancy.begin) / bytes;
      std::string pipe = sim::timedPipeName(writer.pipe);
      std::string title =
          formatv("bytes {0} to {1}, written by {2}", tenancy.begin,
                  tenancy.end, describe(analysis, writer));
      chart.box(pipe + " held", window.x(writer.start), window.x(tenancy.until),
                y, tall, title);
      if (window.shows(writer.start, writer.end))
        chart.box(pipe, window.x(writer.start), window.x(writer.end), y, tall,
                  title);
    }
    top += kMemoryRow;
  }
  return chart.finish(kWidth, top + kAxisHeight);
}

json::Object drawRoofline(const Analysis &analysis) {
  constexpr double kPlotLeft = 56, kPlotRight = 460, kPlotTop = 12,
                   kPlotBottom = 170;
  const Roofline &roof = analysis.roofline;
  // Both axes are powers of ten: operations a byte, and tera-operations a
  // second.
  double toTera = analysis.timing.constants.gigahertz / 1000;
  double intensity = std::log10(roof.operations / roof.bytes);
  double reached =
      std::log10(roof.operations / analysis.timing.cycles * toTera);
  double peak = std::log10(roof.peakOperations * toTera);
  double ridge = std::log10(roof.peakOperations / roof.peakBytes);
  double left = std::floor(std::min(intensity, ridge) - 0.7);
  double right = std::ceil(std::max(intensity, ridge) + 0.5);
  double lowest = peak - (ridge - left);
  double bottom = std::floor(std::min(reached, lowest)),
         top = std::ceil(peak + 0.2);
  auto x = [&](double value) {
    return kPlotLeft +
           (value - left) / (right - left) * (kPlotRight - kPlotLeft);
  };
  auto y = [&](double value) {
    return kPlotBottom -
           (value - bottom) / (top - bottom) * (kPlotBottom - kPlotTop);
  };
  auto tenTo = [](int power) {
    return formatv("{0}", format("%g", std::pow(10, power))).str();
  };

  Chart chart;
  for (int power = int(left); power <= int(right); ++power) {
    chart.path("grid",
               formatv("M{0:F1} {1}V{2}", x(power), kPlotTop, kPlotBottom));
    chart.label("mid", x(power), kPlotBottom + 15, tenTo(power));
  }
  for (int power = int(bottom); power <= int(top); ++power) {
    chart.path("grid",
               formatv("M{0} {1:F1}H{2}", kPlotLeft, y(power), kPlotRight));
    chart.label("end", kPlotLeft - 6, y(power) + 4, tenTo(power));
  }
  chart.path("roof", formatv("M{0:F1} {1:F1}L{2:F1} {3:F1}H{4:F1}", x(left),
                             y(lowest), x(ridge), y(peak), x(right)));
  json::Object values = chart.finish(480, 206);
  values["kernelPoint"] = json::Object{{"style", roof.onCube ? "M" : "V"},
                                       {"x", coordinate(x(intensity))},
                                       {"y", coordinate(y(reached))},
                                       {"core", kindOf(roof.onCube)}};
  return values;
}

} // namespace

void addCharts(const Analysis &analysis, json::Object &values) {
  Window whole = wholeWindow(analysis.timing),
         detail = detailWindow(analysis.timing);
  if (analysis.roofline.exists())
    values["roofline"] = drawRoofline(analysis);
  if (detail.end - detail.begin < 0.8 * (whole.end - whole.begin))
    values["overview"] = drawTimeline(analysis, whole);
  values["timeline"] = drawTimeline(analysis, detail);
  values["memory"] = drawMemory(analysis, detail);
}

} // namespace tilewright::profile
