// Keeps the caller safe from a compile that crashes, or that takes too long.

#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

#include <atomic>
#include <functional>

namespace tilewright {

/// Runs `work`. If it crashes, what it held is leaked, `reproducer` is saved
/// under `TMPDIR`, and the result is an `Internal` error that names the file.
llvm::Error runGuarded(llvm::function_ref<llvm::Error()> work,
                       llvm::function_ref<std::string()> reproducer);

using AbandonableWork =
    std::function<llvm::Error(const std::atomic<bool> &isAbandoned)>;

/// LLVM cannot be interrupted. So `work` runs on another thread, and is left to
/// itself when `cancel` turns true: it must own all that it uses, and touch no
/// file. Call this inside `runGuarded`, under a `ForkDelay`.
llvm::Error runAbandonable(AbandonableWork work,
                           const std::atomic<bool> *cancel);

} // namespace tilewright
