// Converts between the bits of a storage dtype and the dtype that it is
// computed in.

#pragma once

#include "Target/ElementTypes.h"
#include "Transforms/TileBuilder.h"

namespace tilewright::asctile {

/// On a dump of a global tensor: the storage dtype whose bits it holds.
inline constexpr llvm::StringLiteral kStoredAs = "asctile.stored_as";

/// The value of a tile or scalar that holds the bits of `dtype`.
mlir::Value decode(TileBuilder &b, mlir::Value bits, DType dtype);
/// The bits of a cast of `tile` to `dtype`.
mlir::Value encode(TileBuilder &b, mlir::Value tile, DType dtype,
                   RoundMode mode);

/// Whether `op` is `arith.uitofp` from i8 to f16, or `arith.fptoui` back, which
/// saturates.
bool isByteCast(mlir::Operation *op);

} // namespace tilewright::asctile
