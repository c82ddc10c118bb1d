// Tile and global tensor types, and the rounding of casts.

#include "Dialect/AscTile/AscTile.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tilewright::asctile {

bool isTile(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && isa_and_present<LocalAttr>(tensor.getEncoding()) &&
         tensor.getRank() > 0 &&
         llvm::all_of(tensor.getShape(), [](int64_t size) { return size > 0; });
}

bool isGlobal(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && isa_and_present<GlobalAttr>(tensor.getEncoding()) &&
         tensor.getRank() > 0 && tensor.getElementType().isIntOrFloat();
}

Memory memoryOf(Type type) {
  return cast<LocalAttr>(cast<RankedTensorType>(type).getEncoding())
      .getMemory();
}

bool isTileIn(Type type, Memory memory) {
  return isTile(type) && memoryOf(type) == memory;
}

RankedTensorType tileType(ArrayRef<int64_t> shape, Type element,
                          Memory memory) {
  return RankedTensorType::get(shape, element,
                               LocalAttr::get(element.getContext(), memory));
}

RankedTensorType globalType(ArrayRef<int64_t> shape, Type element) {
  return RankedTensorType::get(shape, element,
                               GlobalAttr::get(element.getContext()));
}

RankedTensorType withMemory(Type tile, Memory memory) {
  auto tensor = cast<RankedTensorType>(tile);
  return tileType(tensor.getShape(), tensor.getElementType(), memory);
}

RankedTensorType withElement(Type tile, Type element) {
  return RankedTensorType::Builder(cast<RankedTensorType>(tile))
      .setElementType(element);
}

RankedTensorType withShape(Type tile, ArrayRef<int64_t> shape) {
  return RankedTensorType::Builder(cast<RankedTensorType>(tile))
      .setShape(shape);
}

Type maskTypeOf(Type tile) {
  Type bit = IntegerType::get(tile.getContext(), 1);
  return isa<RankedTensorType>(tile) ? withElement(tile, bit) : bit;
}

bool isExactCast(Type from, Type to) {
  if (from == to || from.isInteger(1))
    return true;
  auto wide = dyn_cast<FloatType>(to);
  if (auto narrow = dyn_cast<FloatType>(from))
    return wide && APFloat::isRepresentableBy(narrow.getFloatSemantics(),
                                              wide.getFloatSemantics());
  auto digitsOf = [](Type integer) {
    return integer.getIntOrFloatBitWidth() - !integer.isUnsignedInteger();
  };
  if (wide)
    return digitsOf(from) <= wide.getFPMantissaWidth();
  return digitsOf(from) <= digitsOf(to) &&
         (from.isUnsignedInteger() || !to.isUnsignedInteger());
}

RoundMode resolveRoundMode(RoundMode mode, Type from, Type to) {
  if (isExactCast(from, to) || to.isInteger(1) ||
      (from.isInteger() && to.isInteger()))
    return RoundMode::NoRound;
  if (mode != RoundMode::Default && mode != RoundMode::NoRound)
    return mode;
  return from.isFloat() && to.isFloat() ? RoundMode::Rint : RoundMode::Trunc;
}

CompareMode mirror(CompareMode mode) {
  using enum CompareMode;
  for (auto [less, greater] : {std::pair{LT, GT}, std::pair{LE, GE}})
    if (mode == less || mode == greater)
      return mode == less ? greater : less;
  return mode;
}

SmallVector<int64_t> transposeDimsOf(Operation *op) {
  if (auto dims = op->getAttrOfType<DenseI32ArrayAttr>(kTransposeDims))
    return llvm::to_vector_of<int64_t>(dims.asArrayRef());
  SmallVector<int64_t> dims;
  if (auto list = op->getAttrOfType<ArrayAttr>(kTransposeDims))
    for (Attribute entry : list) {
      auto dim = dyn_cast<IntegerAttr>(entry);
      dims.push_back(dim ? dim.getValue().getLimitedValue(INT32_MAX) : -1);
    }
  return dims;
}

bool isTransposingCopy(Operation *op) {
  return isa<CopyOp>(op) &&
         (op->hasAttr(kTransposeA) || op->hasAttr(kTransposeB));
}

OpFoldResult matchSplat(Value tile) {
  if (isa_and_present<SplatOp, tensor::SplatOp>(tile.getDefiningOp())) {
    Value scalar = tile.getDefiningOp()->getOperand(0);
    if (Attribute constant; matchPattern(scalar, m_Constant(&constant)))
      return constant;
    return scalar;
  }
  if (SplatElementsAttr constant; matchPattern(tile, m_Constant(&constant)))
    return constant.getSplatValue<Attribute>();
  return {};
}

} // namespace tilewright::asctile
