// Turns a crash of the compiler into an error and a file that reproduces it.

#pragma once

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace tilewright {

/// Runs `work`. If it crashes, what it held is leaked, `reproducer` is saved
/// under `TMPDIR`, and the result is an `Internal` error that names the file.
llvm::Error runGuarded(llvm::function_ref<llvm::Error()> work,
                       llvm::function_ref<std::string()> reproducer);

} // namespace tilewright
