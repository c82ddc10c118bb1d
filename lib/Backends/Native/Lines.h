// Passes on what a kernel prints as each line ends.

#pragma once

#include "Launch/Backend.h"

namespace tilewright::native {

class Lines {
public:
  explicit Lines(const Launch &launch) : launch(launch) {}

  void add(llvm::StringRef text) {
    constexpr size_t kLongestLine = 64 << 10;
    pending += text;
    if (size_t end = text.rfind('\n'); end != llvm::StringRef::npos)
      pass(pending.size() - text.size() + end + 1);
    else if (pending.size() >= kLongestLine)
      finish();
  }

  /// Passes on a line that has not ended.
  void finish() { pass(pending.size()); }

private:
  void pass(size_t count) {
    if (count == 0)
      return;
    if (launch.print) {
      launch.print({pending.data(), count});
    } else {
      std::fwrite(pending.data(), 1, count, stdout);
      std::fflush(stdout);
    }
    pending.erase(0, count);
  }

  const Launch &launch;
  std::string pending;
};

} // namespace tilewright::native
