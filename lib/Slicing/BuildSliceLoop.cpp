// Rewrites a planned group of ops as a loop over slices.

#include "Slicing/SliceLoop.h"

#include "Slicing/Tiles.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;

namespace tilewright::slicing {
namespace {

/// A member's result that is used after the loop.
struct Escape {
  enum Kind : uint8_t {
    Assembled,
    Reduced,
    Accumulated,
    /// Off the axis, and so equal in every slice.
    Invariant,
  };
  Value original;
  Kind kind;
  /// The running value so far.
  Value current;
  /// A carried tile that is updated where it lies, or null.
  Value overwrites;

  bool isCarried() const { return kind != Accumulated; }
};

bool isOnTiles(Operation *op) {
  auto isTile = [](Type type) { return asctile::isTile(type); };
  return llvm::any_of(op->getOperandTypes(), isTile) ||
         llvm::any_of(op->getResultTypes(), isTile);
}

class LoopBuilder {
public:
  explicit LoopBuilder(const SlicePlan &plan)
      : plan(plan), axis(plan.axis), b(plan.members.back()),
        indexType(isOnTiles(plan.request.seed) ? Type(b.getI32Type())
                                               : b.getIndexType()) {
    b.setLoc(plan.request.seed->getLoc());
  }

  scf::ForOp run(int64_t size) {
    findEscapes();
    int64_t rest = axis.extent % size;
    bool clips = rest && axis.canClip;
    // A loop of one trip would be folded away, and its mark with it.
    bool branches = rest && !clips && axis.extent < 2 * size;
    bool peels = rest && !clips && !branches;
    Value end = constant(peels ? axis.extent - rest : axis.extent);
    Value step = constant(size);
    auto loop = scf::ForOp::create(
        b, constant(0), end, step, carriedValues(),
        [](OpBuilder &inner, Location loc, Value, ValueRange carried) {
          scf::YieldOp::create(inner, loc, carried);
        });
    loop->setAttr(kSubTileAttrName, b.getUnitAttr());

    Operation *yield = loop.getBody()->getTerminator();
    b.setInsertionPoint(yield);
    setCarriedValues(loop.getRegionIterArgs());
    Slice slice{loop.getInductionVar(), size, {}};
    if (clips)
      slice.valid = b.min(b.sub(end, slice.offset), step);
    if (branches)
      emitFirstOrSecond(loop.getInductionVar(), size);
    else
      emitSlice(slice);
    yield->setOperands(carriedValues());

    b.setInsertionPointAfter(loop);
    setCarriedValues(loop.getResults());
    if (peels)
      emitSlice({end, rest, {}});
    replaceMembers();
    return loop;
  }

private:
  Value constant(int64_t value) { return b.scalar(indexType, value); }

  TileBuilder builderAt(Location loc) const {
    TileBuilder builder = b;
    builder.setLoc(loc);
    return builder;
  }

  SmallVector<Value> carriedValues() const {
    SmallVector<Value> values;
    for (const Escape &escape : escapes)
      if (escape.isCarried())
        values.push_back(escape.current);
    return values;
  }

  void setCarriedValues(ValueRange values) {
    auto next = values.begin();
    for (Escape &escape : escapes)
      if (escape.isCarried())
        escape.current = *next++;
  }

  /// The iteration argument that `value` replaces in the loop around the scope.
  Value findCarriedTile(Value value) const {
    auto outer = dyn_cast<scf::ForOp>(plan.request.scope->getParentOp());
    if (!outer || axis.hasFlip())
      return {};
    for (auto [yielded, carried] :
         llvm::zip(outer.getYieldedValues(), outer.getRegionIterArgs()))
      if (yielded == value)
        return carried;
    return {};
  }

  void findEscapes() {
    for (Operation *member : plan.members)
      for (Value result : member->getResults()) {
        TileBuilder at = builderAt(member->getLoc());
        if (axis.values.contains(result)) {
          if (llvm::none_of(axis.outputs, [&](OperandDim use) {
                return use.operand->get() == result;
              }))
            continue;
          Value carried = findCarriedTile(result);
          escapes.push_back(
              {result, Escape::Assembled,
               carried ? carried : createBlank(at, result.getType()), carried});
        } else if (member->getNumRegions() == 0) {
          bool inPlace = axis.ops.lookup(member).kind == AxisKind::Accumulated;
          escapes.push_back({result,
                             inPlace ? Escape::Accumulated : Escape::Reduced,
                             startReduction(member, at),
                             {}});
        } else if (!result.use_empty()) {
          escapes.push_back({result,
                             Escape::Invariant,
                             createBlank(at, result.getType()),
                             {}});
        }
      }
  }

