// The charts of the HTML report, as inline SVG.

#pragma once

#include "Profile/Analysis.h"

namespace tilewright::profile {

/// A stretch of the run, in cycles.
struct Window {
  double begin, end;
};

/// Any bytes, as text that cannot become markup.
std::string escape(llvm::StringRef text);
/// Such as "12.3 µs".
std::string formatTime(const sim::Timing &timing, double cycles);

/// All that the spans cover, and a part short enough to show single calls.
Window wholeWindow(const sim::Timing &timing);
Window detailWindow(const sim::Timing &timing);

/// These two show the cores that ran the first block.
void drawTimeline(llvm::raw_ostream &os, const Analysis &analysis,
                  Window window);
void drawMemory(llvm::raw_ostream &os, const Analysis &analysis, Window window);
void drawRoofline(llvm::raw_ostream &os, const Analysis &analysis);

} // namespace tilewright::profile
