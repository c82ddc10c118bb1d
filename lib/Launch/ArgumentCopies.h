// Arguments for a run that must leave the caller's arrays as they are.

#pragma once

#include "Launch/HostArray.h"

namespace tilewright {

struct ArgumentCopies {
  /// Copies the arrays that may be written, and those that overlap them. The
  /// copies overlap just as the originals do.
  static llvm::Expected<ArgumentCopies> of(llvm::ArrayRef<Parameter> parameters,
                                           llvm::ArrayRef<Argument> arguments);

  std::vector<Argument> arguments;
  std::vector<HostArray> memory;
};

} // namespace tilewright
