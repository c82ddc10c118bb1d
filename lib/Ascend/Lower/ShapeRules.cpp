// Lowers the ops that rearrange a tile in UB.

#include "Ascend/Lower/Rearrange.h"
#include "Ascend/Lower/Rules.h"
#include "Dialect/AscendC/Instructions.h"

#define GEN_PASS_DEF_DISPLACECONCATPASS
#include "Ascend/Lower/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

LogicalResult lowerReshape(asctile::ReshapeOp op, Lowering &lower) {
  TileLayout from = TileLayout::of(op.getSource()),
             to = TileLayout::of(op.getType());
  Value source = lower.lowered(op.getSource());
  Value result = reshape(lower, source, from, to);
  if (result == source)
    result = lower.create<LocalTensorReinterpretCastOp>(storageOf(op.getType()),
                                                        source);
  return lower.replace(result);
}

/// The library repeats one row or one column of a 16- or 32-bit float.
Value broadcastByLibrary(Lowering &lower, Value source, const TileLayout &from,
                         const TileLayout &to) {
  int64_t bytes = bytesOf(to.element), block = kBlockBytes / bytes;
  bool repeatsColumn = from.pitch == 1 && from.rows == to.rows;
  bool repeatsRow = from.rows == 1 && from.width == to.width &&
                    roundUp(from.width, block) == to.pitch;
  if ((bytes != 2 && bytes != 4) || to.pitch % block != 0 ||
      (!repeatsColumn && !repeatsRow))
    return {};
  Type carrier = bytes == 2 ? Type(lower.builder.getF16Type())
                            : lower.builder.getF32Type();
  Value dst = lower.allocate(to.size(), to.element);
  Value scratch = lower.allocateBytes(
      repeatsColumn ? roundUp(to.rows, block) * kBlockBytes : kBlockBytes);
  int64_t dstShape[] = {to.rows, to.pitch};
  int64_t srcShape[] = {from.rows, repeatsColumn ? 1 : to.pitch};
  Value floats = lower.reinterpret(dst, carrier);
  lower.create<BroadcastOp>(floats, lower.reinterpret(source, carrier), scratch,
                            ArrayRef(dstShape), ArrayRef(srcShape),
                            repeatsColumn ? 1 : 0);
  return dst;
}

LogicalResult lowerBroadcast(asctile::BroadcastOp op, Lowering &lower) {
  TileLayout from = TileLayout::of(op.getSource()),
             to = TileLayout::of(op.getType());
  Value source = lower.lowered(op.getSource());
  if (from.size() == 1)
    return lower.replaceWith(Opcode::Duplicate, lower.get(source, 0));
  if (from.rows == to.rows && from.width == to.width)
    return lower.replace(reshape(lower, source, from, to));
  if (Value result = broadcastByLibrary(lower, source, from, to))
    return lower.replace(result);
  StridedView repeated(source, from);
  for (auto [size, stride] : llvm::zip_equal(from.shape, repeated.strides))
    stride = size == 1 ? 0 : stride;
  repeated.strides.insert(repeated.strides.begin(),
                          to.shape.size() - from.shape.size(), 0);
  return lower.replace(gatherTile(lower, to, repeated));
}

LogicalResult lowerTranspose(asctile::TransposeOp op, Lowering &lower) {
  if (!op.isWellFormed())
    return op.emitError(
        "the dimensions do not permute the source into the result");
  return lower.replace(relayout(
      lower, lower.lowered(op.getSource()), TileLayout::of(op.getSource()),
      TileLayout::of(op.getType()), op.getPermutation()));
}

LogicalResult lowerSlice(asctile::SliceOp op, Lowering &lower) {
  StridedView part(lower.lowered(op.getSource()),
                   TileLayout::of(op.getSource()));
  for (auto [start, step, stride] :
       llvm::zip_equal(op.getStarts(), op.getSteps(), part.strides)) {
    part.offset = part.offset + start * stride;
    stride *= step;
  }
  TileLayout result = TileLayout::of(op.getType());
  int64_t block = perBlock(result.element);
  // A view keeps its whole source alive, so a small part is copied.
  if (part.strides == result.strides() && part.offset.isMultipleOf(block) &&
      result.size() % block == 0 &&
      *part.offset.constant() + result.size() <=
          bufferType(part.buffer).getSize() &&
      2 * result.size() >= bufferType(part.buffer).getSize())
    return lower.replace(lower.view(part.buffer, part.offset, result.size()));
  return lower.replace(gatherTile(lower, result, part));
}

