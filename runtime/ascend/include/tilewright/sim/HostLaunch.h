// What `kernel<<<blocks, ...>>>(...)` becomes. `tilewright cc` includes this
// ahead of every program.

#pragma once

#include "tilewright/sim/Entry.h"

namespace tilewright::sim {

struct HostLaunch {
  /// Its one argument is `closure`.
  Kernel kernel;
  const void *closure;
  int64_t blocks;
  /// The kernel's name, then each argument as the program spells it.
  const char *const *spellings;
  /// For each argument, its value if it is a pointer, or else null.
  const void *const *pointers;
  size_t argumentCount;
  bool assumeAutoSync;
  /// Otherwise the next synchronising ACL call returns an error.
  bool exitOnFault;
  const char *part;
};

/// Runs the kernel over the live `aclrtMalloc` blocks. A fault is printed.
TILEWRIGHT_SIM_API void launchFromHost(const HostLaunch &launch);

#ifdef TILEWRIGHT_CC

/// What stands between `<<<` and `>>>`. Launches finish before they return, so
/// the stream does not matter.
struct LaunchShape {
  template <typename... Rest>
  explicit LaunchShape(int64_t blocks, const Rest &...) : blocks(blocks) {}
  int64_t blocks;
};

template <typename T>
const void *pointerIn(const T &) {
  return nullptr;
}
template <typename T>
const void *pointerIn(T *const &pointer) {
  return (const void *)pointer;
}

template <int MantissaBits>
struct Float16;

template <typename Call, size_t Count>
struct PendingLaunch {
  /// The arguments are evaluated once, and each core gets its own copy.
  template <typename... Arguments>
  void operator()(const Arguments &...arguments) const {
    static_assert((!__is_same(Arguments, Float16<7>) && ...),
                  "host code can hold no bfloat16_t: pass its bits");
    auto body = [&] { call(arguments...); };
    using Body = decltype(body);
    auto invoke = [](const uint64_t *words) {
      (*reinterpret_cast<const Body *>(words[0]))();
    };
    const void *const pointers[] = {pointerIn(arguments)..., nullptr};
    launchFromHost({{kAbiVersion, __NPU_ARCH__, kind, 1, invoke},
                    &body,
                    shape.blocks,
                    spellings,
                    pointers,
                    // A pack, or a comma in a template, spoils the spellings.
                    sizeof...(Arguments) + 1 == Count ? Count - 1 : 0,
                    TILEWRIGHT_ASSUME_AUTO_SYNC,
                    TILEWRIGHT_EXIT_ON_FAULT,
                    TILEWRIGHT_PART});
  }

  const Call &call;
  KernelKind kind;
  const char *const *spellings;
  LaunchShape shape;
};

template <typename Call, size_t Count>
PendingLaunch<Call, Count> prepareLaunch(const Call &call, KernelKind kind,
                                         const char *const (&spellings)[Count],
                                         LaunchShape shape) {
  return {call, kind, spellings, shape};
}

#endif // TILEWRIGHT_CC

} // namespace tilewright::sim
