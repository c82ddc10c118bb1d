// The machines that LLVM generates code for, and the steps that it takes.

#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace mlir {
class Operation;
} // namespace mlir

namespace tilewright::native {

struct Processor {
  std::string triple, name, features;
  int vectorBits = 128, registers = 32;
  int64_t cacheBytes = 512 << 10;
  /// The least array that is better stored past the caches; 0 for none.
  int64_t streamedBytes = 0;
  bool hasScale = false;

  /// This machine, or else the processor of its family that LLVM calls `name`.
  static llvm::Expected<Processor> host(llvm::StringRef name = "");
  /// AArch64 with SME and nothing more.
  static Processor sme();
};

/// Fails if code for the processor `name` may not run on this machine.
llvm::Error checkHostRuns(llvm::StringRef name);
bool hostHasSME();

/// Optimised LLVM IR for a module of the LLVM dialect, with `assembly` added.
llvm::Expected<std::string> translateToLLVM(mlir::Operation *module,
                                            const Processor &processor,
                                            llvm::StringRef assembly);

enum class CodeForm : uint8_t { Assembly, Object };
/// One of `count` objects that are compiled apart, and hold a module together.
struct Share {
  size_t index = 0, count = 1;
};
/// Compiles what `translateToLLVM` gave.
llvm::Expected<std::string> generateCode(llvm::StringRef source, CodeForm form,
                                         Share share = {});

} // namespace tilewright::native
