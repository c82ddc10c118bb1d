// Converts between the bits of a storage dtype and the dtype that it is
// computed in.

#include "Transforms/StorageFormats.h"

#include "Support/Assert.h"

using namespace mlir;

namespace tilewright::asctile {

static Type wideTypeOf(Builder &b, DType dtype) {
  TW_ASSERT(infoOf(dtype).kind == DTypeInfo::Unsigned,
            "each kind of storage dtype has its conversions here");
  return b.getIntegerType(infoOf(infoOf(dtype).computedIn).bits);
}

Value decode(TileBuilder &b, Value bits, DType dtype) {
  Type wide = wideTypeOf(b, dtype);
  if (!isTile(bits))
    return b.make<arith::ExtUIOp>(wide, bits);
  Value extended = b.convert(bits, wide);
  return b.make<arith::AndIOp>(
      extended, b.full(extended.getType(), llvm::maxUIntN(infoOf(dtype).bits)));
}

Value encode(TileBuilder &b, Value tile, DType dtype, RoundMode mode) {
  Type wide = wideTypeOf(b, dtype);
  unsigned bits = infoOf(dtype).bits;
  tile = b.convert(tile, wide, mode);
  tile = b.make<MinSOp>(tile, b.scalar(wide, llvm::maxUIntN(bits)));
  tile = b.make<MaxSOp>(tile, b.scalar(wide, 0));
  // A cast saturates, so the highest bit has to become the sign first.
  Value spare = b.scalar(wide, wide.getIntOrFloatBitWidth() - bits);
  tile = b.make<ShRSOp>(b.make<ShLSOp>(tile, spare), spare);
  return b.convert(tile, b.getIntegerType(bits));
}

bool isByteCast(Operation *op) {
  if (!isa<arith::UIToFPOp, arith::FPToUIOp>(op))
    return false;
  Type from = getElementTypeOrSelf(op->getOperand(0));
  Type to = getElementTypeOrSelf(op->getResult(0));
  return (from.isInteger(8) && to.isF16()) || (from.isF16() && to.isInteger(8));
}

} // namespace tilewright::asctile
