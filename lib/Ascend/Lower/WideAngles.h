// Sines, cosines and tangents of angles that the vendor's library does not
// take.

#pragma once

#include "Ascend/CallBuilder.h"

namespace tilewright::asclower {

/// The library's range ends at 65504, and that of Tan just before.
inline constexpr int64_t kWidestAngle = 65500;

/// Computes again each of `count` results whose f32 angle is finite and wider
/// than `kWidestAngle`. A tile with no such angle pays only for the test.
void redoWideAngles(ascendc::CallBuilder &build, ascendc::MathFunction function,
                    mlir::Value results, mlir::Value angles, int64_t count);

} // namespace tilewright::asclower
