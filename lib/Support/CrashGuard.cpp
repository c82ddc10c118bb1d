// LLVM's crash recovery, with its handlers in place only while needed.

#include "Support/CrashGuard.h"

#include "Support/Assert.h"
#include "Support/Files.h"
#include "Support/Fork.h"
#include "tilewright/Support/Error.h"

#include "llvm/Support/Allocator.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/SaveAndRestore.h"

#include <future>
#include <mutex>
#include <thread>

using namespace llvm;
using namespace tilewright;

namespace {

/// Where the innermost `recoverFromCrash` wants the text of a fatal error.
thread_local std::string *fatalError = nullptr;

void leaveOnFatalError(void *, const char *reason, bool) {
  if (!fatalError) {
    errs() << "LLVM ERROR: " << reason << '\n';
    return;
  }
  *fatalError = reason;
  CrashRecoveryContext::GetCurrent()->HandleExit(EXIT_FAILURE);
}

class RecoveryScope {
public:
  RecoveryScope() {
    std::scoped_lock lock(mutex);
    if (users++ > 0)
      return;
    CrashRecoveryContext::Enable();
    install_fatal_error_handler(leaveOnFatalError);
  }
  ~RecoveryScope() {
    std::scoped_lock lock(mutex);
    if (--users > 0)
      return;
    remove_fatal_error_handler();
    CrashRecoveryContext::Disable();
  }

private:
  static inline std::mutex mutex;
  static inline int users = 0;
};

Error recoverFromCrash(function_ref<Error()> work) {
  RecoveryScope scope;
  CrashRecoveryContext context;
  // Prints the stack, if the program has asked LLVM for stack traces.
  context.DumpStackAndCleanupOnFailure = true;
  std::string cause = "the compiler crashed";
  SaveAndRestore catching(fatalError, &cause);
  std::optional<Error> result;
  if (context.RunSafely([&] { result.emplace(work()); }))
    return std::move(*result);
  for (StringRef pass : reverse(runningPasses()))
    cause += (", in the pass '" + pass + "'").str();
  runningPasses().clear();
  return makeError(ErrorKind::Internal, cause);
}

/// glibc grows a thread's heap by a system call for each page, which takes a
/// twentieth of a compile. These blocks grow it at once, and it stays usable.
void reserveHeap() {
  if (thread_local bool isReserved = false; std::exchange(isReserved, true))
    return;
  BumpPtrAllocator blocks;
  while (blocks.getBytesAllocated() < 4 << 20)
    (void)blocks.Allocate(/*Size=*/120 << 10, /*Alignment=*/1);
}

struct Job {
  ~Job() {
    if (result)
      consumeError(std::move(*result));
  }

  /// A crash must not jump past the destructor, or no `fork` would return.
  Error run() {
    reserveHeap();
    return recoverFromCrash([&] { return work(isAbandoned); });
  }

  /// First, so that it outlasts what `work` owns.
  ForkDelay delay{std::adopt_lock};
  AbandonableWork work;
  std::atomic<bool> isAbandoned = false;
  std::optional<Error> result;
  std::promise<void> done;
};

} // namespace

void tilewright::reportBug(const char *message, const char *file, int line) {
  reportFatalInternalError(Twine("the assertion \"") + message +
                           "\" failed at " + file + ":" + Twine(line));
}

std::vector<StringRef> &tilewright::runningPasses() {
  thread_local std::vector<StringRef> flags;
  return flags;
}

Error tilewright::runAbandonable(AbandonableWork work,
                                 const std::atomic<bool> *cancel) {
  auto job = std::make_shared<Job>();
  job->work = std::move(work);
  if (!cancel)
    return job->run();
  std::future<void> done = job->done.get_future();
  std::thread thread;
  try {
    thread = std::thread([job] {
      job->result.emplace(job->run());
      job->done.set_value();
    });
  } catch (const std::system_error &) {
    return job->run();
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
  return handleErrors(
      recoverFromCrash(work), [&](std::unique_ptr<DriverError> error) -> Error {
        if (error->kind != ErrorKind::Internal)
          return Error(std::move(error));
        std::string path = temporaryPath("tilewright-crash-", ".mlir");
        std::string advice =
            "Please report it with the reproducer '" + path + "'";
        if (Error unsaved = recoverFromCrash(
                [&] { return writeFile(path, {reproducer()}); }))
          advice = "No reproducer was saved: " + takeText(std::move(unsaved));
        return makeError(ErrorKind::Internal,
                         "this is a bug in Tilewright, not in your kernel: " +
                             error->messages[0].text + "\n" + advice);
      });
}
