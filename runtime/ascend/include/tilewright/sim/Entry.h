// How the simulator enters a kernel that the host compiler has built.

#pragma once

#include <stddef.h>
#include <stdint.h>

#define TILEWRIGHT_SIM_API __attribute__((visibility("default")))

// Kernels are built without optimisation, where the host compiler's time goes
// by the number of functions that it emits. These two keep that number down.

/// For a template whose body is no larger than a call of it.
#define TILEWRIGHT_INLINE __attribute__((always_inline)) inline
/// For a function that is no template, and is the same for every chip: a kernel
/// that g++ builds calls the library's copy.
#ifdef TILEWRIGHT_SIM_LIBRARY
#define TILEWRIGHT_PREBUILT __attribute__((used)) TILEWRIGHT_SIM_API inline
#elif defined(__clang__)
#define TILEWRIGHT_PREBUILT inline
#else
#define TILEWRIGHT_PREBUILT __attribute__((gnu_inline)) inline
#endif

namespace tilewright::sim {

/// Changes whenever kernels built against older headers must be rebuilt.
inline constexpr int kAbiVersion = 2;

/// The cores that run one block.
struct KernelKind {
  int cubeCores = 0;
  int vectorCores = 1;
  /// Declared `__mix__`, which cross-core flags require.
  bool mixed = false;
  /// Declared `__schedmode__(1)`.
  bool startsAtOnce = false;
};

struct Kernel {
  int abiVersion;
  /// The `__NPU_ARCH__` that it was compiled for: 2201 or 3510.
  int arch;
  KernelKind kind;
  size_t parameterCount;
  /// Each argument is in the low bytes of its word.
  void (*invoke)(const uint64_t *arguments);
};

namespace entry {

template <typename T>
TILEWRIGHT_INLINE T fromWord(uint64_t word) {
  static_assert(sizeof(T) <= sizeof(word), "a kernel parameter is too large");
  T value;
  __builtin_memcpy(static_cast<void *>(&value), &word, sizeof(T));
  return value;
}

template <typename... Parameters>
struct Signature {
  static constexpr size_t kCount = sizeof...(Parameters);
  /// Built from a braced list, whose elements are evaluated in order.
  TILEWRIGHT_INLINE Signature(void (*kernel)(Parameters...),
                              Parameters... values) {
    kernel(values...);
  }
  template <void (*Function)(Parameters...)>
  static void invoke([[maybe_unused]] const uint64_t *arguments) {
    Signature{Function, fromWord<Parameters>(*arguments++)...};
  }
};

template <typename... Parameters>
Signature<Parameters...> signatureOf(void (*)(Parameters...));

template <auto Function>
constexpr Kernel describe(int arch, KernelKind kind) {
  using Type = decltype(signatureOf(Function));
  return {kAbiVersion, arch, kind, Type::kCount,
          &Type::template invoke<Function>};
}

} // namespace entry
} // namespace tilewright::sim
