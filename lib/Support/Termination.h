// Lets a process that is told to end clean up first.

#pragma once

namespace tilewright {

/// While one lives, a SIGTERM, SIGHUP or SIGINT that would kill the process is
/// only noted. The process dies of it when the last one is destroyed, or at
/// once on a second such signal. A signal that the program handles or ignores
/// is left alone. Destroy it on the thread that made it.
class TerminationDelay {
public:
  TerminationDelay();
  TerminationDelay(const TerminationDelay &) : TerminationDelay() {}
  ~TerminationDelay();

  /// Whether a signal waits, so that work should be given up.
  static bool isPending();
};

} // namespace tilewright
