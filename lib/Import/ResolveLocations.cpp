// Gives every `auto` tile a memory, and inserts the missing moves.
//
// Ops are visited in program order. Most have a fixed home, and ask for their
// operands there. A load, copy, transpose, relu, cast or select of lanes with
// an `auto` result is *pending*, and so is a reshape that stacks a load's rows:
// it is rebuilt for each memory that a use asks it for, and the original is
// erased at the end.

#include "Analysis/Dependence.h"
#include "Import/OperandLoads.h"
#include "Target/Chip.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#define GEN_PASS_DEF_RESOLVELOCATIONS
#include "Import/Passes.h"

using namespace mlir;

namespace tilewright::asctile {
namespace {

bool isAuto(Type type) { return isTileIn(type, Memory::Auto); }

bool isCubeInput(Memory memory) {
  return memory == Memory::L0A || memory == Memory::L0B || memory == Memory::BT;
}

bool isMatrixTranspose(Operation *op) {
  auto transpose = dyn_cast_if_present<TransposeOp>(op);
  return transpose && transpose.isWellFormed() &&
         transpose.getPermutation() == SmallVector<int64_t>{1, 0};
}

bool isWholeCopy(CopyOp op) {
  return shapeOf(op.getSource()) == op.getType().getShape() &&
         !op.getDistrib() && !isTransposingCopy(op) &&
         llvm::all_of(op.getOffsets(),
                      [](Value v) { return isZeroInteger(v); });
}

/// Only a load into UB can permute, or pad with anything but zero.
bool needsVectorUnit(Operation *op) {
  auto load = dyn_cast<LoadOp>(op);
  return op->hasAttr(kTransposeDims) ||
         (load && load.getPad() && !isZeroIntegerOrFloat(load.getPad()));
}

bool fixpipeReachesL1(Value tile) {
  return Chip::anyHas(Instruction::FixpipeToL1, getElementTypeOrSelf(tile));
}

/// Whether `tile` is a read of an accumulator that has changed when `user`
/// runs.
bool isOverwritten(Value tile, Operation *user) {
  auto read = tile.getDefiningOp<ReadOp>();
  return read && mayChangeBetween(read.getAcc(), read, user);
}

class Resolver {
public:
  void run(Operation *root);

private:
  void visit(Operation *op);
  bool defer(Operation *op);
  bool foldIntoLoad(ReshapeOp op);
  void settle(Value value, Memory memory);
  Memory wantedBy(OpOperand &use);

  bool isPending(Value tile) { return pending.contains(tile.getDefiningOp()); }
  bool leavesFromL0C(Value tile, Operation *user);
  Value get(Value tile, Memory memory, Operation *user);
  Value rebuild(Operation *op, Memory memory);
  Value rebuildCopy(CopyOp op, Memory memory);
  Value move(Value tile, Memory memory, Operation *user);

