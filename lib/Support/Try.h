// Hands an `llvm::Error` on to the caller.

#pragma once

#include "llvm/Support/Error.h"

namespace tilewright {

inline llvm::Error takeFailure(llvm::Error &error) { return std::move(error); }

template <typename T>
llvm::Error takeFailure(llvm::Expected<T> &expected) {
  return expected.takeError();
}

} // namespace tilewright

/// Takes an `Error` or an `Expected`. If that is a failure, the enclosing
/// function returns it. Otherwise this is the expected value, if there is one.
///
///     std::string text = TW_TRY(readFile(from));
///     TW_TRY(writeFile(to, {text}));
#define TW_TRY(...)                                                            \
  ::llvm::cantFail(({                                                          \
    auto outcome = (__VA_ARGS__);                                              \
    if (::llvm::Error failure = ::tilewright::takeFailure(outcome))            \
      return failure;                                                          \
    std::move(outcome);                                                        \
  }))
