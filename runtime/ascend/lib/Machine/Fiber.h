// A function with a stack of its own, which can pause and go on, on any thread.

#pragma once

#include "Machine/Memory.h"

#include <memory>
#include <sys/mman.h>
#include <ucontext.h>

#ifdef __has_feature
#if __has_feature(thread_sanitizer)
#include <sanitizer/tsan_interface.h>
#define TILEWRIGHT_TSAN
#endif
#endif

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
#ifdef TILEWRIGHT_TSAN
    tsanOwn.reset(__tsan_create_fiber(0));
#endif
  }
  void resume() {
#ifdef TILEWRIGHT_TSAN
    tsanCaller = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(tsanOwn.get(), 0);
#endif
    swapcontext(&caller, &own);
  }
  void pause() {
#ifdef TILEWRIGHT_TSAN
    __tsan_switch_to_fiber(tsanCaller, 0);
#endif
    swapcontext(&own, &caller);
  }

private:
  // Unoptimised kernels have large frames. Only the pages in use cost memory.
  static constexpr size_t kStackBytes = 64 << 20, kGuardBytes = 1 << 20;
  Pages stack;
  ucontext_t own, caller;
#ifdef TILEWRIGHT_TSAN
  // ThreadSanitizer keeps a call stack and a clock for each fibre.
  std::unique_ptr<void, void (*)(void *)> tsanOwn{nullptr,
                                                  __tsan_destroy_fiber};
  void *tsanCaller = nullptr;
#endif
};

} // namespace tilewright::sim
