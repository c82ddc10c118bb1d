// Measures a kernel as it will be once inlined and unrolled, without doing so.

#include "Launch/Limits.h"

#include "Dialect/AscTile/AscTile.h"

#include "mlir/IR/SymbolTable.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace tilewright;

namespace {

struct Extent {
  uint64_t ops = 0;
  int64_t depth = 0;
};

LogicalResult checkTile(Operation *op, Type type) {
  auto tile = dyn_cast<RankedTensorType>(type);
  if (!tile || !tile.hasStaticShape() || asctile::isGlobal(tile))
    return success();
  uint64_t elements = 1;
  for (int64_t size : tile.getShape())
    elements = llvm::SaturatingMultiply<uint64_t>(elements, size);
  if (elements <= kMaxTileElements)
    return success();
  return emitError(op->getLoc())
         << "the tile " << tile << " is past the limit of " << kMaxTileElements
         << " elements in a tile";
}

/// How many times unrolling writes out the body of `op`, remainder included.
uint64_t copiesOf(Operation *op) {
  auto attribute = op->getAttrOfType<IntegerAttr>("asctile.unroll_factor");
  if (!attribute)
    attribute = op->getAttrOfType<IntegerAttr>("unroll_factor");
  if (!attribute || attribute.getValue().sle(1))
    return 1;
  return attribute.getValue().getLimitedValue(kMaxUnrolledOps) + 1;
}

class Measurer {
public:
  /// `level` counts the regions and calls around `op`.
  FailureOr<Extent> measure(Operation *op, int64_t level) {
    if (level > kMaxNestingDepth)
      return tooDeep(op);
    for (Type type : op->getResultTypes())
      if (failed(checkTile(op, type)))
        return failure();

    auto call = dyn_cast<func::CallOp>(op);
    FailureOr<Extent> inside = call ? measureCallee(call, level) : Extent();
    if (failed(inside))
      return failure();
    for (Region &region : op->getRegions()) {
      for (Operation &nested : region.getOps()) {
        FailureOr<Extent> extent = measure(&nested, level + 1);
        if (failed(extent))
          return failure();
        inside->ops += extent->ops;
        inside->depth = std::max(inside->depth, extent->depth + 1);
      }
    }
    if (level + inside->depth > kMaxNestingDepth)
      return tooDeep(op);
    inside->ops =
        llvm::SaturatingMultiplyAdd<uint64_t>(inside->ops, copiesOf(op), 1);
    if (inside->ops > kMaxUnrolledOps)
      return emitError(op->getLoc())
             << "with calls inlined and loops unrolled, this is past the limit "
                "of "
             << kMaxUnrolledOps << " operations in a kernel";
    return inside;
  }

private:
  static LogicalResult tooDeep(Operation *op) {
    return emitError(op->getLoc())
           << "loops, branches and calls nest past the limit of "
           << kMaxNestingDepth << " levels";
  }

  FailureOr<Extent> measureCallee(func::CallOp call, int64_t level) {
    Operation *callee =
        symbols.lookupNearestSymbolFrom(call, call.getCalleeAttr());
    auto [entry, isNew] = functions.try_emplace(callee);
    if (!isNew && !entry->second)
      return emitError(call.getLoc())
             << "'" << call.getCallee()
             << "' calls itself; a kernel cannot recurse";
    if (!isNew)
      return *entry->second;
    FailureOr<Extent> extent = measure(callee, level);
    if (succeeded(extent))
      functions[callee] = *extent;
    return extent;
  }

  SymbolTableCollection symbols;
  /// Empty while the function is being measured.
  DenseMap<Operation *, std::optional<Extent>> functions;
};

} // namespace

LogicalResult tilewright::checkLimits(func::FuncOp kernel) {
  return Measurer().measure(kernel, 0);
}
