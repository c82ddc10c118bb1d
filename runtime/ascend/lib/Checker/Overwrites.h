// Results that are overwritten before anything reads them.

#pragma once

#include "Checker/Footprint.h"

#include <map>

namespace tilewright::sim {

/// Which call wrote each byte of one on-chip memory.
class Results {
public:
  struct Result {
    const char *api;
    Site site;
    bool wasRead = false;
  };
  /// Shared by the spans that are left of it.
  using Owner = std::shared_ptr<Result>;

  void read(Range bytes);
  /// Gives the bytes to `owner`, which may be null. Returns a result that has
  /// just lost its last byte, and was never read.
  std::optional<Result> replace(Range bytes, const Owner &owner);
  void clear() { spans.clear(); }

private:
  struct Span {
    int64_t end;
    Owner owner;
  };
  using Spans = std::map<int64_t, Span>;
  /// The first span at or after `offset`, having cut one that straddles it.
  Spans::iterator cutAt(int64_t offset);

  Spans spans;
};

} // namespace tilewright::sim
