// Rewrites the reductions and rearrangements that would go element by element,
// or row by short row, as ops on whole blocks.

#include "Ascend/Simplify/Moves.h"
#include "Target/Chip.h"
#include "Transforms/Rewrites.h"

#define GEN_PASS_DEF_CHOOSEVECTORFORMS
#include "Ascend/Simplify/Passes.h"

using namespace mlir;

namespace tilewright::asctile {
namespace {

using Shape = SmallVector<int64_t>;

/// The library ends each row with a slow instruction, which is then most of the
/// work. With no library call a row ends on the scalar unit, which costs what a
/// transpose of a long one does.
constexpr int64_t kLongestShortRow = 16, kLongestTransposedRow = 2048;
constexpr int64_t kFewestRows = 4, kFewestShortRows = 32;
/// An inner axis takes a call for each place along the axes in front of it.
constexpr int64_t kCallsPerHalving = 4;

enum class Form : uint8_t { Direct, Halves, Strided, Transposed };

class Reducer {
public:
  Reducer(Operation *op, ReduceKind kind)
      : op(op), b(op), chip(Chip::of(op)), kind(kind) {}

  /// What replaces the op, or null.
  Value run();

private:
  bool isExtreme() const {
    return kind == ReduceKind::Max || kind == ReduceKind::Min;
  }
  bool hasCall(Type element) const {
    return kind != ReduceKind::Prod &&
           chip.has(isExtreme() ? Instruction::AxisMax : Instruction::AxisSum,
                    element);
  }
  Form formOf(ArrayRef<int64_t> shape, Type element, unsigned axis) const;
  Value combine(Value x, Value y) {
    return kind == ReduceKind::Sum    ? b.add(x, y)
           : kind == ReduceKind::Prod ? b.mul(x, y)
           : kind == ReduceKind::Max  ? b.max(x, y)
                                      : b.min(x, y);
  }
  Value halve(Value tile, unsigned axis);
  /// The result lacks the axis, unless it is the only one.
  Value reduce(Value tile, unsigned axis);

