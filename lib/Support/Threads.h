// Threads for work that lasts only some milliseconds.

#pragma once

#include "llvm/ADT/FunctionExtras.h"

#include <thread>

namespace tilewright {

/// Runs `work` on another core than the caller's, if there is one. Linux would
/// often leave a new thread beside its parent for longer than that.
std::jthread startOnOtherCore(llvm::unique_function<void()> work);

} // namespace tilewright
