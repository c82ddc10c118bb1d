// Finds an op in Elementwise.def.

#include "Dialect/AscTile/Elementwise.h"

using namespace tilewright::asctile;

static constexpr ElementwiseRow kRows[] = {
#define ELEMENTWISE(op, elements, accuracy, meaning)                           \
  {op, Elements::elements, Accuracy::accuracy},
#include "Dialect/AscTile/Elementwise.def"
};

const ElementwiseRow *ElementwiseRow::of(mlir::Operation *op) {
  const ElementwiseRow *row = std::ranges::find(
      kRows, op->getName().getStringRef(), &ElementwiseRow::name);
  return row == std::end(kRows) ? nullptr : row;
}
