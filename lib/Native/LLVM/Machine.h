// The machines that LLVM generates code for.

#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace llvm {
class TargetMachine;
class Triple;
} // namespace llvm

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

llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createMachine(const llvm::Triple &triple, llvm::StringRef name,
              llvm::StringRef features);

} // namespace tilewright::native
