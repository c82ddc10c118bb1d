// Keeps the caller's floating-point mode away from a kernel.

#pragma once

#include <cfenv>

namespace tilewright::runtime {

/// While it lives, this thread rounds to the nearest, keeps subnormals and
/// traps nothing. So does, for good, a thread that it starts meanwhile.
class DefaultFloatMode {
public:
  DefaultFloatMode() {
    fegetmode(&callers);
    fesetmode(FE_DFL_MODE);
  }
  DefaultFloatMode(const DefaultFloatMode &) = delete;
  ~DefaultFloatMode() { fesetmode(&callers); }

private:
  femode_t callers;
};

} // namespace tilewright::runtime
