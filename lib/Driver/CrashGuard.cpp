// LLVM's crash recovery, with its signal handlers in place only while needed.

#include "Driver/CrashGuard.h"

#include "tilewright/Driver/Error.h"
#include "tilewright/Driver/Files.h"

#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/FileSystem.h"

#include <mutex>

using namespace llvm;
using namespace tilewright;

namespace {

class RecoveryScope {
public:
  RecoveryScope() {
    std::scoped_lock lock(mutex);
    ++users;
    CrashRecoveryContext::Enable();
  }
  ~RecoveryScope() {
    std::scoped_lock lock(mutex);
    if (--users == 0)
      CrashRecoveryContext::Disable();
  }

private:
  static inline std::mutex mutex;
  static inline int users = 0;
};

} // namespace

Error tilewright::runGuarded(function_ref<Error()> work,
                             function_ref<std::string()> reproducer) {
  RecoveryScope scope;
  CrashRecoveryContext context;
  // Prints the stack, if the program has asked LLVM for stack traces.
  context.DumpStackAndCleanupOnFailure = true;
  std::optional<Error> result;
  if (context.RunSafely([&] { result.emplace(work()); }))
    return std::move(*result);

  SmallString<256> path;
  sys::fs::createUniquePath("tilewright-crash-%%%%%%%%.mlir", path,
                            /*MakeAbsolute=*/true);
  std::string text = "internal error: the compiler crashed; ";
  if (Error error = writeFile(path, {reproducer()}))
    text += DriverError::take(std::move(error)).messages.front().text;
  else
    text += ("please report it with the reproducer '" + path + "'").str();
  return makeError(ErrorKind::Internal, text);
}
