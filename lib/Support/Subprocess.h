// Runs a tool such as the host compiler, in a way that a launch can cancel.

#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <atomic>
#include <string>

namespace tilewright {

struct SubprocessResult {
  /// The exit status, or minus the signal that ended the process. It is 0 if
  /// the program ignores SIGCHLD, so check what the tool was to make too.
  int status;
  /// Standard output and standard error, interleaved.
  std::string output;
};

/// The path of the first of `names` that can be run, as a shell would find it.
std::optional<std::string> findProgram(llvm::ArrayRef<llvm::StringRef> names);

/// Runs the program at the path `command[0]`, with no shell and no input. When
/// `cancel` turns true, ends it and its children and fails with `Cancelled`.
/// `listen` gets the output as it comes, and the result then holds only its
/// end.
llvm::Expected<SubprocessResult>
runSubprocess(llvm::ArrayRef<std::string> command,
              const std::atomic<bool> *cancel,
              llvm::function_ref<void(llvm::StringRef)> listen = {});

} // namespace tilewright
