// Makes `fork` safe among threads. A child has only the thread that forked, so
// a lock that another thread held would stay locked in it for ever.

#pragma once

#include <mutex>

namespace tilewright {

/// One lock for all short critical sections, which no `fork` falls inside.
std::unique_lock<std::mutex> lockAgainstFork();

/// While one lives, `fork` waits. It covers long work that takes locks which we
/// cannot reach, as LLVM does. That work must not wait for the forking thread,
/// so it cannot call Python.
class ForkDelay {
public:
  /// Lets a waiting `fork` go first, so it cannot nest.
  ForkDelay();
  /// For work that starts under another delay, and may outlive it.
  explicit ForkDelay(std::adopt_lock_t);
  ForkDelay(const ForkDelay &) = delete;
  ~ForkDelay();

  /// Returns once there is none.
  static void awaitAll();
};

} // namespace tilewright
