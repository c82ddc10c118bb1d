// A function with a stack of its own, which can pause and go on, on any thread.

#pragma once

#include "Machine/Memory.h"

#include <sys/mman.h>
#include <ucontext.h>

namespace tilewright::sim {

class Fiber {
public:
  Fiber() : stack(kStackBytes) {
    mprotect(stack.get(), kGuardBytes, PROT_NONE);
    madvise(stack.get(), kStackBytes, MADV_NOHUGEPAGE);
  }

  /// Forgets any earlier run. `body` must end by pausing for good.
  void start(void (*body)()) {
    getcontext(&own);
    own.uc_stack.ss_sp = stack.get();
    own.uc_stack.ss_size = kStackBytes;
    own.uc_link = nullptr;
    makecontext(&own, body, 0);
  }
  void resume() { swapcontext(&caller, &own); }
  void pause() { swapcontext(&own, &caller); }

private:
  // Unoptimised kernels have large frames. Only the pages in use cost memory.
  static constexpr size_t kStackBytes = 64 << 20, kGuardBytes = 1 << 20;
  Pages stack;
  ucontext_t own, caller;
};

} // namespace tilewright::sim
