// Python runs signal handlers on its main thread alone. So that thread hands
// its work to a worker, and looks for signals while it waits. Only for a tiny
// launch in a program with no handler of its own does it do the work itself:
// the one handler left is Python's for Ctrl-C, which is known to raise.

#include "Calls.h"

#include <csignal>
#include <cxxabi.h>
#include <future>
#include <semaphore.h>
#include <thread>
#include <unistd.h>

using namespace tilewright::python;
using namespace std::chrono_literals;
using llvm::Error;

namespace {

class Semaphore {
public:
  Semaphore() { sem_init(&count, 0, 0); }
  void post() { sem_post(&count); }

  /// Gives up after a moment, or on a signal.
  bool tryWait() {
    if (spin())
      return true;
    std::chrono::nanoseconds end =
        std::chrono::system_clock::now().time_since_epoch() + 20ms;
    timespec deadline{end / 1s, (end % 1s).count()};
    return sem_timedwait(&count, &deadline) == 0;
  }
  void wait() {
    if (!spin())
      while (sem_wait(&count) != 0) {
      }
  }

private:
  /// Waking a thread takes longer than a small kernel, so look a while first.
  bool spin() {
    using Clock = std::chrono::steady_clock;
    for (auto end = Clock::now() + 50us; Clock::now() < end;
         std::this_thread::yield())
      if (sem_trywait(&count) == 0)
        return true;
    return false;
  }

  sem_t count;
};

/// Never destroyed. It keeps its thread, and so that thread's scratch memory.
struct Worker {
  Worker() {
    std::thread([this] {
      while (true) {
        posted.wait();
        task();
        finished.post();
      }
    }).detach();
  }

  llvm::function_ref<void()> task;
  Semaphore posted, finished;
};

/// The GIL guards all of this. It is never destroyed.
struct Process {
  unsigned long mainThread = 0;
  std::vector<DriverCall *> calls;
  /// There is more than one only if a signal handler has launched a kernel.
  std::vector<Worker *> idleWorkers;
  /// The callbacks under way for calls of other threads than the main one.
  int64_t callBacks = 0;
  bool isExiting = false;
  nb::handle getHandler, defaultHandler;
} &process = *new Process;

/// At its exit, Python ends a daemon thread that wants the GIL by unwinding its
/// stack, which C++ frames do not survive. Such a thread waits here instead.
[[noreturn]] void waitForExit() {
  while (true)
    pause();
}

class WithoutGIL {
public:
  ~WithoutGIL() {
    try {
      PyEval_RestoreThread(state);
    } catch (abi::__forced_unwind &) {
      waitForExit();
    }
  }

private:
  PyThreadState *state = PyEval_SaveThread();
};

enum class Handlers : uint8_t { None, OnlyPythons, Own };

/// Looks at the signals that programs use to end a call.
Handlers findHandlers() {
  Handlers found = Handlers::None;
  for (int number : {SIGINT, SIGTERM, SIGALRM}) {
    nb::object handler = process.getHandler(number);
    if (number == SIGINT && handler.is(process.defaultHandler))
      found = Handlers::OnlyPythons;
    else if (PyCallable_Check(handler.ptr()))
      return Handlers::Own;
  }
  return found;
}

/// Python's handler of SIGINT only notes it for later, so ours stands before.
class InterruptScope {
public:
  InterruptScope() {
    isInterrupted = false;
    struct sigaction ours = {};
    ours.sa_sigaction = handle;
    ours.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGINT, &ours, &previous);
    isInstalled = true;
  }
  ~InterruptScope() { remove(); }

  static void remove() {
    if (!std::exchange(isInstalled, false))
      return;
    struct sigaction replaced = {};
    sigaction(SIGINT, &previous, &replaced);
    // Another thread has set a handler of its own in the meantime.
    if (replaced.sa_sigaction != handle)
      sigaction(SIGINT, &replaced, nullptr);
  }

  static inline std::atomic<bool> isInterrupted;
  static inline bool isInstalled;

private:
  static void handle(int number, siginfo_t *info, void *context) {
    if (previous.sa_handler == SIG_IGN)
      return;
    if (previous.sa_handler == SIG_DFL) {
      std::signal(number, SIG_DFL);
      std::raise(number);
    } else if (previous.sa_flags & SA_SIGINFO) {
      previous.sa_sigaction(number, info, context);
    } else {
      previous.sa_handler(number);
    }
    isInterrupted = true;
  }

  static inline struct sigaction previous;
};

} // namespace

DriverCall::DriverCall() { process.calls.push_back(this); }

