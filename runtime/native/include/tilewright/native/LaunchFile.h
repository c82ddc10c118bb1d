// The file through which a launch reaches the emulated SME machine: this
// header, its words, and then the arrays. Both sides map or read it in place.

#ifndef TILEWRIGHT_NATIVE_LAUNCHFILE_H
#define TILEWRIGHT_NATIVE_LAUNCHFILE_H

#include "Blocks.h"

struct TilewrightLaunchFile {
  /// The host gives the blocks and the scratch size, and the runner the fault.
  TilewrightLaunch launch;
  int64_t hasBarrier, polls, hasIntegerProducts, wordCount;
  /// The word at which the layouts of strided arrays start.
  int64_t firstLayout;
};

struct TilewrightFileWord {
  uint64_t value;
  /// Whether `value` is an offset into the file, and stands for an address.
  uint64_t isOffset;
};

/// The runner's exit status if the machine fails its test of `smopa`.
enum { TILEWRIGHT_WRONG_INTEGER_PRODUCTS = 71 };

#endif
