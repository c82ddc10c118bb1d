// Builds hand-written Ascend C, host code included, against the simulator.

#pragma once

#include "tilewright/Target/Target.h"

#include <atomic>
#include <string>
#include <vector>

namespace tilewright {

struct HandWrittenProgram {
  std::vector<std::string> sources;
  /// `-I` and `-D` flags.
  std::vector<std::string> preprocessorFlags;
  std::string output;
  /// Otherwise the barriers that the vendor's compiler adds are assumed.
  bool isSyncStrict = false;
  /// A library reports a fault through ACL; a program exits with status 3.
  bool isSharedLibrary = false;
  bool hasDebugInfo = false;
};

/// Returns the host compiler's warnings. Its errors are a refusal.
llvm::Expected<std::string> buildHandWritten(const HandWrittenProgram &program,
                                             const Target &target,
                                             const std::atomic<bool> *cancel);

} // namespace tilewright
