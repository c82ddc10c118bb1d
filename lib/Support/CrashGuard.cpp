// LLVM's crash recovery, with its signal handlers in place only while needed.

#include "Support/CrashGuard.h"

#include "Support/Files.h"
#include "Support/Fork.h"
#include "tilewright/Support/Error.h"

#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/FileSystem.h"

#include <future>
#include <mutex>
#include <thread>

using namespace llvm;
using namespace tilewright;

namespace {

class RecoveryScope {
public:
  RecoveryScope() {
    std::scoped_lock lock(mutex);
    ++users;
    CrashRecoveryContext::Enable();
  }
  ~RecoveryScope() {
    std::scoped_lock lock(mutex);
    if (--users == 0)
      CrashRecoveryContext::Disable();
  }

private:
  static inline std::mutex mutex;
  static inline int users = 0;
};

/// Carries a crash to the `runGuarded` that can describe it.
class Crash : public ErrorInfo<Crash> {
public:
  static inline char ID;

  void log(raw_ostream &os) const override { os << "the compiler crashed"; }
  std::error_code convertToErrorCode() const override {
    return inconvertibleErrorCode();
  }
};

Error recoverFromCrash(function_ref<Error()> work) {
  RecoveryScope scope;
  CrashRecoveryContext context;
  // Prints the stack, if the program has asked LLVM for stack traces.
  context.DumpStackAndCleanupOnFailure = true;
  std::optional<Error> result;
  if (context.RunSafely([&] { result.emplace(work()); }))
    return std::move(*result);
  return make_error<Crash>();
}

struct Job {
  ~Job() {
    if (result)
      consumeError(std::move(*result));
  }

  /// First, so that it outlasts what `work` owns.
  ForkDelay delay{std::adopt_lock};
  AbandonableWork work;
  std::atomic<bool> isAbandoned = false;
  std::optional<Error> result;
  std::promise<void> done;
};

} // namespace

Error tilewright::runAbandonable(AbandonableWork work,
                                 const std::atomic<bool> *cancel) {
  auto job = std::make_shared<Job>();
  job->work = std::move(work);
  if (!cancel)
    return job->work(job->isAbandoned);
  std::future<void> done = job->done.get_future();
  std::thread thread;
  try {
    thread = std::thread([job] {
      job->result.emplace(
          recoverFromCrash([&] { return job->work(job->isAbandoned); }));
      job->done.set_value();
    });
  } catch (const std::system_error &) {
    return job->work(job->isAbandoned);
  }
  constexpr std::chrono::milliseconds kCancelPoll{10};
  while (done.wait_for(kCancelPoll) == std::future_status::timeout) {
    if (!*cancel)
      continue;
    job->isAbandoned = true;
    thread.detach();
    // `exit` must not destroy LLVM's globals under the thread. It goes in
    // reverse order, so this comes before all that exist by now.
    std::atexit(ForkDelay::awaitAll);
    return makeError(ErrorKind::Cancelled, "cancelled");
  }
  thread.join();
  return std::move(*job->result);
}

Error tilewright::runGuarded(function_ref<Error()> work,
                             function_ref<std::string()> reproducer) {
  Error result = recoverFromCrash(work);
  if (!result.isA<Crash>())
    return result;
  consumeError(std::move(result));

  SmallString<256> path;
  sys::fs::createUniquePath("tilewright-crash-%%%%%%%%.mlir", path,
                            /*MakeAbsolute=*/true);
  std::string text = "internal error: the compiler crashed; ";
  if (Error error = writeFile(path, {reproducer()}))
    text += DriverError::take(std::move(error)).messages.front().text;
  else
    text += ("please report it with the reproducer '" + path + "'").str();
  return makeError(ErrorKind::Internal, text);
}
