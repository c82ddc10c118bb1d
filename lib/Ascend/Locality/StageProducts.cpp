// Gives a sum of products the steps along K that suit the chip: long ones into
// L1, since short rows load slowly, and short ones on to L0A and L0B.

#include "Analysis/GlobalOverlap.h"
#include "Analysis/IndexModel.h"
#include "Ascend/Locality/Checks.h"
#include "Ascend/Schedule/MemoryProbe.h"
#include "Ascend/Traffic.h"
#include "Support/Ops.h"
#include "Support/Remarks.h"
#include "Target/Fractal.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#define GEN_PASS_DEF_STAGEPRODUCTS
#include "Ascend/Locality/Passes.h"

using namespace mlir;

namespace tilewright::asctile {
namespace {

/// A shorter row takes as long to load. Less than a panel of this size does not
/// hide the latency of memory.
constexpr int64_t kRowBytes = 512, kLeastPanelBytes = 64 << 10;

/// A load of factors, and its dimension that runs along K.
struct Panel {
  LoadOp load;
  unsigned dim = 0;
  /// The tile that holds its first elements throughout the loop around.
  Value resident = {};
};

RankedTensorType withDepth(Value tile, unsigned dim, int64_t depth) {
  SmallVector<int64_t> shape(shapeOf(tile));
  shape[dim] = depth;
  return withShape(tile.getType(), shape);
}

int64_t storedBytesOf(RankedTensorType tile) {
  return cubeStorageElements(tile, memoryOf(tile)) * widthOf(tile) / 8;
}

/// What a tile takes for each element along its dimension `dim`.
int64_t bytesAlong(Value tile, unsigned dim) {
  return storedBytesOf(withDepth(tile, dim, kBlockBytes)) / kBlockBytes;
}

/// Of a factor of a product.
unsigned depthDimOf(Value factor) { return isTileIn(factor, Memory::L0A); }

class Stager {
public:
  explicit Stager(scf::ForOp loop) : loop(loop), b(loop), ahead(b, loop) {}

  void run();

private:
  bool readBody();
  bool addFactor(Value factor);
  bool movesAlongK(const Panel &panel) const;
  std::optional<Index> findTotal(Lookahead &values);
  /// What the loop's tiles in `memory` take for each element along K.
  int64_t bytesPerElement(Memory memory) const;
  /// What is left of it by the other tiles that may be live while `scope` runs.
  int64_t roomIn(Memory memory, Operation *scope) const;
  bool chooseSteps();
  Value loadPanel(const Panel &panel, Lookahead &values, Index done,
                  Index count, int64_t length);
  int64_t keepResident();
  void emitLoop(Index begin, Index end, bool usesResident);
  Value value(Index index) {
    return index.materialize(b, b.getLoc(), b.getI64Type());
  }

