// Converts the windows of a `hivm` function, and its loads and stores.

#include "Import/HIVM/Converter.h"
#include "Support/Ops.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tilewright::hivm {
namespace {

Value rootOf(Value view) {
  while (isa_and_present<ViewLikeOpInterface, tensor::ExtractSliceOp,
                         bufferization::ToTensorOp>(view.getDefiningOp()))
    view = view.getDefiningOp()->getOperand(0);
  return view;
}

/// Whether a store to the array may come between its snapshot and the load.
bool isStaleSnapshot(LoadOp load) {
  Value view = load.getSrc();
  while (auto slice = view.getDefiningOp<tensor::ExtractSliceOp>())
    view = slice.getSource();
  auto snapshot = view.getDefiningOp<bufferization::ToTensorOp>();
  return snapshot && hasStoreBetween(snapshot, load, rootOf(view));
}

/// A window of run-time size stands for its source, which a store then clips.
tensor::ExtractSliceOp matchLeadingCorner(Value value) {
  auto slice = value.getDefiningOp<tensor::ExtractSliceOp>();
  return slice && slice.hasZeroOffset() && slice.hasUnitStride() &&
                 slice.getType().getRank() == slice.getSourceType().getRank()
             ? slice
             : nullptr;
}

} // namespace

OpFoldResult Converter::remap(OpFoldResult index) const {
  if (auto value = dyn_cast<Value>(index))
    return getAsOpFoldResult(values.lookup(value));
  return index;
}

Value toI32(TileBuilder &b, OpFoldResult index) {
  if (std::optional<int64_t> known = getConstantIntValue(index))
    return b.scalar(b.getI32Type(),
                    std::clamp<int64_t>(*known, INT32_MIN, INT32_MAX));
  return b.createOrFold<arith::IndexCastOp>(b.getI32Type(), cast<Value>(index));
}

static SmallVector<Value> allToI32(TileBuilder &b, ArrayRef<OpFoldResult> all) {
  return llvm::map_to_vector(all, [&](OpFoldResult i) { return toI32(b, i); });
}

bool hasStoreBetween(Operation *first, Operation *last, Value array) {
  auto isStore = [&](Operation *op) {
    return isa<StoreOp, FixpipeOp>(op) &&
           (!array || rootOf(op->getOperand(1)) == array);
  };
  last = first->getBlock()->findAncestorOpInBlock(*last);
  return std::any_of(first->getIterator(), std::next(last->getIterator()),
                     [&](Operation &op) { return anyWithin(&op, isStore); });
}

/// A parameter that is not a plain array gets no view, so only
/// `memref.reinterpret_cast` can use it.
void Converter::addParameter(BlockArgument parameter, Value pointer) {
  auto array = cast<ShapedType>(parameter.getType());
  auto memref = dyn_cast<MemRefType>(array);
  if (!array.hasRank() || array.getRank() == 0 ||
      ShapedType::isDynamicShape(array.getShape().drop_front()) ||
      (memref && !memref.canonicalizeStridedLayout().getLayout().isIdentity()))
    return;
  View &view = views[parameter];
  view.offsets.assign(array.getRank(), builder.getIndexAttr(0));
  view.sizes = getAsIndexOpFoldResult(builder.getContext(), array.getShape());
  SmallVector<Value> dynamicSizes;
  if (array.isDynamicDim(0)) {
    // Windows have their own sizes, so nothing needs clipping here.
    view.sizes[0] = {};
    dynamicSizes.push_back(arith::ConstantIntOp::create(
        builder, parameter.getLoc(), INT32_MAX, 32));
  }
  view.global = asctile::TensorOp::create(
      builder, parameter.getLoc(),
      asctile::globalType(array.getShape(), array.getElementType()), pointer,
      dynamicSizes);
}

