// Assertions of our own, since `assert` is off wherever MLIR's is.

#pragma once

namespace tilewright {

/// Reports a bug in the compiler. Inside a compile it becomes an `Internal`
/// error; elsewhere it ends the process.
[[noreturn]] void reportBug(const char *message, const char *file, int line);

} // namespace tilewright

/// What must hold whatever the input is. `TILEWRIGHT_ASSERTIONS` turns it on.
#define TW_ASSERT(condition, message)                                          \
  (!TILEWRIGHT_ASSERTIONS || (condition)                                       \
       ? void()                                                                \
       : ::tilewright::reportBug(message, __FILE_NAME__, __LINE__))

/// A place that no input reaches. This is checked in every build.
#define TW_UNREACHABLE(message)                                                \
  ::tilewright::reportBug(message, __FILE_NAME__, __LINE__)
