// How the simulator enters a kernel that the host compiler has built.

#pragma once

#include <stddef.h>
#include <stdint.h>

#define TILEWRIGHT_SIM_API __attribute__((visibility("default")))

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
T fromWord(uint64_t word) {
  static_assert(sizeof(T) <= sizeof(word), "a kernel parameter is too large");
  T value;
  __builtin_memcpy(static_cast<void *>(&value), &word, sizeof(T));
  return value;
}

template <typename... Parameters>
struct Signature {
  static constexpr size_t kCount = sizeof...(Parameters);
  /// Built from a braced list, whose elements are evaluated in order.
  Signature(void (*kernel)(Parameters...), Parameters... values) {
    kernel(values...);
  }
  static uint64_t next(const uint64_t *&words) { return *words++; }
  template <void (*Function)(Parameters...)>
  static void invoke([[maybe_unused]] const uint64_t *arguments) {
    Signature{Function, fromWord<Parameters>(next(arguments))...};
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