LogicalResult Converter::convertView(Operation *op) {
  TileBuilder b = builderFor(op);
  Value from = op->getOperand(0), result = op->getResult(0);
  auto remapAll = [&](ArrayRef<OpFoldResult> indices) {
    return llvm::map_to_vector(indices,
                               [&](OpFoldResult i) { return remap(i); });
  };
  auto asValue = [&](OpFoldResult index) {
    return getValueOrCreateConstantIndexOp(b, b.getLoc(), index);
  };
  auto asI64 = [&](OpFoldResult index) {
    return b.createOrFold<arith::IndexCastOp>(b.getI64Type(),
                                              asValue(remap(index)));
  };

  if (auto recast = dyn_cast<memref::ReinterpretCastOp>(op)) {
    SmallVector<OpFoldResult> strides = recast.getMixedStrides();
    if (!isa<BlockArgument>(from) || strides.empty() ||
        !isOneInteger(strides.pop_back_val()))
      return op->emitError("must view a parameter, with a last stride of 1");
    MemRefType type = recast.getType();
    View view;
    view.offsets.assign(type.getRank(), b.getIndexAttr(0));
    view.sizes = remapAll(recast.getMixedSizes());
    SmallVector<Value> dynamicSizes;
    for (auto [size, extent] : llvm::zip(view.sizes, type.getShape()))
      if (ShapedType::isDynamic(extent))
        dynamicSizes.push_back(toI32(b, size));
    view.global = b.make<asctile::TensorOp>(
        asctile::globalType(type.getShape(), type.getElementType()),
        values.lookup(from), dynamicSizes, asI64(recast.getMixedOffsets()[0]),
        llvm::map_to_vector(strides, asI64), /*disableL2Cache=*/false);
    views[result] = view;
    return success();
  }

  if (isa<memref::DimOp, tensor::DimOp>(op)) {
    auto type = cast<ShapedType>(from.getType());
    std::optional<int64_t> dim = getConstantIntValue(op->getOperand(1));
    OpFoldResult size;
    if (dim && type.hasRank() && *dim >= 0 && *dim < type.getRank()) {
      if (!type.isDynamicDim(*dim))
        size = b.getIndexAttr(type.getDimSize(*dim));
      else if (views.contains(from))
        size = views[from].sizes[*dim];
      else if (tensor::ExtractSliceOp corner = matchLeadingCorner(from))
        size = remap(corner.getMixedSizes()[*dim]);
    }
    if (!size)
      return op->emitError("asks for a size that the kernel is not given; pass "
                           "it as a parameter");
    values.map(result, asValue(size));
    return success();
  }

  auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(op);
  if (slice && !slice.hasUnitStride())
    return op->emitError("must have strides of 1");
  if (views.contains(from) && !isa<tensor::InsertSliceOp>(op)) {
    View view = views.lookup(from);
    if (slice) {
      SmallVector<OpFoldResult> sizes = remapAll(slice.getMixedSizes());
      size_t rank = cast<ShapedType>(result.getType()).getRank();
      if (rank == 0 ||
          !llvm::all_of(ArrayRef(sizes).drop_back(rank), isOneInteger))
        return op->emitError("may drop only leading dimensions");
      for (auto [offset, more] :
           llvm::zip(MutableArrayRef(view.offsets).take_back(sizes.size()),
                     remapAll(slice.getMixedOffsets())))
        offset = getAsOpFoldResult(
            b.createOrFold<arith::AddIOp>(asValue(offset), asValue(more)));
      view.sizes.assign(sizes.end() - rank, sizes.end());
    }
    views[result] = view;
    return success();
  }
  if (!isa<tensor::ExtractSliceOp, tensor::InsertSliceOp>(op))
    return op->emitError("must view a dense, row-major parameter whose "
                         "dimensions after the first are static");

  // A window of a tile. Products and copy-outs look through it themselves.
  auto isCopyOut = llvm::IsaPred<StoreOp, FixpipeOp, tensor::DimOp>;
  if (isa<tensor::ExtractSliceOp>(op) &&
      (onlyFeedsProducts(result) ||
       (matchLeadingCorner(result) &&
        llvm::all_of(result.getUsers(), isCopyOut))))
    return success();
  auto type = cast<RankedTensorType>(result.getType());
  ArrayRef<int64_t> window = slice.getStaticSizes();
  if (!type.hasStaticShape() || type.getRank() == 0 ||
      ShapedType::isDynamicShape(window))
    return op->emitError("must have static sizes, and a rank of 1 or more");
  // Either side may lack dimensions of size 1.
  auto reshape = [&](Value tile, ArrayRef<int64_t> shape) {
    return b.createOrFold<asctile::ReshapeOp>(
        asctile::withShape(tile.getType(), shape), tile);
  };
  SmallVector<Value> offsets = allToI32(b, remapAll(slice.getMixedOffsets()));
  Value tile = operandOf(op, from);
  if (!tile)
    return failure();
  if (isa<tensor::ExtractSliceOp>(op)) {
    Value part = b.make<asctile::CopyOp>(
        asctile::withShape(tile.getType(), window), tile, offsets);
    values.map(result, reshape(part, type.getShape()));
    return success();
  }
  Value whole = operandOf(op, op->getOperand(1));
  if (whole)
    values.map(result, b.make<asctile::InsertOp>(reshape(tile, window), whole,
                                                 offsets));
  return success(whole != nullptr);
}

