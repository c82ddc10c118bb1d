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

  static const Processor &host();
  /// The processor of the host's family that LLVM calls `name`; the host for
  /// "".
  static llvm::Expected<Processor> named(llvm::StringRef name);
  /// AArch64 with SME and nothing more.
  static Processor sme();
};

/// Fails if code for the processor `name` may not run on this machine. It also
/// starts LLVM's back end, which a cache hit has not done.
llvm::Error checkHostRuns(llvm::StringRef name);
bool hostHasSME();

llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
createMachine(const llvm::Triple &triple, llvm::StringRef name,
              llvm::StringRef features);

} // namespace tilewright::native
