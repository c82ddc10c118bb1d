// Gives each carried UB tile a buffer, which the yields copy to.

#include "Ascend/CallBuilder.h"
#include "Ascend/Schedule/CarriedTiles.h"
#include "Transforms/Needs.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

namespace {

struct Move {
  Value dst;
  Value src;
};

/// Copies as if every source were read before any destination is written.
void emitParallelCopy(Operation *before, SmallVector<Move> moves) {
  OpBuilder builder(before);
  CallBuilder calls(builder, before);
  auto copy = [&](Value dst, Value src) {
    calls.copyBlocks(dst, src, bufferType(dst).getSize());
  };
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
      copy(ready->dst, ready->src);
      --readers[traceView(ready->src).root];
      moves.erase(ready);
      continue;
    }
    // Only cycles remain: set one value aside.
    Move &move = moves.front();
    Value aside = calls.create<LocalTensorAutoOp>(bufferType(move.src));
    copy(aside, move.src);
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
      buffer = LocalTensorAutoOp::create(builder, tile.op->getLoc(),
                                         bufferType(tile.values.front()));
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
    stopCarrying(op, isBuffer);
}