Value Converter::emitLoad(LoadOp load, Memory memory, OpFoldResult limit,
                          unsigned limitDim) {
  TileBuilder b = builderFor(load);
  View view = views.lookup(load.getSrc());
  ShapedType type = load.getDst().getType();
  bool isShort = limit || load.getSrc().getType().getShape() != type.getShape();
  SmallVector<Value> real;
  for (auto [dim, size] : llvm::enumerate(view.sizes))
    if (isShort)
      real.push_back(
          toI32(b, size ? size : b.getIndexAttr(type.getDimSize(dim))));
  if (limit)
    real[limitDim] =
        b.createOrFold<arith::MinSIOp>(real[limitDim], toI32(b, limit));
  Value pad = isShort && memory == Memory::UB && load.getPadValue()
                  ? values.lookup(load.getPadValue())
                  : Value();
  return b.make<asctile::LoadOp>(
      asctile::tileType(type.getShape(), type.getElementType(), memory),
      view.global, allToI32(b, view.offsets), pad, real);
}

LogicalResult Converter::convertLoad(LoadOp load) {
  if (!views.contains(load.getSrc()))
    return load.emitError("must read a window of a dense, row-major parameter "
                          "whose dimensions after the first are static");
  if (!load.getResult() || !load.getDst().getType().hasStaticShape() ||
      load.getDst().getType().getNumElements() == 0)
    return load.emitError("must write an on-chip tensor of static shape");
  if (load.getLeftPaddingNum() && !isZeroInteger(load.getLeftPaddingNum()))
    return load.emitError("with left padding is not supported");
  if (isStaleSnapshot(load))
    return load.emitError("reads a tensor whose memref is written after "
                          "'bufferization.to_tensor'; load from the memref");
  loadPlaces[load] =
      arith::ConstantIntOp::create(builder, load.getLoc(), 0, 32);
  if (!onlyFeedsProducts(load.getResult()))
    values.map(load.getResult(), emitLoad(load, Memory::UB));
  return success();
}

LogicalResult Converter::convertCopyOut(Operation *op) {
  TileBuilder b = builderFor(op);
  Value from = op->getOperand(0), to = op->getOperand(1);
  if (!isa<MemRefType>(to.getType()) || !views.contains(to))
    return op->emitError(
        "must write a window of a dense, row-major memref "
        "parameter whose dimensions after the first are static");
  View view = views.lookup(to);
  SmallVector<Value> real;
  if (tensor::ExtractSliceOp corner = matchLeadingCorner(from)) {
    from = corner.getSource();
    for (OpFoldResult size : corner.getMixedSizes())
      real.push_back(toI32(b, remap(size)));
  }
  SmallVector<Value> offsets = allToI32(b, view.offsets);

  auto fixpipe = dyn_cast<FixpipeOp>(op);
  Value tile = fixpipe ? values.lookupOrNull(from) : operandOf(op, from);
  if (fixpipe && (!tile || !asctile::isTileIn(tile, Memory::L0C)))
    return op->emitError("must read the result of a matmul");
  if (!tile)
    return failure();
  if (fixpipe && fixpipe.getPreQuant() != PreQuantMode::NO_QUANT)
    tile = b.convert(tile, getElementTypeOrSelf(to));
  asctile::StoreOp::create(b, tile, view.global, offsets, real);
  return success();
}

} // namespace tilewright::hivm
