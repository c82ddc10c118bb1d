// What is known of an offset before the kernel runs.

#pragma once

#include "mlir/IR/Value.h"

namespace tilewright::mixed {

/// Whether `value` is a multiple of `factor` in every run.
bool isMultipleOf(mlir::Value value, int64_t factor);

/// Whether `value` is at least zero in every run. Like a C compiler, this takes
/// it that index arithmetic does not overflow, and that no size is negative.
bool isNonNegative(mlir::Value value);

} // namespace tilewright::mixed
