// Builds tile arithmetic as expressions, choosing each op by element type.

#pragma once

#include "Dialect/AscTile/AscTile.h"

namespace tilewright::asctile {

class TileBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using Value = mlir::Value;
  using Type = mlir::Type;

  /// Inserts before `op`, with its location.
  explicit TileBuilder(mlir::Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}
  explicit TileBuilder(const ImplicitLocOpBuilder &b)
      : ImplicitLocOpBuilder(b) {}

  template <typename Op, typename... Args>
  Value make(Args &&...args) {
    return Op::create(*this, std::forward<Args>(args)...).getResult();
  }

  /// A constant of the element type of `type`.
  Value scalar(Type type, double value);
  Value scalar(mlir::OpFoldResult value);
  /// Converts a scalar or a vector of numbers, reading integers as signed.
  Value convertScalar(Value value, Type to);
  llvm::SmallVector<Value> zeroOffsets(size_t rank);

  Value full(Type tile, double value);
  /// 0, 1, 2, ... in f32, or in i32 where f32 would not be exact.
  Value iota(int64_t count);
  /// Which elements of a tile of `shape` have a position below the scalar
  /// `count`. Positions start again from 0 every `period` elements.
  Value leadingLanes(llvm::ArrayRef<int64_t> shape, int64_t period,
                     Value count);

  Value add(Value a, Value b);
  Value sub(Value a, Value b);
  Value mul(Value a, Value b);
  Value div(Value a, Value b);
  Value min(Value a, Value b);
  Value max(Value a, Value b);
  Value compare(CompareMode mode, Value tile, double value);
  Value logicalNot(Value mask);
  Value select(Value mask, Value ifTrue, Value ifFalse);
  Value select(Value mask, Value ifTrue, double ifFalse);

  /// These return `tile` itself when it has the type already.
  Value convert(Value tile, Type element, RoundMode mode = RoundMode::Default);
  Value bitcast(Value tile, Type element);
  Value reshape(Value tile, llvm::ArrayRef<int64_t> shape);
  Value broadcast(Value tile, llvm::ArrayRef<int64_t> shape);
  /// The first `count` elements along `axis`.
  Value takeFront(Value tile, unsigned axis, int64_t count);
  /// A copy of the whole tile.
  Value copy(Value tile, Memory memory);
};

} // namespace tilewright::asctile
