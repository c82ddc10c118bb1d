// How a tile lies in UB.

#include "Ascend/Lower/TileLayout.h"

#include "Ascend/CallBuilder.h"
#include "Dialect/AscTile/AscTile.h"

using namespace mlir;
using namespace tilewright::asclower;
using namespace tilewright::ascendc;

TileLayout::TileLayout(ArrayRef<int64_t> shape, Type element, int64_t pitch)
    : shape(shape), element(element),
      rows(ShapedType::getNumElements(shape.drop_back())), width(shape.back()),
      pitch(rows == 1 ? width : std::max(pitch, width)) {}

TileLayout TileLayout::of(Type tile) {
  auto type = cast<RankedTensorType>(tile);
  return {type.getShape(), type.getElementType(),
          cast<asctile::LocalAttr>(type.getEncoding()).getPitch()};
}

TileLayout TileLayout::aligned() const {
  return {shape, element, roundUp(width, perBlock(element))};
}

bool TileLayout::hasAlignedRows() const {
  return rows == 1 || pitch % perBlock(element) == 0;
}

SmallVector<int64_t> TileLayout::strides() const {
  SmallVector<int64_t> strides(shape.size(), 1);
  int64_t stride = pitch;
  for (size_t axis = shape.size() - 1; axis-- > 0; stride *= shape[axis])
    strides[axis] = stride;
  return strides;
}
