// The names of PyAsc's options. Those that Options.def lacks are switches for
// what is always on here, or has no counterpart: they are taken and ignored.

#pragma once

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

namespace tilewright {

/// `name` may have dashes or underscores.
inline bool isPyAscOption(std::string name) {
  static constexpr llvm::StringLiteral kNames[] = {"always-compile",
                                                   "auto-sync",
                                                   "auto-sync-log",
                                                   "bisheng-options",
                                                   "capture-exceptions",
                                                   "cv-ratio",
                                                   "debug",
                                                   "insert-sync",
                                                   "ir-multithreading",
                                                   "kernel-type",
                                                   "matmul-cube-only",
                                                   "opt-level",
                                                   "print-ir-before-all",
                                                   "reuse-alloc",
                                                   "reuse-ub",
                                                   "reuse-ub-in-out",
                                                   "run-passes",
                                                   "static-alloc",
                                                   "strip-loc",
                                                   "verify-sync",
                                                   "vf-fusion"};
  llvm::replace(name, '_', '-');
  return llvm::is_contained(kNames, name);
}

} // namespace tilewright
