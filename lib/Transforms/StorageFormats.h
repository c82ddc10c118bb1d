// Converts to and from the storage dtypes, whose values are held as the
// signless integers of their bits.

#pragma once

#include "Target/ElementTypes.h"
#include "Transforms/TileBuilder.h"

namespace tilewright {
struct Chip;
} // namespace tilewright

namespace tilewright::asctile {

/// The storage dtype whose bits an op reads: on a dump of a global tensor a
/// type, and on a product one type for each factor.
inline constexpr llvm::StringLiteral kStoredAs = "asctile.stored_as";

inline bool isFloat8(mlir::Type element) {
  return element.isFloat() && element.getIntOrFloatBitWidth() == 8;
}

/// A cast of a tile or a scalar, with the instructions of `chip` if there is
/// one. Where `from` or `to` is a storage dtype, that value is its bits.
mlir::Value convertBits(TileBuilder &b, mlir::Value value, mlir::Type from,
                        mlir::Type to, RoundMode mode,
                        const Chip *chip = nullptr);

/// The value of the bits of `stored`, in a dtype that holds it. None holds a
/// `ui64`, which stays as it is.
mlir::Value decode(TileBuilder &b, mlir::Value bits, mlir::Type stored);

/// Whether `op` is `arith.uitofp` from i8 to f16, or `arith.fptoui` back, which
/// saturates.
bool isByteCast(mlir::Operation *op);

} // namespace tilewright::asctile
