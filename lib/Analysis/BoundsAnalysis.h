// The one answer to what bounds and alignment an integer has.

#pragma once

#include "Analysis/Bounds.h"

#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"

namespace tilewright {

/// The most blocks of a launch; docs/limits.md states it.
inline constexpr int64_t kMaxBlocks = int64_t{1} << 24;

/// On an integer parameter that gives a tensor's size, once the tensor is gone.
inline constexpr llvm::StringLiteral kSizeAttrName = "ascendc.size";

/// The bits of a number, or of each element of a tile.
inline unsigned widthOf(mlir::Type type) {
  type = mlir::getElementTypeOrSelf(type);
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

/// Works on demand, also on IR that is still being built, and remembers its
/// answers. A rewrite never changes what a value holds, so they stay true. But
/// a new value may take the address of an erased one: a pass that erases
/// integers makes this its rewriter's listener, or starts a new analysis.
///
/// The bounds of a tile are those of each element, outside mask regions.
class BoundsAnalysis : public mlir::RewriterBase::Listener {
public:
  /// What holds in every run, whatever wraps.
  Bounds of(mlir::Value integer) { return query(integer, Use::Any); }
  /// What holds of a value that places or sizes a window, or bounds a loop.
  /// No size is negative, and the arithmetic behind it does not overflow:
  /// import has widened what could. What feeds a remainder, a mask, a
  /// truncation or a comparison may be a hash, and is still allowed to wrap.
  Bounds ofOffset(mlir::Value integer) { return query(integer, Use::Offset); }
  /// Whether `op` is a sum, difference, product or left shift whose exact
  /// result may not fit its type.
  bool mayWrap(mlir::Operation *op);

  /// Records what the IR does not show, before any user of `integer` is asked.
  void assume(mlir::Value integer, Bounds bounds);
  void forget(mlir::ValueRange values);
  void notifyOperationErased(mlir::Operation *op) override {
    forget(op->getResults());
  }
  void notifyBlockErased(mlir::Block *block) override {
    forget(block->getArguments());
  }

private:
  enum class Use : uint8_t { Any, Offset };

  Bounds query(mlir::Value value, Use use);
  Bounds find(mlir::Value value, Use use);
  Bounds findAllowingWrap(mlir::Value value, Use use);
  Bounds derive(mlir::Value value, Use use);
  Bounds ofCounter(mlir::Operation *loop, Use use);
  Bounds ofJoin(mlir::Value value, Use use);
  Bounds ofRingOp(mlir::Operation *op, Use use);
  Bounds ofResult(mlir::Operation *op, Use use);
  Bounds ofSelect(mlir::Operation *select, Use use);
  mlir::Value skipDecidedSelect(mlir::Value value, Use use);

  llvm::DenseMap<mlir::Value, Bounds> known[2];
  /// How many more new values the current query may visit.
  int budget = 0;
};

} // namespace tilewright
