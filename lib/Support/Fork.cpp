// Waits by polling: a condition variable would itself not survive a `fork`.

#include "Support/Fork.h"

#include <atomic>
#include <pthread.h>
#include <thread>

using namespace tilewright;

namespace {

std::mutex mutex;
std::atomic<int> delays = 0, waiters = 0;

std::unique_lock<std::mutex> lockOnceZero(const std::atomic<int> &count) {
  std::unique_lock lock(mutex);
  while (count > 0) {
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    lock.lock();
  }
  return lock;
}

std::unique_lock<std::mutex> lockWithoutDelays() {
  ++waiters;
  std::unique_lock lock = lockOnceZero(delays);
  --waiters;
  return lock;
}

[[maybe_unused]] const int forkHook = pthread_atfork(
    [] { lockWithoutDelays().release(); }, [] { mutex.unlock(); },
    [] {
      waiters = 0;
      mutex.unlock();
    });

} // namespace

std::unique_lock<std::mutex> tilewright::lockAgainstFork() {
  return std::unique_lock(mutex);
}

ForkDelay::ForkDelay() {
  std::unique_lock lock = lockOnceZero(waiters);
  ++delays;
}

ForkDelay::ForkDelay(std::adopt_lock_t) { ++delays; }

ForkDelay::~ForkDelay() { --delays; }

void ForkDelay::awaitAll() { lockWithoutDelays().unlock(); }
