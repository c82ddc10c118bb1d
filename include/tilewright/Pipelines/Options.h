// The one option struct of the pipelines, the command line and Python.

#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace tilewright {

struct Options {
#define CODE_OPTION(type, member, flag, initial, ...) type member = initial;
#define RUN_OPTION(type, member, flag, initial, ...) type member = initial;
#include "tilewright/Pipelines/Options.def"
  /// Fills `Kernel::loweredIR`, which a launch has no use for.
  bool keepsLoweredIR = false;

  /// Sets an option from text. `name` may have dashes or underscores; booleans
  /// are `true`, `false`, `1` or `0` in any case. PyAsc's options that mean
  /// nothing here are accepted and ignored. Fails with a usage error.
  llvm::Error set(llvm::StringRef name, llvm::StringRef value);
  /// The value of the option with this flag, as `set` reads it.
  std::string get(llvm::StringRef flag) const;

  /// The options that change the code, as a pipeline's option string.
  std::string pipelineOptions() const;
  /// `threads`, with 0 resolved.
  int threadCount() const;

  /// Whether `set` knows this name, ignored options included.
  static bool accepts(llvm::StringRef name);
  /// Whether PyAsc has an option of this name.
  static bool isPyAscName(llvm::StringRef name);
};

} // namespace tilewright
