// Gives each carried UB tile a buffer, which the yields copy to.

#include "Ascend/Schedule/CarriedTiles.h"
#include "Transforms/Needs.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

namespace {

struct Move {
  Value dst;
  Value src;
};

Value allocateLike(OpBuilder &builder, Location loc, Value tile) {
  return LocalTensorAutoOp::create(builder, loc, bufferType(tile));
}

void emitCopy(OpBuilder &builder, Location loc, Move move) {
  int64_t count =
      blockBytesOf(move.dst) / bufferType(move.dst).getElementBytes();
  Value elements = arith::ConstantIntOp::create(builder, loc, count, 32);
  DataCopyL2Op::create(builder, loc, move.dst, move.src, elements);
}

/// Copies as if every source were read before any destination is written.
void emitParallelCopy(Operation *before, SmallVector<Move> moves) {
  OpBuilder builder(before);
  Location loc = before->getLoc();
  llvm::erase_if(moves, [](Move move) {
    View source = traceView(move.src);
    return source.root == move.dst && source.isWhole();
  });
  DenseMap<Value, int> readers;
  for (Move move : moves)
    ++readers[traceView(move.src).root];
  while (!moves.empty()) {
    Move *ready = llvm::find_if(
        moves, [&](Move move) { return readers.lookup(move.dst) == 0; });
    if (ready != moves.end()) {
      emitCopy(builder, loc, *ready);
      --readers[traceView(ready->src).root];
      moves.erase(ready);
      continue;
    }
    // Only cycles remain: set one value aside.
    Move &move = moves.front();
    Value aside = allocateLike(builder, loc, move.src);
    emitCopy(builder, loc, {aside, move.src});
    --readers[traceView(move.src).root];
    move.src = aside;
  }
}

/// Whether nothing reads the value of `source` once `tile` may be written.
bool diesInto(const CarriedTile &tile, OpOperand &source,
              const Timeline &timeline) {
  Value value = source.get();
  if (isa<scf::ConditionOp>(source.getOwner()))
    return isa<BlockArgument>(value) &&
           value.getParentBlock() == source.getOwner()->getBlock();
  if (value.getParentBlock() != tile.op->getBlock())
    return false;
  Interval span = timeline.span(tile.op);
  if (isa<scf::IfOp>(tile.op))
    return timeline.lifetime(value).last <= span.last;
  return source.getOwner() == tile.op &&
         llvm::all_of(usesOf(value), [&](OpOperand *use) {
           return use == &source ||
                  timeline.position(use->getOwner()) < span.first;
         });
}

/// Maps each receiver to its buffer: that of a source which dies, or a new one.
DenseMap<Value, Value> chooseBuffers(Operation *function,
                                     ArrayRef<CarriedTile> tiles) {
  Timeline timeline(function);
  DenseMap<Value, Value> buffers;
  DenseSet<Value> inherited;
  for (const CarriedTile &tile : tiles) {
    Value buffer;
    for (OpOperand *source : tile.sources) {
      Value value = source->get();
      Value owned = value.getDefiningOp<LocalTensorAutoOp>()
                        ? value
                        : buffers.lookup(value);
      if (!buffer && owned && diesInto(tile, *source, timeline) &&
          inherited.insert(value).second)
        buffer = owned;
    }
    if (!buffer) {
      OpBuilder builder(tile.op);
      buffer = allocateLike(builder, tile.op->getLoc(), tile.values.front());
    }
    for (Value receiver : tile.values)
      buffers[receiver] = buffer;
  }
  return buffers;
}

} // namespace

void ascendc::carryByCopies(Operation *function) {
  SmallVector<CarriedTile> tiles = findCarriedTiles(function);
  if (tiles.empty())
    return;
  DenseMap<Value, Value> buffers = chooseBuffers(function, tiles);
  for (const CarriedTile &tile : tiles)
    for (Value receiver : tile.values)
      receiver.replaceAllUsesWith(buffers[receiver]);

  llvm::MapVector<Operation *, SmallVector<Move>> edges;
  SetVector<Operation *> carriers;
  for (const CarriedTile &tile : tiles) {
    carriers.insert(tile.op);
    for (OpOperand *source : tile.sources)
      edges[source->getOwner()].push_back(
          {buffers[tile.values.front()], source->get()});
  }
  for (auto &[op, moves] : edges)
    emitParallelCopy(op, std::move(moves));
  for (Operation *op : carriers)
    stopCarrying(
        op, [](Value value) { return isa<LocalTensorType>(value.getType()); });
}
