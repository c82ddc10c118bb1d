// How a kernel compiled for `cpu` or `sme` is called. This is plain C, because
// it is also the start of the header that `--emit obj` writes.

#ifndef TILEWRIGHT_NATIVE_LAUNCH_H
#define TILEWRIGHT_NATIVE_LAUNCH_H

#include <stdint.h>

// NOLINTBEGIN(modernize-use-using)

/// How a round ends: the loop is left, or goes on, or goes on and can only be
/// ended by a change of memory.
enum { TILEWRIGHT_LEAVES, TILEWRIGHT_REPEATS, TILEWRIGHT_IDLES };

/// The state of one thread of a launch. Every field is eight bytes.
typedef struct TilewrightContext {
  /// Zero, or the number of the check that failed, and its two figures.
  int64_t fault, faultIndex, faultExtent;
  /// The kernel returns soon after this byte turns non-zero.
  const volatile char *stop;
  /// Held during atomic updates; shared by all threads, and zero at first.
  int32_t *lock;
  /// Returns when every block has called it, or once `stop` is set.
  void (*barrier)(struct TilewrightContext *);
  /// Prints what `tilewrightFormat` makes of the arguments.
  void (*print)(struct TilewrightContext *, const char *text, int64_t kind,
                int64_t bits);
  void *host;
  /// Only a kernel that was compiled for strided arrays needs these. It sets
  /// `faultIndex` to an element of the rows that is not the array's, or to -1.
  void (*findGap)(struct TilewrightContext *, uint64_t address, uint64_t extent,
                  int64_t first, int64_t width, int64_t rows, int64_t pitch);
  const uint64_t *layouts;
  /// Ends a round of a loop that may wait for another block. Non-zero means
  /// that nothing can end the loop.
  int64_t (*poll)(struct TilewrightContext *, int64_t round);
} TilewrightContext;

/// Runs one block. In `words`, a scalar is one word with its bits in the low
/// bytes. An array is its address twice, a zero, its sizes and its strides.
/// `scratch` is the thread's own, and aligned to 64 bytes.
typedef void TilewrightEntry(const uint64_t *words, int32_t block,
                             int32_t blocks, void *scratch,
                             TilewrightContext *context);

// NOLINTEND(modernize-use-using)

#endif
