// The tiles of either dialect, as the slicer sees them.

#include "Slicing/Tiles.h"

#include "Dialect/AscTile/AscTile.h"
#include "Dialect/HIVM/HIVM.h"
#include "Slicing/Models.h"
#include "Target/Chip.h"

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
  if (!producer ||
      !isa_and_present<hivm::HIVMDialect>(producer->getDialect()) ||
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

SmallVector<RegionFlow> findCarried(Operation *op) {
  SmallVector<RegionFlow> flows;
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    for (auto [argument, result, init, next] : llvm::zip_equal(
             loop.getRegionIterArgs(), op->getResults(),
             loop.getInitArgsMutable(), *loop.getYieldedValuesMutable()))
      flows.push_back({{argument, result}, {&init, &next}});
  } else if (isa<scf::IfOp, scf::WhileOp>(op)) {
    if (auto loop = dyn_cast<scf::WhileOp>(op))
      for (Value carried : loop.getBeforeArguments())
        flows.push_back(flowThroughRegions(carried));
    for (Value result : op->getResults())
      flows.push_back(flowThroughRegions(result));
  } else if (isa<scf::ExecuteRegionOp>(op) && op->getRegion(0).hasOneBlock()) {
    Operation *yield = op->getRegion(0).front().getTerminator();
    for (OpOperand &use : yield->getOpOperands())
      flows.push_back({{op->getResult(use.getOperandNumber())}, {&use}});
  }
  return flows;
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

static SmallVector<Value> tileOffsets(OpBuilder &builder, Location loc,
                                      Value whole, unsigned dim,
                                      const Slice &slice) {
  SmallVector<Value> offsets(
      asctile::shapeOf(whole).size(),
      integerLike(builder, loc, builder.getI32Type(), 0));
  offsets[dim] = addOffset(builder, offsets[dim], slice);
  return offsets;
}

namespace {

/// The operands of an upstream slicing op.
struct Window {
  SmallVector<OpFoldResult> offsets, sizes, strides;

  Window(OpBuilder &builder, Location loc, Value whole, unsigned dim,
         const Slice &slice, bool mayBeShort)
      : sizes(isa<MemRefType>(whole.getType())
                  ? memref::getMixedSizes(builder, loc, whole)
                  : tensor::getMixedSizes(builder, loc, whole)) {
    offsets.assign(sizes.size(), builder.getIndexAttr(0));
    strides.assign(sizes.size(), builder.getIndexAttr(1));
    Value offset = getValueOrCreateCastToIndexLike(
        builder, loc, builder.getIndexType(), slice.offset);
    if (!mayBeShort) {
      offsets[dim] = offset;
      sizes[dim] = builder.getIndexAttr(slice.size);
      return;
    }
    Value length = getValueOrCreateConstantIndexOp(builder, loc, sizes[dim]);
    offsets[dim] = builder.createOrFold<arith::MinSIOp>(loc, offset, length);
    sizes[dim] = countInSlice(builder, loc, length, {}, slice);
  }
};

} // namespace

Value takeWindow(OpBuilder &builder, Location loc, Value whole, unsigned dim,
                 const Slice &slice, bool mayBeShort) {
  if (asctile::isTile(whole)) {
    SmallVector<int64_t> shape(asctile::shapeOf(whole));
    shape[dim] = slice.size;
    return asctile::CopyOp::create(
        builder, loc, asctile::withShape(whole.getType(), shape), whole,
        tileOffsets(builder, loc, whole, dim, slice));
  }
  Window window(builder, loc, whole, dim, slice, mayBeShort);
  if (isa<MemRefType>(whole.getType()))
    return memref::SubViewOp::create(builder, loc, whole, window.offsets,
                                     window.sizes, window.strides);
  return tensor::ExtractSliceOp::create(builder, loc, whole, window.offsets,
                                        window.sizes, window.strides);
}

Value putWindow(OpBuilder &builder, Location loc, Value part, Value whole,
                unsigned dim, const Slice &slice) {
  if (asctile::isTile(whole))
    return asctile::InsertOp::create(
        builder, loc, part, whole,
        tileOffsets(builder, loc, whole, dim, slice));
  Window window(builder, loc, whole, dim, slice, /*mayBeShort=*/false);
  return tensor::InsertSliceOp::create(
      builder, loc, part, whole, window.offsets, window.sizes, window.strides);
}

Value createBlank(OpBuilder &builder, Location loc, Type type) {
  if (asctile::isTile(type))
    return asctile::EmptyOp::create(builder, loc, type);
  return tensor::EmptyOp::create(builder, loc, type, ValueRange());
}

} // namespace tilewright::slicing
