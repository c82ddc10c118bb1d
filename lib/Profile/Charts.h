// The charts of the HTML report, as the values for chart.svg.

#pragma once

#include "Profile/Analysis.h"

namespace tilewright::profile {

/// A stretch of the run, in cycles.
struct Window {
  double begin, end;
};

/// All that the spans cover, and a part short enough to show single calls.
Window wholeWindow(const sim::Timing &timing);
Window detailWindow(const sim::Timing &timing);

/// These two show the cores that ran the first block.
llvm::json::Object drawTimeline(const Analysis &analysis, Window window);
llvm::json::Object drawMemory(const Analysis &analysis, Window window);
llvm::json::Object drawRoofline(const Analysis &analysis);

} // namespace tilewright::profile