  scf::ForOp loop;
  TileBuilder b;
  Lookahead ahead;
  BoundsAnalysis bounds;
  llvm::MapVector<Operation *, Panel> panels;
  /// Along K: a step as written, all the steps, and the new ones into L1 and
  /// L0.
  int64_t depth = 0;
  Index total;
  int64_t stage = 0, step = 0;
};

bool Stager::addFactor(Value factor) {
  auto copy = factor.getDefiningOp<CopyOp>();
  auto load = copy ? copy.getSource().getDefiningOp<LoadOp>() : nullptr;
  bool swaps = copy && isTransposingCopy(copy);
  const SmallVector<int64_t> order{swaps, !swaps};
  if (!load || load->getParentOp() != loop || !isTileIn(load, Memory::L1) ||
      shapeOf(load).size() != 2 || !load.getRealShape().empty() ||
      !llvm::all_of(copy.getOffsets(), isZeroInteger) ||
      !llvm::equal(shapeOf(load), applyPermutation(shapeOf(copy), order)))
    return false;
  unsigned dim = order[depthDimOf(factor)];
  depth = depth ? depth : shapeOf(load)[dim];
  return panels.try_emplace(load, Panel{load, dim}).first->second.dim == dim &&
         shapeOf(load)[dim] == depth;
}

bool Stager::movesAlongK(const Panel &panel) const {
  LoadOp load = panel.load;
  IndexModel model(loop, /*distance=*/1);
  size_t along = load.getOffsets().size() - 2 + panel.dim;
  return llvm::all_of(llvm::enumerate(load.getOffsets()), [&](auto offset) {
    return model.evaluate(offset.value(), Iteration::Later) -
               model.evaluate(offset.value(), Iteration::Earlier) ==
           (offset.index() == along ? depth : 0);
  });
}

bool Stager::readBody() {
  if (loop.getNumResults() > 0 || loop->hasAttr(kUnrollFactor) ||
      loop.getUnsignedCmp())
    return false;
  for (auto product : loop.getOps<MatmulAccOp>())
    if (!loop.isDefinedOutsideOfLoop(product.getAcc()) ||
        !addFactor(product.getLhs()) || !addFactor(product.getRhs()))
      return false;
  DenseSet<Value> varying{loop.getInductionVar()};
  for (Operation &op : loop.getBody()->without_terminator()) {
    if (isCounterCheck(&op, loop))
      continue;
    bool varies = llvm::any_of(op.getOperands(),
                               [&](Value x) { return varying.contains(x); });
    if (varies)
      varying.insert_range(op.getResults());
    if (isa<CopyOp>(op)
            ? !llvm::all_of(op.getUsers(), llvm::IsaPred<MatmulAccOp>)
        : isa<LoadOp>(op)   ? !panels.contains(&op)
        : isa<TensorOp>(op) ? varies
                            : !isa<MatmulAccOp>(op) &&
                                  !(isPure(&op) && op.getNumResults() == 1 &&
                                    op.getNumRegions() == 0 &&
                                    op.getResult(0).getType().isIntOrFloat()))
      return false;
  }
  return !panels.empty() &&
         llvm::all_of(llvm::make_second_range(panels),
                      [&](const Panel &panel) { return movesAlongK(panel); });
}

/// Past the ends of all their tensors, the factors are zeros and add nothing.
std::optional<Index> Stager::findTotal(Lookahead &values) {
  std::optional<Index> first = values.index(loop.getLowerBound()),
                       end = values.index(loop.getUpperBound()),
                       stride = values.index(loop.getStep());
  if (!first || !end || !stride)
    return std::nullopt;
  values.known.map(loop.getInductionVar(), values.get(loop.getLowerBound()));
  Index unit = max(*stride, 1), longest = 0;
  Index written = (max(*end - *first, 0) + unit - 1) / unit * depth;
  for (Panel &panel : llvm::make_second_range(panels)) {
    auto view = panel.load.getGlobal().getDefiningOp<TensorOp>();
    size_t along = panel.load.getOffsets().size() - 2 + panel.dim;
    std::optional<Index> start = values.index(panel.load.getOffsets()[along]);
    std::optional<Index> size =
        view ? values.index(view.getMixedSizes()[along]) : std::nullopt;
    longest = max(longest, start && size ? *size - *start : written);
  }
  return min(written, longest);
}

int64_t Stager::bytesPerElement(Memory memory) const {
  int64_t bytes = 0;
  for (const Panel &panel : llvm::make_second_range(panels)) {
    Value tile = LoadOp(panel.load);
    bytes += memory == Memory::L1 ? bytesAlong(tile, panel.dim) : 0;
    for (Operation *user : tile.getUsers())
      if (Value factor = user->getResult(0); isTileIn(factor, memory))
        bytes += bytesAlong(factor, depthDimOf(factor));
  }
  return bytes;
}

int64_t Stager::roomIn(Memory memory, Operation *scope) const {
  int64_t room = slicing::capacityOf(loop, memory);
  auto count = [&](Operation *op) {
    for (Value tile : op->getResults())
      if (isTileIn(tile, memory) && !loop->isAncestor(op))
        room -= storedBytesOf(typeOf(tile));
  };
  scope->walk(count);
  for (Operation *op = scope; !isa<FunctionOpInterface>(op);
       op = op->getParentOp()) {
    count(op->getParentOp());
    for (Operation &earlier :
         llvm::make_range(op->getBlock()->begin(), op->getIterator()))
      count(&earlier);
  }
  return room;
}

bool Stager::chooseSteps() {
  auto mostIn = [&](Memory memory) {
    int64_t most = std::max<int64_t>(roomIn(memory, loop), 0) /
                   (2 * bytesPerElement(memory));
    return int64_t(llvm::bit_floor(uint64_t(most)));
  };
  int64_t bits = 32;
  for (const Panel &panel : llvm::make_second_range(panels))
    bits = std::min<int64_t>(bits, widthOf(LoadOp(panel.load).getType()));
  stage = kRowBytes * 8 / bits;
  while (stage * bytesPerElement(Memory::L1) < kLeastPanelBytes)
    stage *= 2;
  stage = std::min(stage, mostIn(Memory::L1));
  step = std::min({stage, mostIn(Memory::L0A), mostIn(Memory::L0B)});
  if (step < kBlockBytes || total.highest() <= std::min(depth, step))
    return false;
  if (total.highest() < stage) {
    step = std::min<int64_t>(step, llvm::alignTo(total.highest(), kBlockBytes));
    stage = int64_t(llvm::alignTo(total.highest(), step));
  }
  return true;
}

/// `count` elements from `done` on, in a tile of `length`. Null if `values`
/// cannot give its place.
Value Stager::loadPanel(const Panel &panel, Lookahead &values, Index done,
                        Index count, int64_t length) {
  LoadOp load = panel.load;
  auto operands = llvm::map_to_vector(
      load->getOperands(), [&](Value operand) { return values.get(operand); });
  if (llvm::is_contained(operands, Value()))
    return {};
  SmallVector<Value> offsets(
      ArrayRef(operands).slice(1, load.getOffsets().size()));
  Value &along = offsets[offsets.size() - 2 + panel.dim];
  along = value(Index::offset(b, b.getLoc(), along, bounds) + done);
  RankedTensorType type = withDepth(load, panel.dim, length);
  SmallVector<Value> real{value(type.getDimSize(0)), value(type.getDimSize(1))};
  real[panel.dim] = value(count);
  auto staged =
      LoadOp::create(b, load.getLoc(), type, operands[0], offsets, Value(),
                     count.is(length) ? ValueRange() : ValueRange(real));
  staged->setDiscardableAttrs(load->getDiscardableAttrDictionary());
  if (!count.is(length))
    staged->setAttr(kReadInSteps, b.getDenseI64ArrayAttr({panel.dim, step}));
  return staged;
}

/// Gives how many elements along K one panel keeps in L1.
int64_t Stager::keepResident() {
  auto outer = dyn_cast<scf::ForOp>(loop->getParentOp());
  std::optional<APInt> trips =
      outer ? outer.getStaticTripCount() : std::nullopt;
  if (!outer || outer.getUnsignedCmp() || (trips && trips->ule(1)))
    return 0;
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(outer);
  Lookahead outside(b, outer);
  std::optional<Index> needed = findTotal(outside);
  auto kernel = loop->getParentOfType<FunctionOpInterface>();
  for (Panel &panel : llvm::make_second_range(panels)) {
    auto mayChange = [&](Operation *op) {
      auto access = dyn_cast<GlobalAccessOpInterface>(op);
      return access && access.writesGlobal() &&
             mayShareArray(windowOf(op).pointer, windowOf(panel.load).pointer);
    };
    if (!needed || anyWithin(kernel, mayChange))
      continue;
    int64_t own = bytesAlong(panel.load, panel.dim),
            room = roomIn(Memory::L1, outer);
    int64_t spare = room - 2 * stage * bytesPerElement(Memory::L1);
    // Later passes may add tiles of their own.
    int64_t length = std::min(spare, room / 2) / own / stage * stage;
    // With nothing left to stream, its own slots are free too.
    if (needed->highest() <= (spare / own + 2 * stage) / step * step)
      length = int64_t(llvm::alignTo(needed->highest(), step));
    if (length <= 0)
      continue;
    Condition runs = *outside.index(outer.getLowerBound()) <
                     *outside.index(outer.getUpperBound());
    Index count = Index::select(runs, min(*needed, length), 0);
    if ((panel.resident = loadPanel(panel, outside, 0, count, length))) {
      remarkDone(panel.load.getLoc(), "resident",
                 "up to " + Twine(length) + " elements along K stay in L1");
      return length;
    }
  }
  return 0;
}

void Stager::emitLoop(Index begin, Index end, bool usesResident) {
  if (end.highest() <= begin.lowest())
    return;
  OpBuilder::InsertionGuard guard(b);
  auto enter = [&](Index from, Index to, int64_t by) {
    auto inner = scf::ForOp::create(b, value(from), value(to), value(by));
    b.setInsertionPoint(inner.getBody()->getTerminator());
    return Index::offset(b, b.getLoc(), inner.getInductionVar(), bounds);
  };
  Index done = enter(begin, end, stage);
  Index count = end.isMultipleOf(stage) ? stage : min(end - done, stage);
  DenseMap<Operation *, Value> tiles;
  for (const auto &[load, panel] : panels)
    tiles[load] = usesResident && panel.resident
                      ? panel.resident
                      : loadPanel(panel, ahead, done, count, stage);
  Index at = enter(0, count, step);
  IRMapping factors;
  for (Operation &op : *loop.getBody()) {
    if (isa<MatmulAccOp>(op))
      b.clone(op, factors);
    auto copy = dyn_cast<CopyOp>(op);
    if (!copy || copy->use_empty())
      continue;
    const Panel &panel = panels[copy.getSource().getDefiningOp()];
    Value tile = tiles[panel.load];
    SmallVector<Value> offsets(2, value(0));
    offsets[panel.dim] = value(tile == panel.resident ? done + at : at);
    auto window =
        CopyOp::create(b, copy.getLoc(),
                       withDepth(copy, depthDimOf(copy), step), tile, offsets);
    window->setDiscardableAttrs(copy->getDiscardableAttrDictionary());
    factors.map(copy.getResult(), window.getResult());
  }
}

void Stager::run() {
  if (!readBody())
    return;
  total = *findTotal(ahead);
  if (!chooseSteps())
    return;
  // The new loops need these to lie in front of them.
  for (const Panel &panel : llvm::make_second_range(panels))
    for (Value operand : panel.load->getOperands())
      if (!ahead.get(operand))
        return;
  setChecksApart(loop);
  int64_t resident = keepResident();
  if (resident > 0)
    emitLoop(0, min(total, resident), /*usesResident=*/true);
  emitLoop(resident, total, /*usesResident=*/false);
  remarkDone(loop.getLoc(), "staged",
             "the factors go to L1 in steps of " + Twine(stage) +
                 ", and are multiplied in steps of " + Twine(step));
  loop.erase();
}

} // namespace

TW_PASS(asctile, StageProducts, func::FuncOp kernel) {
  for (scf::ForOp loop : collect<scf::ForOp>(kernel))
    Stager(loop).run();
  return success();
}

} // namespace tilewright::asctile
