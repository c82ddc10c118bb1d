// Emits what a kernel does through its launch's context: faults, the lock,
// barriers and printing.

#pragma once

#include "Native/Vectorize/Emitter.h"

namespace tilewright::native {

class Runtime {
public:
  /// What the launcher needs to know about the module's kernels.
  struct Log {
    llvm::SmallVector<mlir::Attribute> checks;
    /// Of `kHasBarrier`, `kPolls` and `kPrints`.
    llvm::SmallDenseSet<llvm::StringRef> needs;
    int64_t textCount = 0;
  };

  Runtime(Emitter &e, Log &log) : e(e), log(log) {}

  mlir::Value context;
  /// The parameters whose arrays have memory between their rows.
  llvm::SmallVector<mlir::Value, 0> strided;

  void faultIf(Condition failed, llvm::StringRef text,
               const mlir::NamedAttrList &details = {});
  /// Faults unless `first` and `last` are elements of `memory`, or `isEmpty`.
  void checkRange(mlir::Value memory, Index first, Index last,
                  Condition isEmpty, llvm::StringRef verb);
  /// Faults if the part `box` of `view`, which is in range, touches such
  /// memory.
  void checkGaps(const View &view, const Box &box, llvm::StringRef verb);
  /// Both checks, for one element.
  void checkElement(const View &view, Index address, llvm::StringRef verb);
  void returnIfStopped();
  void withLock(llvm::function_ref<void()> body);
  void barrier();
  void fence();
  /// Ends a round of a loop that may wait; see `asctile.poll`.
  void poll(mlir::Value again, bool isIdle);
  void print(llvm::StringRef text);
  /// `spec` is one of `asctile.formats`.
  void print(mlir::Value number, llvm::StringRef spec);

private:
  mlir::Value field(size_t offset);
  mlir::Value pointerAt(size_t offset);
  mlir::Value word(Index number) { return e.integer(number, e.getI64Type()); }
  void record(size_t offset, Index number);
  mlir::Value call(size_t offset, mlir::ValueRange arguments,
                   mlir::Type result = {});
  void fault(llvm::StringRef text, mlir::NamedAttrList details = {});
  void leave();
  void callPrint(llvm::StringRef text, int64_t kind, mlir::Value bits);

  Emitter &e;
  Log &log;
};

} // namespace tilewright::native
