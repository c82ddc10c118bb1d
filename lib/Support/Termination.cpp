// Stands in for a signal's default action for as long as there is something to
// clean up, and no longer.

#include "Support/Termination.h"

#include "Support/Fork.h"

#include <atomic>
#include <csignal>
#include <pthread.h>
#include <unistd.h>

using namespace tilewright;

namespace {

using Handler = void (*)(int);

std::atomic<int> delays = 0, pending = 0;
thread_local int ownDelays = 0;

void noteSignal(int number) {
  pending = number;
  if (delays == 0)
    kill(getpid(), number);
}

void replaceHandlers(Handler from, Handler to) {
  for (int number : {SIGHUP, SIGINT, SIGTERM}) {
    struct sigaction action = {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != from)
      continue;
    action.sa_handler = to;
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    sigaction(number, &action, nullptr);
  }
}

/// What the parent has to clean up is no business of a child.
[[maybe_unused]] const int forkHook = pthread_atfork(nullptr, nullptr, [] {
  pending = 0;
  delays = ownDelays;
  if (delays == 0)
    replaceHandlers(noteSignal, SIG_DFL);
});

} // namespace

TerminationDelay::TerminationDelay() {
  std::unique_lock lock = lockAgainstFork();
  ++ownDelays;
  if (delays++ == 0)
    replaceHandlers(SIG_DFL, noteSignal);
}

TerminationDelay::~TerminationDelay() {
  std::unique_lock lock = lockAgainstFork();
  if (--delays == 0) {
    replaceHandlers(noteSignal, SIG_DFL);
    if (int number = pending) {
      kill(getpid(), number);
      // A container's first process outlives that.
      _exit(128 + number);
    }
  }
  lock.unlock();
  // Others are still cleaning up, and the last of them ends the process.
  if (--ownDelays == 0)
    while (pending)
      pause();
}

bool TerminationDelay::isPending() { return pending != 0; }
