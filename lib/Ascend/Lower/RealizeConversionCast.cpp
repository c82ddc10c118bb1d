// Removes the casts that the other lowering passes leave.

#include "Ascend/Lower/Rules.h"
#include "Transforms/Rewrites.h"

#define GEN_PASS_DEF_REALIZECONVERSIONCASTPASS
#include "Ascend/Lower/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

Value inputOf(Value value) {
  auto cast = value.getDefiningOp<UnrealizedConversionCastOp>();
  return cast && cast.getNumOperands() == 1 && cast.getNumResults() == 1
             ? cast.getOperand(0)
             : Value();
}

/// Whether a value of `type` is `bytes` of UB in plain order.
bool isPlainUB(Type type, int64_t bytes) {
  if (asctile::isTileIn(type, Memory::UB) && TileLayout::of(type).isDense())
    type = TensorTypeConverter().convertType(type);
  auto buffer = dyn_cast<LocalTensorType>(type);
  return buffer && buffer.getMemory() == Memory::UB &&
         buffer.getBytes() == bytes;
}

/// FoldCastChain: the value of the same type from which `result` was cast.
Value findSameType(Value result) {
  for (Value earlier = inputOf(result); earlier; earlier = inputOf(earlier))
    if (earlier.getType() == result.getType())
      return earlier;
  return {};
}

/// RewriteReinterpretCast: the buffer of the same bytes from which it was cast.
Value findSameBytes(Value result) {
  auto type = dyn_cast<LocalTensorType>(result.getType());
  if (!type)
    return {};
  for (Value link = result; link && isPlainUB(link.getType(), type.getBytes());
       link = inputOf(link))
    if (link != result && isa<LocalTensorType>(link.getType()))
      return link;
  return {};
}

} // namespace

TW_PASS(asclower, RealizeConversionCastPass, func::FuncOp function) {
  auto casts = asctile::collect<UnrealizedConversionCastOp>(function);
  for (UnrealizedConversionCastOp cast : llvm::reverse(casts)) {
    if (cast.getNumResults() == 1 && !cast->use_empty()) {
      Value result = cast.getResult(0);
      OpBuilder builder(cast);
      if (Value same = findSameType(result))
        result.replaceAllUsesWith(same);
      else if (Value bytes = findSameBytes(result))
        result.replaceAllUsesWith(LocalTensorReinterpretCastOp::create(
            builder, cast.getLoc(), result.getType(), bytes));
    }
    if (cast->use_empty())
      cast.erase();
  }
  return success();
}
