// The floating-point mode of a launch from C. This does without <fenv.h>, which
// would make every program link libm.

#ifndef TILEWRIGHT_NATIVE_FLOAT_MODE_H
#define TILEWRIGHT_NATIVE_FLOAT_MODE_H

#include <stdint.h>

/// Sets this thread's mode, and returns the one that it had. The default rounds
/// to the nearest, keeps subnormals and traps nothing.
#ifdef __aarch64__
enum { TILEWRIGHT_DEFAULT_FLOAT_MODE = 0 };

static inline uint64_t tilewrightSwapFloatMode(uint64_t mode) {
  uint64_t before;
  __asm__ volatile("mrs %0, fpcr\n\tmsr fpcr, %1"
                   : "=&r"(before)
                   : "r"(mode)
                   : "memory");
  return before;
}
#else
enum { TILEWRIGHT_DEFAULT_FLOAT_MODE = 0x1F80 };

static inline uint64_t tilewrightSwapFloatMode(uint64_t mode) {
  uint32_t before, wanted = (uint32_t)mode;
  __asm__ volatile("stmxcsr %0" : "=m"(before));
  __asm__ volatile("ldmxcsr %0" : : "m"(wanted) : "memory");
  return before;
}
#endif

#endif
