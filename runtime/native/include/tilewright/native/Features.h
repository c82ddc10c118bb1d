// What the processor that runs this has. This is plain C, so that it can be
// tested on emulated machines.

#ifndef TILEWRIGHT_NATIVE_FEATURES_H
#define TILEWRIGHT_NATIVE_FEATURES_H

#include <sys/auxv.h>

/// Whether both the processor and the kernel support SME.
static inline int tilewrightHasSME(void) {
#ifdef __aarch64__
  // HWCAP2_SME, which older C libraries do not name.
  return (getauxval(AT_HWCAP2) >> 23 & 1) != 0;
#else
  return 0;
#endif
}

#endif
