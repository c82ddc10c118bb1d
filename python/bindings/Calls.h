// Runs the driver's work without the GIL, so that signals, daemon threads and
// `fork` behave as they do around Python code.

#pragma once

#include "Bindings.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

#include <atomic>
#include <optional>

namespace tilewright::python {

/// Make, run and destroy it with the GIL held.
class DriverCall {
public:
  using Work = llvm::function_ref<llvm::Error(const std::atomic<bool> *cancel)>;

  DriverCall();
  DriverCall(const DriverCall &) = delete;
  ~DriverCall();

  /// Python's signal handlers run meanwhile. If one raises, the work is
  /// cancelled and that exception is thrown. `mayBeTiny` is for work that a
  /// change of thread would slow down, and that is quick to cancel.
  llvm::Error run(Work work, bool mayBeTiny = false);

  /// For the work to call Python, from any thread. An exception is treated as a
  /// signal handler's is.
  void callBack(llvm::function_ref<void()> code);

  /// Prepares for the interpreter's exit, and for `fork`.
  static void install();

private:
  llvm::Error perform(Work work);
  llvm::Error runOnWorker(Work work);
  void fail(nb::python_error error);

  bool isMain = false;
  std::atomic<bool> ownCancel = false, isWorking = false;
  std::atomic<bool> *cancel = &ownCancel;
  std::optional<nb::python_error> raised;
};

} // namespace tilewright::python