  SetVector<Operation *> pending;
  /// Values that were `auto`, which a use may move.
  DenseSet<Value> inferred;
  DenseMap<std::pair<Value, unsigned>, Value> resolved;
};

/// Whether `tile` is in L0C, or is what the fixpipe can make of a tile there,
/// as `user` runs.
bool Resolver::leavesFromL0C(Value tile, Operation *user) {
  bool hasCast = false;
  while (isPending(tile)) {
    Operation *op = tile.getDefiningOp();
    if (auto cast = dyn_cast<CastOp>(op)) {
      if (std::exchange(hasCast, true) || !fixpipeCanDo(cast))
        return false;
    } else if (auto copy = dyn_cast<CopyOp>(op);
               copy ? !isWholeCopy(copy) : !isa<ReluOp>(op)) {
      return false;
    }
    tile = op->getOperand(0);
  }
  return isTileIn(tile, Memory::L0C) && !isOverwritten(tile, user);
}

Value Resolver::move(Value tile, Memory memory, Operation *user) {
  TileBuilder b(user);
  if (memory == Memory::L1 && isTileIn(tile, Memory::L0C) &&
      !fixpipeReachesL1(tile))
    tile = b.copy(tile, Memory::UB);
  return b.copy(tile, memory);
}

Value Resolver::rebuildCopy(CopyOp op, Memory memory) {
  Value source = op.getSource();
  bool isWhole = isWholeCopy(op);
  if (isWhole && (isPending(source) || inferred.contains(source) ||
                  memoryOf(source) == memory))
    return get(source, memory, op);
  if (isCubeInput(memory))
    source = get(source, Memory::L1, op);
  else if (leavesFromL0C(source, op))
    source = get(source, Memory::L0C, op);
  else if (isPending(source) || isOverwritten(source, op))
    source = get(source,
                 memory == Memory::L1 && !op.getDistrib() &&
                         source.getDefiningOp<LoadOp>()
                     ? Memory::L1
                     : Memory::UB,
                 op);

  bool viaUB = memory == Memory::L1 && isTileIn(source, Memory::L0C) &&
               !fixpipeReachesL1(source);
  TileBuilder b(op);
  auto copy = cast<CopyOp>(b.clone(*op));
  copy.getSourceMutable().set(source);
  copy.getResult().setType(
      withMemory(op.getType(), viaUB ? Memory::UB : memory));
  return viaUB ? b.copy(copy, memory) : Value(copy.getResult());
}

/// Builds a pending op's result in `memory`, in the op's place.
Value Resolver::rebuild(Operation *op, Memory memory) {
  if (auto copy = dyn_cast<CopyOp>(op))
    return rebuildCopy(copy, memory);
  Value source = isa<LoadOp>(op) ? Value() : get(op->getOperand(0), memory, op);
  Operation *twin = OpBuilder(op).clone(*op);
  if (source)
    twin->setOperand(0, source);
  Value result = twin->getResult(0);
  result.setType(withMemory(result.getType(), memory));
  return result;
}

/// `tile` in `memory`, as it is when `user` runs.
Value Resolver::get(Value tile, Memory memory, Operation *user) {
  bool isFixed = !isPending(tile);
  if (isFixed && memoryOf(tile) == memory)
    return tile;
  Operation *op = tile.getDefiningOp();

  // A window that the user takes of an L1 tile stays where it was written.
  // Otherwise the small memories are filled as late as possible.
  auto copy = dyn_cast_if_present<CopyOp>(op);
  bool copiesFromL1 =
      !isFixed && copy && !isWholeCopy(copy) &&
      (isTileIn(copy.getSource(), Memory::L1) ||
       isa_and_present<LoadOp>(copy.getSource().getDefiningOp())) &&
      !copy.getDistrib();
  if (isCubeInput(memory) && !copiesFromL1)
    return move(get(tile, Memory::L1, user), memory, user);

  std::pair key{tile, static_cast<unsigned>(memory)};
  if (Value known = resolved.lookup(key))
    return known;
  Value result;
  if (isFixed)
    result = move(tile, memory,
                  op ? op->getNextNode() : &tile.getParentBlock()->front());
  else if (memory == Memory::L0C || isa<LoadOp, CopyOp>(op))
    result = rebuild(op, memory);
  else if (leavesFromL0C(tile, op))
    result = move(get(tile, Memory::L0C, op), memory, op);
  else if (memory == Memory::UB || isMatrixTranspose(op) || isa<ReshapeOp>(op))
    result = rebuild(op, memory);
  else
    result = move(get(tile, Memory::UB, op), memory, op);
  return resolved[key] = result;
}

void Resolver::settle(Value value, Memory memory) {
  if (!isAuto(value.getType()))
    return;
  value.setType(withMemory(value.getType(), memory));
  inferred.insert(value);
}

Memory homeOf(Operation *op) {
  if (isa<MatmulOp, AccumulatorOp, ReadOp>(op))
    return Memory::L0C;
  if (isa<ReshapeOp, TransposeOp, BroadcastOp, CastOp>(op) &&
      !isAuto(op->getResult(0).getType()))
    return memoryOf(op->getResult(0));
  return Memory::UB;
}

Memory Resolver::wantedBy(OpOperand &use) {
  static constexpr Memory kProduct[] = {Memory::L0C, Memory::L0A, Memory::L0B,
                                        Memory::BT};
  Operation *op = use.getOwner();
  if (isa<MatmulOp, MatmulAccOp>(op))
    return kProduct[use.getOperandNumber() + isa<MatmulOp>(op)];
  if (isa<AccumulatorOp>(op))
    return Memory::BT;
  if (isa<StoreFixpipeOp, CopyFixpipeOp>(op) ||
      (isa<StoreOp>(op) && leavesFromL0C(use.get(), op)) ||
      (isa<AtomicRMWOp>(op) && !isPending(use.get()) &&
       leavesFromL0C(use.get(), op)))
    return Memory::L0C;
  return homeOf(op);
}

/// Batched kernels load [1, 1, M, K] and reshape it. As one load of [M, K], the
/// tile can go straight to the cube.
bool Resolver::foldIntoLoad(ReshapeOp op) {
  auto load = op.getSource().getDefiningOp<LoadOp>();
  ArrayRef<int64_t> shape = op.getType().getShape();
  if (!pending.contains(load) || !isAuto(op.getType()) ||
      !load.getRealShape().empty() || shape.size() > shapeOf(load).size() ||
      shapeOf(load).take_back(shape.size()) != shape)
    return false;
  Operation *narrow = OpBuilder(load).clone(*load);
  narrow->getResult(0).setType(op.getType());
  pending.insert(narrow);
  replace(op, narrow->getResults());
  return true;
}

/// Whether `op` needs no more work now: it is pending, or has been replaced.
bool Resolver::defer(Operation *op) {
  if (auto reshape = dyn_cast<ReshapeOp>(op))
    return foldIntoLoad(reshape) ||
           (stacksLoadedRows(op) && isPending(reshape.getSource()) &&
            isAuto(reshape.getType()) && pending.insert(op));
  if (!isa<LoadOp, CopyOp, TransposeOp, ReluOp, CastOp, SelectLanesOp>(op) ||
      needsVectorUnit(op))
    return false;
  Value source = op->getOperand(0), result = op->getResult(0);
  auto copy = dyn_cast<CopyOp>(op);
  if (copy && !isAuto(copy.getType())) {
    if (isPending(source) || inferred.contains(source) ||
        isOverwritten(source, op) ||
        (isTileIn(source, Memory::L0C) && isTileIn(result, Memory::L1)))
      replace(op, rebuildCopy(copy, memoryOf(result)));
    return true;
  }
  if (!isAuto(result.getType()) && !(isa<ReluOp, CastOp, SelectLanesOp>(op) &&
                                     isTileIn(result, Memory::L0C)))
    return false;
  // Nothing leaves L0A, L0B or BT.
  if (!isTile(source) || !isCubeInput(memoryOf(source)))
    return pending.insert(op);
  settle(result, memoryOf(source));
  if (copy && isWholeCopy(copy))
    replace(op, source);
  return true;
}

void Resolver::visit(Operation *op) {
  if (defer(op))
    return;
  bool isFree = op->getNumRegions() == 0 && !isa<CallOpInterface>(op) &&
                llvm::any_of(op->getResultTypes(), isAuto);
  for (OpOperand &use : op->getOpOperands()) {
    Value tile = use.get();
    if (!isTile(tile))
      continue;
    bool mayMove = isFree || isAuto(tile.getType()) ||
                   inferred.contains(tile) ||
                   (isa<StoreOp>(op) && isPending(tile)) ||
                   (isa<StoreOp, AtomicRMWOp>(op) && isOverwritten(tile, op));
    use.set(get(tile, mayMove ? wantedBy(use) : memoryOf(tile), op));
  }
  Memory home = homeOf(op);
  for (Value result : op->getResults())
    settle(result, home);
  for (Region &region : op->getRegions())
    for (Block &block : region)
      for (Value argument : block.getArguments())
        settle(argument, Memory::UB);

  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    if (auto elements = dyn_cast<DenseElementsAttr>(constant.getValue()))
      constant.setValueAttr(elements.reshape(typeOf(constant)));
  if (auto function = dyn_cast<func::FuncOp>(op))
    function.setType(cast<FunctionType>(
        function.getFunctionType().replace([](LocalAttr location) {
          return location.getMemory() == Memory::Auto
                     ? LocalAttr::get(location.getContext(), Memory::UB)
                     : location;
        })));
}

/// L1 has no instruction that rearranges it, so a copy out of L1 looks through
/// a window or a transpose there.
void readThroughL1(CopyOp op) {
  while (isTileIn(op.getSource(), Memory::L1) && !isTransposingCopy(op)) {
    Value view = op.getSource();
    Operation *producer = view.getDefiningOp();
    SmallVector<Value> offsets = op.getOffsets();
    TileBuilder b(op);
    auto window = dyn_cast_if_present<CopyOp>(producer);
    if (window && isTileIn(window.getSource(), Memory::L1) &&
        !isTransposingCopy(window) &&
        window.getOffsets().size() == offsets.size()) {
      for (auto [offset, start] : llvm::zip(offsets, window.getOffsets()))
        offset = b.createOrFold<arith::AddIOp>(
            offset, b.convertScalar(start, offset.getType()));
    } else if (isMatrixTranspose(producer) && op.getType().getRank() == 2) {
      std::swap(offsets[0], offsets[1]);
      transposeAfter(op);
    } else {
      return;
    }
    op.getOffsetsMutable().assign(offsets);
    op.getSourceMutable().set(producer->getOperand(0));
  }
}

void Resolver::run(Operation *root) {
  for (Operation *op : collectInOrder(root))
    visit(op);
  for (CopyOp op : collect<CopyOp>(root))
    if (isCubeInput(memoryOf(op.getType())))
      readThroughL1(op);
  SmallVector<Operation *> ops = collect(root);
  for (Operation *op : llvm::reverse(ops))
    if (op->use_empty() &&
        (pending.contains(op) || (isa<CopyOp, TransposeOp>(op) &&
                                  isTileIn(op->getResult(0), Memory::L1))))
      op->erase();
}

} // namespace

TW_PASS(asctile, ResolveLocations, Operation *root) {
  if (failed(inlineMasks(root)))
    return failure();
  readAccumulators(root);
  splitJoinedFactors(root);
  readAccumulators(root);
  traceFactorsToLoads(root);
  Resolver().run(root);
  return success();
}

} // namespace tilewright::asctile