LogicalResult lowerReindex(asctile::ReindexOp op, Lowering &lower) {
  TileLayout from = TileLayout::of(op.getSource()),
             to = TileLayout::of(op.getType());
  TileLayout table = TileLayout::of(op.getIndices());
  Value source =
      relayout(lower, lower.lowered(op.getSource()), from, from.dense());
  int64_t count = table.size();
  Type i32 = lower.integerType(4);
  Value indices = lower.cast(lower.lowered(op.getIndices()), i32, count);
  // An index out of range must not read another tile.
  Value offsets =
      lower.compute(Opcode::Maxs, {indices, lower.constant(i32, 0)}, count);
  lower.apply(Opcode::Mins, offsets,
              {offsets, lower.constant(i32, from.dense().size() - 1)}, count);
  lower.apply(Opcode::Muls, offsets,
              {offsets, lower.constant(i32, bytesOf(from.element))}, count);
  offsets = lower.reinterpret(offsets, lower.unsignedType(4));
  // Padding holds no valid offsets, so padded rows go one at a time.
  TileLayout rows = table.isDense() ? TileLayout({count}, to.element) : table;
  Value taken = lower.allocate(count, to.element);
  lower.forEachApart(rows.rows, 1, [&](Index row) {
    Value dst = lower.view(taken, row * rows.pitch, rows.width);
    lower.create<GatherL2Op>(dst, source,
                             lower.view(offsets, row * rows.pitch, rows.width),
                             Index(0), Index(rows.width));
  });
  return lower.replace(
      relayout(lower, taken, {to.shape, to.element, table.pitch}, to));
}

/// The allocation that holds `tile` and nothing else, or null.
LocalTensorAutoOp allocationOf(Value tile) {
  Value buffer = tile;
  while (Value earlier = joinedFrom(buffer))
    buffer = earlier;
  auto allocation = buffer.getDefiningOp<LocalTensorAutoOp>();
  return allocation && allocation.getType() == storageOf(tile.getType()) &&
                 allocation.getSlots() == 1
             ? allocation
             : nullptr;
}

/// Builds the operands in place where it can.
LogicalResult lowerConcat(asctile::ConcatOp concat, Lowering &lower) {
  TileLayout whole = TileLayout::of(concat.getType());
  size_t axis = concat.getAxis();
  int64_t block = perBlock(whole.element);
  bool partsAreContiguous =
      llvm::all_of(ArrayRef(whole.shape).take_front(axis),
                   [](int64_t size) { return size == 1; });
  Value combined = lower.allocateFor(concat);
  Operation *allocation = combined.getDefiningOp();
  StridedView place(combined, whole);
  SmallVector<std::pair<Value, int64_t>> parts;
  int64_t end = 0, unaligned = 0;
  for (Value input : concat.getInputs()) {
    int64_t size = asctile::shapeOf(input)[axis] * place.strides[axis];
    parts.emplace_back(input, end);
    unaligned += end % block == 0 ? 0 : size;
    end += size;
  }
  // A Gather writes from the start of a block, so the later parts go first.
  // The scalar unit is quicker for an element or two of each part.
  bool goesBackwards =
      unaligned >= 2 * int64_t(parts.size()) + end / perRepeat(whole.element) &&
      hasGather(lower.chip, bufferType(combined));
  if (goesBackwards)
    std::ranges::reverse(parts);

  for (auto [input, start] : parts) {
    TileLayout part = TileLayout::of(input);
    int64_t size = part.shape[axis] * place.strides[axis];
    place.offset = start;
    // An instruction may write on to the end of a block, so a part owns its
    // own.
    bool fits = partsAreContiguous && start % block == 0 &&
                (size % block == 0 || start + size == whole.size()) &&
                (part.rows == 1 || part.pitch == whole.pitch);
    LocalTensorAutoOp own = fits ? allocationOf(input) : nullptr;
    // In another block it would not be made once for each result.
    if (own && own->getBlock() == concat->getBlock()) {
      if (own->isBeforeInBlock(allocation))
        allocation->moveBefore(own);
      OpBuilder::InsertionGuard guard(lower.builder);
      lower.builder.setInsertionPoint(own);
      own->replaceAllUsesWith(
          lower.create<SubIndexOp>(own.getType(), combined, Index(start)));
      own.erase();
    } else {
      SmallVector<Index> counts(part.shape.begin(), part.shape.end());
      // What a copy spills is overwritten by the next, which starts mid-block.
      bool ownsRowEnds = partsAreContiguous || whole.hasAlignedRows();
      moveElements(lower, place, {lower.lowered(input), part}, counts,
                   goesBackwards ? RowEnd::SpareStart
                   : ownsRowEnds ? RowEnd::Spare
                                 : RowEnd::Exact);
    }
  }
  return lower.replace(combined);
}

} // namespace

void asclower::addShapeRules(LoweringRules &rules) {
  rules.add(lowerReshape);
  rules.add(lowerBroadcast);
  rules.add(lowerTranspose);
  rules.add(lowerSlice);
  rules.add(lowerReindex);
}

TW_PASS(asclower, DisplaceConcatPass, func::FuncOp function) {
  LoweringRules rules;
  rules.add(lowerConcat);
  return rules.applyTo(function);
}
