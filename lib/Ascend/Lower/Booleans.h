// Comparisons, selects and logic on booleans packed eight to a byte.

#pragma once

#include "Ascend/CallBuilder.h"

namespace tilewright::asclower {

/// Compares `count` elements exactly; `rhs` is a buffer or a scalar. Every
/// comparison with NaN is false.
mlir::Value compare(ascendc::CallBuilder &build, ascendc::CompareMode mode,
                    mlir::Value lhs, mlir::Value rhs, int64_t count);

mlir::Value select(ascendc::CallBuilder &build, mlir::Value bits,
                   mlir::Value ifSet, mlir::Value ifClear, int64_t count);

/// `And`, `Or` or `Not` of whole buffers, seen as bytes.
mlir::Value bitwise(ascendc::CallBuilder &build, ascendc::Opcode opcode,
                    mlir::ValueRange inputs);

} // namespace tilewright::asclower
