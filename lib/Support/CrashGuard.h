// Keeps the caller safe from a compile that meets a bug, or takes too long.

#pragma once

#include "llvm/ADT/FunctionExtras.h"
#include "llvm/Support/Error.h"

#include <atomic>

namespace tilewright {

/// Runs `work`. A crash, a failed assertion or a fatal error of LLVM ends it
/// with an `Internal` error, and leaks what it held. Any `Internal` error is
/// called our bug, and names a file under `TMPDIR` that holds `reproducer`.
llvm::Error runGuarded(llvm::function_ref<llvm::Error()> work,
                       llvm::function_ref<std::string()> reproducer);

/// The flags of this thread's running passes, outermost first, which the error
/// of a crash names. `runPasses` keeps them.
std::vector<llvm::StringRef> &runningPasses();

using AbandonableWork =
    llvm::unique_function<llvm::Error(const std::atomic<bool> &isAbandoned)>;

/// LLVM cannot be interrupted. So `work` runs on another thread, and is left to
/// itself when `cancel` turns true: it must own all that it uses, and touch no
/// file. Call this inside `runGuarded`, under a `ForkDelay`.
llvm::Error runAbandonable(AbandonableWork work,
                           const std::atomic<bool> *cancel);

} // namespace tilewright
