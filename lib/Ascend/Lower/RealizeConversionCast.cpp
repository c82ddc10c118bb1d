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

/// Whether a value of `type` is `bytes` of UB in plain order.
bool isPlainUB(Type type, int64_t bytes) {
  if (asctile::isTileIn(type, Memory::UB) && TileLayout::of(type).isDense())
    type = loweredType(type);
  auto buffer = dyn_cast<LocalTensorType>(type);
  return buffer && buffer.getMemory() == Memory::UB &&
         buffer.getBytes() == bytes;
}

/// The buffer of the same bytes from which `result` was cast.
Value findSameBytes(Value result) {
  auto type = dyn_cast<LocalTensorType>(result.getType());
  if (!type)
    return {};
  for (Value link = result; link && isPlainUB(link.getType(), type.getBytes());
       link = joinedFrom(link))
    if (link != result && isBuffer(link))
      return link;
  return {};
}

} // namespace

TW_PASS(asclower, RealizeConversionCastPass, func::FuncOp function) {
  dropNeedlessJoins(function);
  auto casts = collect<UnrealizedConversionCastOp>(function);
  for (UnrealizedConversionCastOp cast : llvm::reverse(casts)) {
    OpBuilder builder(cast);
    for (Value result : cast.getResults())
      if (Value bytes = result.use_empty() ? Value() : findSameBytes(result))
        result.replaceAllUsesWith(LocalTensorReinterpretCastOp::create(
            builder, cast.getLoc(), result.getType(), bytes));
    if (cast->use_empty())
      cast.erase();
  }
  return success();
}
