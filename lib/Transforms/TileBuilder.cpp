// Builds tile arithmetic as expressions, choosing each op by element type.

#include "Transforms/TileBuilder.h"

#include "Analysis/BoundsAnalysis.h"

using namespace mlir;

namespace tilewright::asctile {

Value TileBuilder::scalar(Type type, double value) {
  Type element = getElementTypeOrSelf(type);
  if (element.isFloat())
    return make<arith::ConstantOp>(getFloatAttr(element, value));
  APInt bits(64, static_cast<int64_t>(value), /*isSigned=*/true);
  return make<arith::ConstantOp>(
      getIntegerAttr(element, bits.trunc(widthOf(element))));
}

Value TileBuilder::scalar(OpFoldResult value) {
  if (auto constant = dyn_cast<Attribute>(value))
    return make<arith::ConstantOp>(cast<TypedAttr>(constant));
  return cast<Value>(value);
}

Value TileBuilder::convertScalar(Value value, Type to) {
  Type from = getElementTypeOrSelf(value);
  if (from == to)
    return value;
  if (from.isInteger(1))
    return createOrFold<arith::SelectOp>(value, scalar(to, 1), scalar(to, 0));
  auto vector = dyn_cast<VectorType>(value.getType());
  Type type = vector ? vector.clone(to) : to;
  bool widens = widthOf(from) < widthOf(to);
  if (from.isInteger() && to.isInteger())
    return widens ? createOrFold<arith::ExtSIOp>(type, value)
                  : createOrFold<arith::TruncIOp>(type, value);
  if (from.isInteger())
    return createOrFold<arith::SIToFPOp>(type, value);
  if (to.isInteger())
    return createOrFold<arith::FPToSIOp>(type, value);
  if (widthOf(from) == widthOf(to))
    value = convertScalar(value, getF32Type());
  return widens ? createOrFold<arith::ExtFOp>(type, value)
                : createOrFold<arith::TruncFOp>(type, value);
}

SmallVector<Value> TileBuilder::zeroOffsets(size_t rank) {
  return SmallVector<Value>(rank, scalar(getI32Type(), 0));
}

Value TileBuilder::full(Type tile, double value) {
  if (getElementTypeOrSelf(tile).isInteger(1))
    return make<arith::ConstantOp>(
        DenseElementsAttr::get(cast<ShapedType>(tile), value != 0));
  return make<SplatOp>(tile, scalar(tile, value));
}

Value TileBuilder::iota(int64_t count) {
  Type element = count <= (1 << 24) ? Type(getF32Type()) : getI32Type();
  return make<ArangeOp>(tileType({count}, element), scalar(element, 0));
}

Value TileBuilder::leadingLanes(ArrayRef<int64_t> shape, int64_t period,
                                Value count) {
  Value positions = iota(period);
  // Clamping first keeps the conversion exact.
  count = createOrFold<arith::MinSIOp>(count, scalar(count.getType(), period));
  count = createOrFold<arith::MaxSIOp>(count, scalar(count.getType(), 0));
  count = convertScalar(convertScalar(count, getI32Type()),
                        getElementTypeOrSelf(positions));
  positions = period == ShapedType::getNumElements(shape)
                  ? reshape(positions, shape)
                  : broadcast(positions, shape);
  return make<CmpSOp>(CompareMode::LT, positions, count);
}

template <typename FloatOp, typename IntOp>
static Value binary(TileBuilder &builder, Value a, Value b) {
  return getElementTypeOrSelf(a).isFloat() ? builder.make<FloatOp>(a, b)
                                           : builder.make<IntOp>(a, b);
}

Value TileBuilder::add(Value a, Value b) {
  return binary<arith::AddFOp, arith::AddIOp>(*this, a, b);
}
Value TileBuilder::sub(Value a, Value b) {
  return binary<arith::SubFOp, arith::SubIOp>(*this, a, b);
}
Value TileBuilder::mul(Value a, Value b) {
  return binary<arith::MulFOp, arith::MulIOp>(*this, a, b);
}
Value TileBuilder::div(Value a, Value b) {
  return binary<arith::DivFOp, arith::DivSIOp>(*this, a, b);
}
Value TileBuilder::min(Value a, Value b) {
  return binary<arith::MinimumFOp, arith::MinSIOp>(*this, a, b);
}
Value TileBuilder::max(Value a, Value b) {
  return binary<arith::MaximumFOp, arith::MaxSIOp>(*this, a, b);
}

Value TileBuilder::compare(CompareMode mode, Value tile, double value) {
  return make<CmpSOp>(mode, tile, scalar(tile.getType(), value));
}

Value TileBuilder::logicalNot(Value mask) {
  return make<arith::XOrIOp>(mask, full(mask.getType(), 1));
}

Value TileBuilder::select(Value mask, Value ifTrue, Value ifFalse) {
  return make<SelectOp>(mask, ifTrue, ifFalse);
}

Value TileBuilder::select(Value mask, Value ifTrue, double ifFalse) {
  return select(mask, ifTrue, full(ifTrue.getType(), ifFalse));
}

Value TileBuilder::convert(Value tile, Type element, RoundMode mode) {
  Type from = getElementTypeOrSelf(tile);
  if (from == element)
    return tile;
  if (resolveRoundMode(mode, from, element) ==
      resolveRoundMode(RoundMode::Default, from, element))
    mode = RoundMode::Default;
  return make<CastOp>(withElement(tile.getType(), element), mode, tile);
}

Value TileBuilder::bitcast(Value tile, Type element) {
  if (getElementTypeOrSelf(tile) == element)
    return tile;
  return make<arith::BitcastOp>(withElement(tile.getType(), element), tile);
}

Value TileBuilder::reshape(Value tile, ArrayRef<int64_t> shape) {
  if (shapeOf(tile) == shape)
    return tile;
  return make<ReshapeOp>(withShape(tile.getType(), shape), tile);
}

Value TileBuilder::broadcast(Value tile, ArrayRef<int64_t> shape) {
  if (typeOf(tile).getNumElements() == ShapedType::getNumElements(shape))
    return reshape(tile, shape);
  return make<BroadcastOp>(withShape(tile.getType(), shape), tile);
}

Value TileBuilder::takeFront(Value tile, unsigned axis, int64_t count) {
  SmallVector<int64_t> shape(shapeOf(tile));
  if (std::exchange(shape[axis], count) == count)
    return tile;
  return make<SliceOp>(withShape(tile.getType(), shape), tile,
                       SmallVector<int64_t>(shape.size(), 0),
                       SmallVector<int64_t>(shape.size(), 1));
}

Value TileBuilder::copy(Value tile, Memory memory) {
  return make<CopyOp>(withMemory(tile.getType(), memory), tile,
                      zeroOffsets(shapeOf(tile).size()));
}

} // namespace tilewright::asctile
