// Vectors whose lanes lie a fixed distance apart in memory.

#pragma once

#include "Native/Vectorize/Emitter.h"

namespace tilewright::native {

/// Whether the machine can move vectors along `axis` of `view`.
bool movesByVectors(const Emitter &e, const View &view, size_t axis);

/// As `Emitter::read` and `write`, for a vector along such an axis. The
/// elements between its lanes are not touched.
mlir::Value readAlong(Emitter &e, const View &view, size_t axis,
                      const Point &point);
void writeAlong(Emitter &e, mlir::Value value, const View &view, size_t axis,
                const Point &point);

} // namespace tilewright::native
