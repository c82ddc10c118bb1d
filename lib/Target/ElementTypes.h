// The table of dtypes, asked about MLIR's scalar types.

#pragma once

#include "tilewright/Target/DType.h"

#include "mlir/IR/Types.h"

namespace tilewright {

/// Nothing for a type that is no dtype, as `index` and `i4` are not.
std::optional<DType> dtypeOf(mlir::Type element);

/// Whether `element` is a dtype that the back ends compute in.
bool isComputed(mlir::Type element);

/// Whether `element` is a float whose sums and functions are taken in f32.
bool isNarrowFloat(mlir::Type element);

} // namespace tilewright
