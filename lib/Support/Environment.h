// The driver's environment variables. An empty one counts as unset.

#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace tilewright::environment {

/// Fails with a usage error if a variable has a value that means nothing.
llvm::Error check();

/// `TILEWRIGHT_CACHE_DIR` or the XDG default; empty if there is neither.
std::string cacheFolder();
/// From `TILEWRIGHT_CACHE_MB`.
uint64_t cacheBytes();
/// `TILEWRIGHT_THREADS`, or what the machine and OpenMP's setting allow.
int threads();
/// `TILEWRIGHT_TARGET`.
llvm::StringRef target();

struct Setting {
  llvm::StringRef variable, value;
};

/// `TILEWRIGHT_CXX`, or else `CXX`.
Setting compiler();
/// `TILEWRIGHT_QEMU`.
Setting emulator();

} // namespace tilewright::environment
