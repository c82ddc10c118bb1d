// A modelled launch in the user's terms: source lines, shares of the run, and
// what bounds it.

#pragma once

#include "tilewright/Launch/Kernel.h"
#include "tilewright/sim/Timing.h"

namespace tilewright::profile {

/// One pipe of one kind of core, over the cores that ran.
struct PipeUse {
  bool onCube;
  int pipe;
  double meanBusy, mostBusy, mostWork;
};

/// The stalls of one pipe at one source line, for one cause.
struct LineStall {
  SourceRange where;
  std::string api;
  bool onCube;
  int pipe, cause;
  /// The mean over the cores of that kind.
  double cycles;
};

/// Why a line takes its time, and the change to try.
struct Finding {
  /// One of a few fixed names, such as "short rows".
  llvm::StringRef cause;
  std::string detail, advice;
};

inline llvm::json::Value toJSON(const Finding &found) {
  return llvm::json::Object{{"cause", found.cause},
                            {"detail", found.detail},
                            {"advice", found.advice}};
}

/// A source line, on the pipe and the core that it keeps busy longest.
struct LineCost {
  SourceRange where;
  bool onCube;
  int pipe;
  double cycles;
  std::vector<Finding> findings;
};

struct Roofline {
  /// Whether the operations are the cube's, rather than vector elements.
  bool onCube = false;
  double operations = 0, bytes = 0;
  /// For the whole chip, in a cycle.
  double peakOperations = 0, peakBytes = 0;

  bool exists() const { return operations > 0 && bytes > 0; }
  /// The fewest cycles that the chip's peak rates allow.
  double floorCycles() const;
};

struct Analysis {
  Analysis(const Kernel &kernel, const sim::Timing &timing);

  /// The user's line for a call; empty if it has none.
  SourceRange placeOf(uint32_t site) const;
  int coreCount(bool cube) const;
  /// The share of the run, such as "42%".
  std::string shareOf(double cycles) const;

  const Kernel &kernel;
  const sim::Timing &timing;
  /// Only pipes that did something.
  std::vector<PipeUse> pipes;
  /// The longest first.
  std::vector<LineStall> stalls;
  /// The costliest first.
  std::vector<LineCost> lines;
  Roofline roofline;
  /// The time of the bytes that must move once, or else of the products.
  double leastCycles;
  /// One sentence.
  std::string bound;
};

std::vector<LineCost> rankLines(const Analysis &analysis);

/// "cube" or "vector".
llvm::StringRef kindOf(bool cube);
/// Such as "add.py:12", or "generated code".
std::string shortNameOf(const SourceRange &where);
/// Such as "loads from global memory".
llvm::StringRef jobOf(int pipe);

/// Adds the values for chart.svg. Timelines show the cores of the first block.
void addCharts(const Analysis &analysis, llvm::json::Object &values);
std::string renderTrace(const Analysis &analysis);
std::string renderPage(const Analysis &analysis, SourceReader read);

} // namespace tilewright::profile
