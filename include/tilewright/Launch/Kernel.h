// A compiled kernel, and the terms of one launch of it.

#pragma once

#include "tilewright/Launch/Arguments.h"
#include "tilewright/Support/Error.h"
#include "tilewright/Target/Target.h"

#include "llvm/Support/JSON.h"

#include <atomic>

namespace tilewright {

struct MemoryUse {
  std::string buffer;
  int64_t bytes;
};

/// Plain data, which the disk cache stores whole.
struct Kernel {
  std::string name;
  const Target *target = nullptr;
  std::vector<Parameter> parameters;
  /// The IR at the end of the pipeline.
  std::string loweredIR;
  /// Ascend C, or LLVM IR.
  std::string source;
  /// Where each line of `source` comes from; line 1 is at index 0.
  std::vector<CallChain> lineMap;
  /// The peak use of each on-chip memory.
  std::vector<MemoryUse> memory;
  /// The global scratch memory that a launch supplies for each block.
  int64_t workspaceBytesPerBlock = 0;
  /// The compiler's warnings and remarks.
  std::vector<Message> remarks;
  /// Whatever else the back end needs to load, launch or report the kernel.
  llvm::json::Object details;
};

/// What a launch measured.
struct Profile {
  /// `version`, `kernel`, `target`, `blocks` and `memory`, then the back end's
  /// own entries: on Ascend `cycles`, `microseconds` and `pipes`.
  llvm::json::Object report;
  /// Set this to have `trace` filled, in the Trace Event format, and `html`.
  bool wantsTrace = false;
  std::string trace;
  /// A page that needs no other file.
  std::string html;
  /// Gives the source that the page quotes; by default it is read from disk.
  std::function<std::optional<std::string>(llvm::StringRef file)> readSource;
};

struct Launch {
  /// 0 means one block for each core.
  int64_t blocks = 1;
  /// When this turns true, the launch ends soon with a `Cancelled` error.
  const std::atomic<bool> *cancel = nullptr;
  /// Null unless the launch is to be measured.
  Profile *profile = nullptr;
  /// Takes what the kernel prints; by default standard output does.
  llvm::function_ref<void(llvm::StringRef)> print = {};
};

} // namespace tilewright
