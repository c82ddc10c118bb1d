// How a launch's arrays lie in memory, and copies that lie in the same way.

#pragma once

#include "Launch/HostArray.h"

namespace tilewright {

/// The layout that `native/Gaps.h` reads, with `unit` offsets to an element.
std::vector<int64_t> layoutOf(const Argument &array, int64_t unit = 1);

/// Arrays that overlap, directly or through others; or one that overlaps none.
struct ArrayGroup {
  size_t offsetOf(const Argument &array) const {
    return static_cast<char *>(array.data) - begin;
  }

  char *begin;
  size_t bytes = 0;
  bool isWritten = false;
  /// The lowest in memory first.
  llvm::SmallVector<size_t> indices = {};
};

std::vector<ArrayGroup> groupArrays(llvm::ArrayRef<Parameter> parameters,
                                    llvm::ArrayRef<Argument> arguments);

/// Arguments for a run that must leave the caller's arrays as they are.
struct ArgumentCopies {
  /// Copies each group of arrays that may be written.
  static llvm::Expected<ArgumentCopies> of(llvm::ArrayRef<Parameter> parameters,
                                           llvm::ArrayRef<Argument> arguments);

  std::vector<Argument> arguments;
  std::vector<HostArray> memory;
};

} // namespace tilewright