  Operation *op;
  TileBuilder b;
  const Chip &chip;
  ReduceKind kind;
};

Form Reducer::formOf(ArrayRef<int64_t> shape, Type element,
                     unsigned axis) const {
  int64_t length = shape[axis],
          before = llvm::product_of(shape.take_front(axis));
  bool isInWords =
      element.isInteger(64) && !chip.has(Instruction::Add, element);
  Form plain = isInWords && length > 1 ? Form::Halves : Form::Direct;
  if (length == 1)
    return Form::Direct;
  if (llvm::product_of(shape.drop_front(axis + 1)) > 1)
    return before > kCallsPerHalving * llvm::Log2_64_Ceil(length) ? Form::Halves
                                                                  : plain;
  int64_t block = kBlockBytes * 8 / element.getIntOrFloatBitWidth();
  if (before >= kFewestShortRows && length < std::min<int64_t>(block, 8))
    return Form::Strided;
  bool transposes =
      hasCall(element)
          ? before >= kFewestShortRows && length <= kLongestShortRow
          : before >= kFewestRows && length <= kLongestTransposedRow;
  return transposes ? Form::Transposed : plain;
}

Value Reducer::halve(Value tile, unsigned axis) {
  for (int64_t length = shapeOf(tile)[axis]; length > 1;) {
    auto half = int64_t(llvm::PowerOf2Ceil(length) / 2);
    int64_t paired = length - half;
    Value next = combine(partOf(b, tile, axis, 0, paired),
                         partOf(b, tile, axis, half, paired));
    if (paired < half) {
      Shape shape(shapeOf(tile));
      shape[axis] = half;
      Value single = partOf(b, tile, axis, paired, half - paired);
      next = b.make<ConcatOp>(withShape(tile.getType(), shape),
                              ValueRange{next, single}, axis);
    }
    tile = next;
    length = half;
  }
  return tile;
}

Value Reducer::reduce(Value tile, unsigned axis) {
  Shape shape(shapeOf(tile));
  Form form = formOf(shape, getElementTypeOrSelf(tile), axis);
  int64_t length = std::exchange(shape[axis], 1),
          rows = llvm::product_of(shape);
  Value result;
  if (length == 1) {
    result = tile;
  } else if (form == Form::Direct) {
    result = b.make<ReduceOp>(withShape(tile.getType(), shape), kind, tile,
                              b.getI32ArrayAttr(axis));
  } else if (form == Form::Halves) {
    result = halve(tile, axis);
  } else if (form == Form::Transposed) {
    Value matrix = b.reshape(tile, {rows, length});
    result = reduce(b.make<TransposeOp>(matrix, Shape{1, 0}), 0);
  } else {
    Value flat = b.reshape(tile, rows * length);
    result = partOf(b, flat, 0, 0, rows, length);
    for (int64_t at = 1; at < length; ++at)
      result = combine(result, partOf(b, flat, 0, at, rows, length));
  }
  if (shape.size() > 1)
    shape.erase(shape.begin() + axis);
  return b.reshape(result, shape);
}

Value Reducer::run() {
  Value tile = op->getOperand(0), result = op->getResult(0);
  Type element = getElementTypeOrSelf(tile), held = element;
  ArrayRef<int64_t> shape = shapeOf(tile);
  auto partial = dyn_cast<ReduceOp>(op);
  bool isTaken =
      partial ? hasCall(element)
              : hasCall(element) && chip.has(Instruction::WholeMax, element);
  if (isExtreme() && (element.isInteger(8) || (!isTaken && element.isBF16())))
    held = element.isBF16() ? b.getF32Type() : b.getF16Type();
  if (typeOf(tile).getNumElements() < kFewestForVectors ||
      held.getIntOrFloatBitWidth() < 16 || held.isF64() ||
      (!partial && isTaken))
    return {};

  // The scalar form keeps its last axis, unless that too would be slow.
  unsigned last = shape.size() - 1;
  Shape axes = partial ? partial.getReducedDims()
                       : llvm::to_vector(llvm::seq<int64_t>(last + 1));
  if (!partial && formOf({shape.back()}, held, 0) == Form::Direct)
    axes.resize(hasCall(held) || chip.has(Instruction::WholeSum, held) ? 0
                                                                       : last);
  auto isDirect = [&](int64_t axis) {
    return formOf(shape, held, axis) == Form::Direct;
  };
  if ((held == element || isTaken) && llvm::all_of(axes, isDirect) &&
      (partial || axes.empty() || shape.back() % 16 == 0))
    return {};

  // Slabs go first, and leave fewer rows, unless those are shorter than a
  // block.
  llvm::sort(axes, std::greater());
  bool endsWithRows = !axes.empty() && axes[0] == last &&
                      formOf(shape, held, last) != Form::Strided;
  tile = b.convert(tile, held);
  for (int64_t axis : ArrayRef(axes).drop_front(endsWithRows))
    tile = reduce(tile, axis);
  if (endsWithRows)
    tile = reduce(tile, shapeOf(tile).size() - 1);
  if (partial)
    return b.reshape(b.convert(tile, element), shapeOf(result));
  if (isTile(result))
    return b.convert(
        b.make<ReduceAs1dOp>(withElement(result.getType(), held), kind, tile),
        element);
  return b.convertScalar(b.make<ReduceAs1dOp>(held, kind, tile), element);
}

/// f16 holds every byte, and has a Gather.
Value moveBytes(Operation *op, DenseMap<Value, Value> &halves) {
  TileBuilder b(op);
  SmallVector<Value> tiles;
  for (Value tile : movedBy(op))
    tiles.push_back(halves.contains(tile) ? halves[tile]
                                          : b.convert(tile, b.getF16Type()));
  Value moved = moveAlike(b, op, tiles);
  Value bytes = b.convert(moved, b.getI8Type());
  halves[bytes] = moved;
  return bytes;
}

} // namespace

TW_PASS(asctile, ChooseVectorForms, Operation *root) {
  for (Operation *op : collect(root)) {
    if (!isa<ReduceOp, ReduceAs1dOp>(op) || enclosingMask(op) ||
        !isTileIn(op->getOperand(0), Memory::UB))
      continue;
    ReduceKind kind = op->getAttrOfType<ReduceKindAttr>("kind").getValue();
    using enum ReduceKind;
    if (!llvm::is_contained({Sum, Prod, Max, Min}, kind))
      continue;
    if (Value result = Reducer(op, kind).run())
      replace(op, result);
  }
  DenseMap<Value, Value> halves;
  for (Operation *op : collectInOrder(root)) {
    if (!isMove(op) || enclosingMask(op))
      continue;
    Type element = getElementTypeOrSelf(op->getResult(0));
    if (element.isInteger(8) &&
        !Chip::of(op).has(Instruction::Gather, element) && needsGather(op))
      replace(op, moveBytes(op, halves));
  }
  return success();
}

} // namespace tilewright::asctile
