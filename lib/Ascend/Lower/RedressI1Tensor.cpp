// Packs constant tiles of booleans into bytes.

#include "Ascend/Lower/Passes.h"

#include "Ascend/Lower/Lowering.h"

namespace tilewright::asclower {
#define GEN_PASS_DEF_REDRESSI1TENSORPASS
#include "Ascend/Lower/Passes.h.inc"
} // namespace tilewright::asclower

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

SmallVector<int8_t> pack(DenseElementsAttr bits, const TileLayout &tile) {
  bool isAllSet = bits.isSplat() && bits.getSplatValue<bool>();
  SmallVector<int8_t> bytes(llvm::divideCeil(tile.size(), 8),
                            isAllSet ? -1 : 0);
  if (bits.isSplat())
    return bytes;
  for (auto [k, isSet] : llvm::enumerate(bits.getValues<bool>())) {
    int64_t bit = k / tile.width * tile.pitch + k % tile.width;
    bytes[bit / 8] |= isSet << bit % 8;
  }
  return bytes;
}

struct RedressI1Tensor
    : asclower::impl::RedressI1TensorPassBase<RedressI1Tensor> {
  void runOnOperation() override {
    getOperation().walk([](arith::ConstantOp constant) {
      auto bits = dyn_cast<DenseElementsAttr>(constant.getValue());
      if (!bits || !asctile::isTileIn(constant.getType(), Memory::UB) ||
          !bits.getElementType().isInteger(1))
        return;
      OpBuilder builder(constant);
      SmallVector<int8_t> bytes =
          pack(bits, TileLayout::of(constant.getType()));
      RankedTensorType packed =
          asctile::tileType(bytes.size(), builder.getI8Type());
      Value value = arith::ConstantOp::create(
          builder, constant.getLoc(),
          DenseElementsAttr::get(packed, ArrayRef(bytes)));
      constant->replaceAllUsesWith(UnrealizedConversionCastOp::create(
          builder, constant.getLoc(), constant.getType(), value));
      constant.erase();
    });
    LoweringRules check;
    check.claim([](Operation *op) {
      return isa<arith::ConstantOp>(op) &&
             getElementTypeOrSelf(op->getResult(0)).isInteger(1);
    });
    if (failed(check.reportWhatIsLeft(getOperation())))
      signalPassFailure();
  }
};

} // namespace
