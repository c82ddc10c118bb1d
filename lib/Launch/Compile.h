// Takes one kernel from its source to its target's text.

#pragma once

#include "Launch/Backend.h"
#include "Launch/Source.h"
#include "Support/Fork.h"
#include "tilewright/runtime/FloatMode.h"

namespace tilewright {

/// What any use of the compiler needs. It folds constants with the host's
/// arithmetic.
struct CompilerScope {
  ForkDelay forkDelay;
  runtime::DefaultFloatMode floatMode;
};

/// One function of a source, and what to compile it for.
struct Compilation {
  /// Sets the name and parameters; refuses a kernel that is past a limit.
  llvm::Error inspect(mlir::ModuleOp module, llvm::StringRef kernelName);

  /// Runs the pipeline, under a `CompilerScope`. `parsed` is the source, if it
  /// has been parsed already.
  llvm::Expected<Kernel> lower(const Aliasing &aliasing,
                               const std::atomic<bool> *cancel,
                               std::unique_ptr<ParsedModule> parsed = {}) const;
  /// `runGuarded`, with this kernel and its options as the reproducer.
  llvm::Error guard(const Aliasing &aliasing,
                    llvm::function_ref<llvm::Error()> work) const;

  std::shared_ptr<const Source> source;
  const Backend *backend = nullptr;
  Options options;
  /// The kernel, with only its name, target and parameters.
  Kernel blank;
};

} // namespace tilewright
