// The tiles of either dialect, as the slicer sees them.

#include "Slicing/Tiles.h"

#include "Dialect/HIVM/HIVM.h"
#include "Slicing/Rules.h"
#include "Target/Chip.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace tilewright::slicing {

std::optional<Memory> findMemory(Value value) {
  if (asctile::isTile(value)) {
    Memory memory = asctile::memoryOf(value);
    return memory == Memory::Auto ? std::nullopt : std::optional(memory);
  }
  Operation *producer = value.getDefiningOp();
  if (!producer || !hivm::isHIVMOp(producer) ||
      isa<hivm::StoreOp, hivm::FixpipeOp>(producer) ||
      !cast<ShapedType>(value.getType()).hasStaticShape())
    return std::nullopt;
  if (isa<hivm::MmadL1Op>(producer))
    return Memory::L0C;
  if (isa<hivm::LoadOp>(producer) &&
      llvm::any_of(value.getUsers(), llvm::IsaPred<hivm::MmadL1Op>))
    return Memory::L1;
  return Memory::UB;
}

int64_t paddedBytes(Value tile, Memory memory) {
  auto type = cast<ShapedType>(tile.getType());
  if (type.getRank() == 0)
    return kBlockBytes;
  int64_t rows = llvm::product_of(type.getShape().drop_back());
  int64_t columns = type.getShape().back();
  if (memory != Memory::UB && type.getRank() > 1) {
    rows = llvm::alignTo(rows, kFractalRows);
    columns = llvm::alignTo(columns, kFractalRows);
  }
  int64_t rowBytes =
      llvm::divideCeil(columns * type.getElementTypeBitWidth(), 8);
  return rows * llvm::alignTo(rowBytes, kBlockBytes);
}

bool hasWindows(Value whole) {
  if (asctile::isTile(whole))
    return asctile::memoryOf(whole) == Memory::UB &&
           !getElementTypeOrSelf(whole).isInteger(1);
  auto type = dyn_cast<RankedTensorType>(whole.getType());
  return type && !type.getEncoding() && type.hasStaticShape() &&
         findMemory(whole) != Memory::L0C &&
         llvm::none_of(whole.getUses(), [](OpOperand &use) {
           auto mmad = dyn_cast<hivm::MmadL1Op>(use.getOwner());
           return mmad && mmad.isDpsInit(&use);
         });
}

namespace {

SmallVector<Value> tileOffsets(TileBuilder &b, Value whole, unsigned dim,
                               const Slice &slice) {
  SmallVector<Value> offsets = b.zeroOffsets(asctile::shapeOf(whole).size());
  offsets[dim] = addOffset(b, offsets[dim], slice);
  return offsets;
}

/// The operands of an upstream slicing op.
struct Window {
  SmallVector<OpFoldResult> offsets, sizes, strides;

  Window(TileBuilder &b, Value whole, unsigned dim, const Slice &slice,
         bool mayBeShort)
      : sizes(isa<MemRefType>(whole.getType())
                  ? memref::getMixedSizes(b, b.getLoc(), whole)
                  : tensor::getMixedSizes(b, b.getLoc(), whole)) {
    offsets.assign(sizes.size(), b.getIndexAttr(0));
    strides.assign(sizes.size(), b.getIndexAttr(1));
    Value offset = castIndex(b, slice.offset, b.getIndexType());
    if (!mayBeShort) {
      offsets[dim] = offset;
      sizes[dim] = b.getIndexAttr(slice.size);
      return;
    }
    Value length = getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes[dim]);
    offsets[dim] = b.createOrFold<arith::MinSIOp>(offset, length);
    sizes[dim] = countInSlice(b, length, {}, slice);
  }
};

} // namespace

Value takeWindow(TileBuilder &b, Value whole, unsigned dim, const Slice &slice,
                 bool mayBeShort) {
  if (asctile::isTile(whole)) {
    SmallVector<int64_t> shape(asctile::shapeOf(whole));
    shape[dim] = slice.size;
    return asctile::CopyOp::create(b,
                                   asctile::withShape(whole.getType(), shape),
                                   whole, tileOffsets(b, whole, dim, slice));
  }
  Window window(b, whole, dim, slice, mayBeShort);
  if (isa<MemRefType>(whole.getType()))
    return memref::SubViewOp::create(b, whole, window.offsets, window.sizes,
                                     window.strides);
  return tensor::ExtractSliceOp::create(b, whole, window.offsets, window.sizes,
                                        window.strides);
}

Value putWindow(TileBuilder &b, Value part, Value whole, unsigned dim,
                const Slice &slice) {
  if (asctile::isTile(whole))
    return asctile::InsertOp::create(b, part, whole,
                                     tileOffsets(b, whole, dim, slice));
  Window window(b, whole, dim, slice, /*mayBeShort=*/false);
  return tensor::InsertSliceOp::create(b, part, whole, window.offsets,
                                       window.sizes, window.strides);
}

Value createBlank(TileBuilder &b, Type type) {
  if (asctile::isTile(type))
    return asctile::EmptyOp::create(b, type);
  if (!isa<ShapedType>(type))
    return b.scalar(type, 0);
  return tensor::EmptyOp::create(b, type, ValueRange());
}

} // namespace tilewright::slicing
