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

/// The name under which Ascend C is compiled, and which a fault cites.
inline constexpr llvm::StringLiteral kEmittedFileName = "kernel.asc";

struct AscendDetails {
  /// The kernel's C++ name.
  std::string symbol;
  /// The blocks that use every core.
  int64_t fullBlocks = 0;
  /// If so, it takes their number after its own parameters.
  bool loopsOverBlocks = false;
  /// Whether its calls depend on what it computes.
  bool isSteeredByData = false;
  /// Whether the code lacks prints or assertions of the source.
  bool omitsDebugOps = false;
};

/// A test that native code makes as it runs.
struct RunTimeCheck {
  Message fault;
  /// For a test of an access: the array, as a message names it.
  std::string array = {};
  /// Whether that test is for the gaps of a strided array.
  bool isOfGaps = false;
};

struct NativeDetails {
  /// Whether arrays keep their shape, as in vector IR, or are flat.
  bool isRanked = false;
  bool hasBarrier = false, polls = false, prints = false;
  bool hasIntegerProducts = false;
  /// Whether code that only checks lanes must still store to the arrays.
  bool checksWrite = false;
  int64_t scratchBytes = 0;
  std::string processor = {};
  /// A fault gives its place in this list, counting from 1.
  std::vector<RunTimeCheck> checks = {};
};

/// Plain data, which the disk cache stores whole.
struct Kernel {
  /// Where a line that the simulator cites comes from; null if it is not ours.
  const CallChain *originOf(llvm::StringRef file, int line) const {
    bool isOurs = file == kEmittedFileName && size_t(line - 1) < lineMap.size();
    return isOurs ? &lineMap[line - 1] : nullptr;
  }

  std::string name;
  const Target *target = nullptr;
  std::vector<Parameter> parameters;
  /// The IR at the end of the pipeline, if `keepsLoweredIR` was set.
  std::string loweredIR;
  /// Ascend C, or LLVM IR.
  std::string source;
  /// Where each line of Ascend C comes from; line 1 is at index 0.
  std::vector<CallChain> lineMap;
  /// The peak use of each on-chip memory.
  std::vector<MemoryUse> memory;
  /// The global scratch memory that a launch supplies for each block.
  int64_t workspaceBytesPerBlock = 0;
  /// The compiler's warnings and remarks.
  std::vector<Message> remarks;
  /// The one for the target's kind is filled in.
  AscendDetails ascend;
  NativeDetails native;
};

/// What a launch measured.
struct Profile {
  /// `report` as JSON text, whatever the program's locale.
  std::string printReport() const;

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
