// How the cube core's tiles lie in its memories.

#include "Target/Fractal.h"

using namespace mlir;
using namespace tilewright;

/// A bias moves to BT in units of 64 bytes, which is this many 16-bit elements.
static constexpr int64_t kVectorGranule = 32;

int64_t tilewright::squareSide(Type element) {
  bool isByte = element.getIntOrFloatBitWidth() <= 8;
  return isByte || element.isInteger(32) ? kBlockBytes : kFractalRows;
}

int64_t tilewright::cubeStorageElements(RankedTensorType tile, Memory memory) {
  ArrayRef<int64_t> shape = tile.getShape();
  // The last unit of a window may end half a unit past the bias in L1.
  if (shape.size() < 2)
    return llvm::alignTo(tile.getNumElements(), kVectorGranule) +
           (memory == Memory::L1 ? kVectorGranule / 2 : 0);
  int64_t side = squareSide(tile.getElementType());
  return int64_t(llvm::alignTo(llvm::product_of(shape.drop_back()), side) *
                 llvm::alignTo(shape.back(), side));
}

Type tilewright::cubeStorageElementType(Type element, Memory memory) {
  if (memory == Memory::BT && isa<FloatType>(element))
    return Float32Type::get(element.getContext());
  return element;
}

static int64_t blockElements(Type element) {
  return kBlockBytes * 8 / element.getIntOrFloatBitWidth();
}

int64_t tilewright::windowGranule(RankedTensorType source, Memory to,
                                  bool isTransposingCopy, unsigned dim) {
  Type element = source.getElementType();
  if (to == Memory::BT)
    return blockElements(element);
  if (transposesFractals(to, isTransposingCopy))
    return squareSide(element);
  return dim == 0 ? kFractalRows : blockElements(element);
}

FractalLayout FractalLayout::of(RankedTensorType tile, Memory memory,
                                const Chip &chip) {
  Type element = tile.getElementType();
  int64_t strip = memory == Memory::L0C ? kFractalRows : blockElements(element);
  if (tile.getRank() < 2)
    return {1, cubeStorageElements(tile, memory), 1, strip};

  // The leading axes of a load into L1 run together.
  int64_t columns = llvm::alignTo(tile.getShape().back(), squareSide(element));
  int64_t rows = cubeStorageElements(tile, memory) / columns;
  if (memory == Memory::L0B)
    std::swap(rows, columns);
  // LoadDataWithTranspose takes a 32-bit square from two adjacent fractals,
  // which only ZZ gives it.
  bool isZZ = (memory == Memory::L0A && !chip.has(Feature::L0AIsNZ)) ||
              (memory == Memory::L1 && strip < kFractalRows &&
               !chip.has(Feature::LoadData2DV2));
  return {rows, columns, isZZ ? kFractalRows : rows, strip};
}
