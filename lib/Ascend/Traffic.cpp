// Computes values ahead of the place where the kernel does.

#include "Ascend/Traffic.h"

#include "Support/Ops.h"

using namespace mlir;

namespace tilewright::asctile {

Value Lookahead::get(Value value) {
  if (isParameter(value) ||
      !scope->isAncestor(value.getParentBlock()->getParentOp()))
    return value;
  if (known.contains(value))
    return known.lookupOrNull(value);
  Operation *op = value.getDefiningOp();
  if (op && (isa<arith::ArithDialect>(op->getDialect()) || isa<TensorOp>(op)) &&
      isPure(op) && !isTile(value) &&
      llvm::all_of(op->getOperands(), [&](Value x) { return bool(get(x)); }))
    b.clone(*op, known);
  else
    known.map(value, Value());
  return known.lookupOrNull(value);
}

std::optional<Index> Lookahead::index(OpFoldResult integer) {
  if (auto value = dyn_cast<Value>(integer))
    integer = get(value);
  if (!integer)
    return std::nullopt;
  return Index::offset(b, b.getLoc(), integer, bounds);
}

std::optional<Index> Lookahead::bytesOf(Value tensor) {
  // Far past any cache, and far from overflow.
  constexpr int64_t kMost = INT32_MAX;
  auto view = tensor.getDefiningOp<TensorOp>();
  if (!view)
    return std::nullopt;
  Index elements = 1;
  for (OpFoldResult size : view.getMixedSizes()) {
    std::optional<Index> count = index(size);
    if (!count)
      return std::nullopt;
    elements = min(elements * clamp(*count, 0, kMost), kMost);
  }
  return elements * llvm::divideCeil(widthOf(tensor.getType()), 8);
}

} // namespace tilewright::asctile
