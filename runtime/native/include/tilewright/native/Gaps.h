// Finds where an access leaves the elements of a strided array for the memory
// between them. This is plain C, for the emulated SME machine too.
//
// A layout is a list of axes, by falling stride. The last has stride 1.

#ifndef TILEWRIGHT_NATIVE_GAPS_H
#define TILEWRIGHT_NATIVE_GAPS_H

#include "Launch.h"

/// The words of an axis. Its span reaches to the end of its last element.
enum { TILEWRIGHT_COUNT, TILEWRIGHT_STRIDE, TILEWRIGHT_SPAN, TILEWRIGHT_AXIS };

/// How many elements follow each other from `offset` on, or 0 in a gap. Raises
/// `*alike` if that many rows, `pitch` apart, are known to lie the same way.
static inline int64_t tilewrightRunAt(const int64_t *axis, int64_t offset,
                                      int64_t pitch, int64_t *alike) {
  const int64_t count = axis[TILEWRIGHT_COUNT],
                stride = axis[TILEWRIGHT_STRIDE];
  if (offset >= axis[TILEWRIGHT_SPAN])
    return 0;
  if (stride == 1)
    return count - offset;
  const int64_t *inner = axis + TILEWRIGHT_AXIS;
  // There is one candidate, unless the axes interleave.
  for (int64_t index = offset / stride < count ? offset / stride : count - 1;
       index >= 0 && offset - index * stride < inner[TILEWRIGHT_SPAN];
       --index) {
    int64_t run = tilewrightRunAt(inner, offset - index * stride, pitch, alike);
    if (run && stride == pitch)
      *alike = count - index;
    if (run)
      return run;
  }
  return 0;
}

/// The first offset in a gap, or -1, among `rows` rows of `width` elements.
static inline int64_t tilewrightFirstGap(const int64_t *layout, int64_t first,
                                         int64_t width, int64_t rows,
                                         int64_t pitch) {
  for (int64_t row = 0; row < rows;) {
    const int64_t start = first + row * pitch;
    int64_t checked = rows;
    for (int64_t at = start; at < start + width;) {
      int64_t alike = 1, run = tilewrightRunAt(layout, at, pitch, &alike);
      if (!run)
        return at;
      at += run;
      checked = alike < checked ? alike : checked;
    }
    row += checked;
  }
  return -1;
}

/// A context's `findGap`. Its `layouts` lie after the launch's words. Each has
/// the distance back to its array's words, its own length, and then its axes. A
/// zero ends them.
static inline void tilewrightFindGap(TilewrightContext *context,
                                     uint64_t address, uint64_t extent,
                                     int64_t first, int64_t width, int64_t rows,
                                     int64_t pitch) {
  context->faultIndex = -1;
  for (const uint64_t *entry = context->layouts; entry[0]; entry += entry[1]) {
    const uint64_t *array = entry - entry[0];
    if (array[0] != address || array[3] != extent)
      continue;
    context->faultIndex = tilewrightFirstGap((const int64_t *)entry + 2, first,
                                             width, rows, pitch);
    if (context->faultIndex < 0)
      return;
  }
}

#endif