DriverCall::~DriverCall() { std::erase(process.calls, this); }

void DriverCall::fail(nb::python_error error) {
  if (!raised)
    raised.emplace(std::move(error));
  *cancel = true;
}

Error DriverCall::perform(Work work) {
  struct Finish {
    ~Finish() { isWorking = false; }
    std::atomic<bool> &isWorking;
  } finish{isWorking};
  return work(cancel);
}

Error DriverCall::runOnWorker(Work work) {
  if (process.idleWorkers.empty())
    process.idleWorkers.push_back(new Worker);
  Worker *worker = process.idleWorkers.back();
  process.idleWorkers.pop_back();
  std::packaged_task<Error()> task([&] { return perform(work); });
  std::future<Error> result = task.get_future();
  worker->task = task;
  worker->posted.post();
  auto isFinished = [&] {
    WithoutGIL unlocked;
    return worker->finished.tryWait();
  };
  while (!isFinished())
    if (!raised && PyErr_CheckSignals() != 0)
      fail(nb::python_error());
  process.idleWorkers.push_back(worker);
  return result.get();
}

Error DriverCall::run(Work work, bool mayBeTiny) {
  isMain = PyThread_get_thread_ident() == process.mainThread;
  Handlers handlers = isMain ? findHandlers() : Handlers::None;
  bool needsWorker = isMain && (!mayBeTiny || handlers == Handlers::Own ||
                                InterruptScope::isInstalled);
  std::optional<InterruptScope> interrupts;
  if (!needsWorker && handlers == Handlers::OnlyPythons) {
    interrupts.emplace();
    cancel = &InterruptScope::isInterrupted;
    // One may have come just before.
    if (PyErr_CheckSignals() != 0)
      throw nb::python_error();
  }
  isWorking = true;
  Error error = [&] {
    if (needsWorker)
      return runOnWorker(work);
    WithoutGIL unlocked;
    return perform(work);
  }();
  if (!raised)
    return error;
  llvm::consumeError(std::move(error));
  throw std::move(*raised);
}

void DriverCall::callBack(llvm::function_ref<void()> code) {
  if (*cancel || !Py_IsInitialized())
    return;
  try {
    PyGILState_STATE state = PyGILState_Ensure();
    process.callBacks += !isMain;
    try {
      if (isMain || !process.isExiting)
        code();
    } catch (nb::python_error &error) {
      fail(std::move(error));
    }
    process.callBacks -= !isMain;
    PyGILState_Release(state);
  } catch (abi::__forced_unwind &) {
    isWorking = false;
    waitForExit();
  }
}

void DriverCall::install() {
  process.mainThread = nb::cast<unsigned long>(
      nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  // `signal.getsignal` wraps this in Python code that takes microseconds.
  nb::module_ signals = nb::module_::import_("_signal");
  process.getHandler = nb::object(signals.attr("getsignal")).release();
  process.defaultHandler =
      nb::object(signals.attr("default_int_handler")).release();

  // What a daemon thread holds at the exit is no leak.
  nb::set_leak_warnings(false);
  // The unwinding of a daemon thread is no C++ exception, so it comes as null.
  nb::register_exception_translator(
      [](const std::exception_ptr &thrown, void *) {
        if (!thrown)
          waitForExit();
        std::rethrow_exception(thrown);
      });
  // Python aborts if a daemon thread is stopped while it holds the lock of
  // standard output, so their kernels stop printing before that.
  nb::module_::import_("atexit").attr("register")(nb::cpp_function([] {
    process.isExiting = true;
    auto deadline = std::chrono::steady_clock::now() + 5s;
    while (process.callBacks && std::chrono::steady_clock::now() < deadline) {
      WithoutGIL unlocked;
      std::this_thread::sleep_for(1ms);
    }
  }));
  // What daemon threads are doing ends before the libraries' globals do, and
  // leaves no scratch file or subprocess.
  Py_AtExit([] {
    for (DriverCall *call : process.calls)
      *call->cancel = true;
    // One may be stuck, say in a write to a full pipe.
    auto deadline = std::chrono::steady_clock::now() + 5s;
    for (DriverCall *call : process.calls)
      while (call->isWorking && std::chrono::steady_clock::now() < deadline)
        std::this_thread::sleep_for(1ms);
  });
  pthread_atfork(nullptr, nullptr, [] {
    process.mainThread = PyThread_get_thread_ident();
    process.calls.clear();
    process.callBacks = 0;
    process.idleWorkers.clear();
    InterruptScope::remove();
  });
}
