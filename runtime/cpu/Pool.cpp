// Spreads the blocks of a launch over a pool of threads.
//
// The caller starts on the blocks at once and workers join in as they wake, so
// a tiny launch never waits for a thread.

#include "tilewright/native/Pool.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <memory>
#include <mutex>
#include <sys/mman.h>
#include <thread>

namespace {

/// A thread's scratch memory, which is kept between launches unless it is huge.
class Scratch {
public:
  explicit Scratch(size_t needed) : memory(std::move(kept)) {
    if (memory.data && memory.bytes >= needed)
      return;
    // Huge pages keep packed operands from colliding in the cache and the TLB.
    constexpr size_t kPage = 4096, kHugePage = 2 << 20;
    size_t unit = needed >= kHugePage / 8 ? kHugePage : kPage;
    memory.bytes = (needed / unit + 1) * unit;
    memory.data.reset(std::aligned_alloc(unit, memory.bytes));
#ifdef MADV_HUGEPAGE
    if (memory.data && unit == kHugePage)
      madvise(memory.data.get(), memory.bytes, MADV_HUGEPAGE);
#endif
  }
  ~Scratch() {
    if (memory.bytes <= kLargestKept)
      kept = std::move(memory);
  }
  void *get() const { return memory.data.get(); }

private:
  struct Free {
    void operator()(void *data) const { std::free(data); }
  };
  struct Memory {
    std::unique_ptr<void, Free> data;
    size_t bytes;
  };
  static constexpr size_t kLargestKept = 64 << 20;
  static inline thread_local Memory kept;
  Memory memory;
};

class Job {
public:
  explicit Job(TilewrightLaunch &launch)
      : launch(launch), fresh(launch.context) {}

  void work() {
    Scratch scratch(launch.scratchBytes);
    TilewrightContext context = fresh;
    int64_t block = 0;
    while (!context.fault && !*context.stop &&
           (block = next.fetch_add(1, std::memory_order_relaxed)) <
               launch.blocks) {
      if (scratch.get())
        launch.entry(launch.words, block, launch.blocks, scratch.get(),
                     &context);
      else
        context.fault = TILEWRIGHT_NO_RESOURCES;
    }
    if (context.fault) {
      next = launch.blocks;
      std::scoped_lock lock(faultMutex);
      tilewrightRecordFault(&launch, &context, block);
    }
  }

private:
  TilewrightLaunch &launch;
  const TilewrightContext fresh;
  std::atomic<int64_t> next = 0;
  std::mutex faultMutex;
};

/// Waking a thread takes longer than a small kernel, so look a while first.
template <typename Condition>
bool spinUntil(Condition holds) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point deadline = Clock::now() + std::chrono::microseconds(100);
  while (!holds())
    if (Clock::now() > deadline)
      return false;
  return true;
}

class Pool {
public:
  void run(Job &work, int helpers) {
    std::unique_lock turn(owner, std::try_to_lock);
    if (!turn)
      return work.work();
    grow(helpers);
    {
      std::scoped_lock lock(mutex);
      job = &work;
      openSeats = helpers;
    }
    for (int i = 0; i < helpers; ++i)
      posted.notify_one();
    work.work();
    std::unique_lock lock(mutex);
    openSeats = 0;
    lock.unlock();
    auto isDone = [&] { return working == 0; };
    if (!spinUntil(isDone)) {
      lock.lock();
      left.wait(lock, isDone);
    }
  }

private:
  void grow(int wanted) {
    if (size >= wanted)
      return;
    // They keep the floating-point mode of the launch that starts them. Signals
    // are for the host program's threads.
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    auto start = [](void *self) -> void * {
      static_cast<Pool *>(self)->serve();
    };
    for (pthread_t thread;
         size < wanted && pthread_create(&thread, nullptr, start, this) == 0;
         ++size)
      pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &old, nullptr);
  }

  [[noreturn]] void serve() {
    auto hasSeat = [&] { return openSeats > 0; };
    while (true) {
      bool wasSeen = spinUntil(hasSeat);
      std::unique_lock lock(mutex);
      if (!wasSeen && !hasSeat())
        posted.wait(lock);
      if (!hasSeat())
        continue;
      --openSeats;
      ++working;
      Job *taken = job;
      lock.unlock();
      taken->work();
      lock.lock();
      if (--working == 0)
        left.notify_one();
    }
  }

  /// Held by the launch that is using the pool.
  std::mutex owner;
  int size = 0;
  /// Guards changes to the three members below it.
  std::mutex mutex;
  Job *job = nullptr;
  std::atomic<int> openSeats = 0, working = 0;
  std::condition_variable posted, left;
};

/// Never destroyed: its threads may outlive `main`. A forked child has none of
/// them, and starts a pool of its own.
Pool *pool = new Pool;
[[maybe_unused]] const int forkHook =
    pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });

} // namespace

void tilewright::native::runOnPool(TilewrightLaunch &launch, int threads) {
  Job job(launch);
  int helpers = std::min(threads, launch.blocks) - 1;
  if (helpers > 0)
    pool->run(job, helpers);
  else
    job.work();
}