  /// A copy into L0A or L0B that lacks the axis is made again beside its user,
  /// so that those of several products are not all live at once.
  void sinkCubeOperands(Operation *user, const Axis &sliced) const {
    for (OpOperand &operand : user->getOpOperands()) {
      Operation *producer = operand.get().getDefiningOp();
      std::optional<Memory> memory = findMemory(operand.get());
      if (producer && producer->getBlock() == plan.request.scope &&
          (memory == Memory::L0A || memory == Memory::L0B) &&
          isCheapToRepeat(producer) && !sliced.ops.contains(producer))
        operand.set(OpBuilder(user).clone(*producer)->getResult(0));
    }
  }

  void emitSlice(const Slice &slice) {
    IRMapping mapping;
    DenseSet<Operation *> inside;
    for (Operation *member : plan.members)
      b.clone(*member, mapping)->walk([&](Operation *op) {
        inside.insert(op);
      });
    Operation *seed = mapping.lookup(plan.request.seed);
    Axis copy = traceAxis(seed, getAxes(seed)[plan.request.axis],
                          [&](Operation *op) { return inside.contains(op); });

    // A slice of a carried tile is read before it is replaced, so both can
    // use one buffer.
    for (OperandDim use : copy.inputs)
      for (const Escape &escape : escapes)
        if (use.operand->get() == escape.overwrites &&
            use.dim == axis.values.lookup(escape.original)) {
          use.operand->set(escape.current);
          break;
        }
    for (Operation *member : plan.members)
      sinkCubeOperands(mapping.lookup(member), copy);
    narrow(copy, slice);

    for (Escape &escape : escapes) {
      Value part = mapping.lookup(escape.original);
      if (escape.kind == Escape::Assembled) {
        unsigned dim = axis.values.lookup(escape.original);
        int64_t size =
            cast<ShapedType>(escape.original.getType()).getDimSize(dim);
        TileBuilder at = builderAt(part.getLoc());
        escape.current = putWindow(at, part, escape.current, dim,
                                   scaleSlice(b, axis, slice, size));
      } else if (escape.kind == Escape::Invariant) {
        escape.current = part;
      } else {
        escape.current =
            continueReduction(part.getDefiningOp(), escape.current);
      }
    }
  }

  void emitFirstOrSecond(Value offset, int64_t size) {
    SmallVector<Value> before = carriedValues();
    Value isFirst =
        b.make<arith::CmpIOp>(arith::CmpIPredicate::eq, offset, constant(0));
    auto branch =
        scf::IfOp::create(b, TypeRange(before), isFirst,
                          /*addThenBlock=*/true, /*addElseBlock=*/true);
    for (bool first : {true, false}) {
      b.setInsertionPointToStart(first ? branch.thenBlock()
                                       : branch.elseBlock());
      setCarriedValues(before);
      emitSlice(
          {constant(first ? 0 : size), first ? size : axis.extent - size});
      scf::YieldOp::create(b, carriedValues());
    }
    b.setInsertionPointAfter(branch);
    setCarriedValues(branch.getResults());
  }

  void replaceMembers() {
    for (Escape &escape : escapes) {
      Operation *op = escape.original.getDefiningOp();
      TileBuilder at = builderAt(op->getLoc());
      if (escape.kind == Escape::Reduced)
        escape.current = finishReduction(op, at, escape.current);
      escape.original.replaceAllUsesWith(escape.current);
    }
    for (Operation *follower : plan.followers)
      follower->moveBefore(plan.members.back());
    for (Operation *member : llvm::reverse(plan.members))
      member->erase();
  }

  const SlicePlan &plan;
  const Axis &axis;
  TileBuilder b;
  Type indexType;
  SmallVector<Escape> escapes;
};

} // namespace

scf::ForOp buildSliceLoop(const SlicePlan &plan, int64_t size) {
  scf::ForOp loop = LoopBuilder(plan).run(size);
  // The whole forms of what was repeated would still take memory.
  loop->getParentOfType<FunctionOpInterface>()
      ->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
        if (isCheapToRepeat(op) && op->use_empty())
          op->erase();
      });
  return loop;
}

} // namespace tilewright::slicing
