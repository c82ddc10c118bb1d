// Threads for work that lasts only some milliseconds.

#include "Support/Threads.h"

#include <latch>
#include <memory>

std::jthread tilewright::startOnOtherCore(llvm::unique_function<void()> work) {
  // The handle of a thread that has ended would name the caller.
  auto isPlaced = std::make_shared<std::latch>(1);
  std::jthread thread([isPlaced, work = std::move(work)]() mutable {
    isPlaced->wait();
    work();
  });
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    cpu_set_t others = allowed;
    CPU_CLR(sched_getcpu(), &others);
    for (const cpu_set_t *cores : {&others, &allowed})
      pthread_setaffinity_np(thread.native_handle(), sizeof allowed, cores);
  }
  isPlaced->count_down();
  return thread;
}
