// Rewrites a planned group of ops as a loop over slices.

#include "Slicing/SliceLoop.h"

#include "Dialect/AscTile/AscTile.h"
#include "Slicing/Models.h"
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
      : plan(plan), axis(plan.axis), builder(plan.members.back()),
        loc(plan.request.seed->getLoc()),
        indexType(isOnTiles(plan.request.seed) ? Type(builder.getI32Type())
                                               : builder.getIndexType()) {}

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
        builder, loc, constant(0), end, step, carriedValues(),
        [](OpBuilder &inner, Location loc, Value, ValueRange carried) {
          scf::YieldOp::create(inner, loc, carried);
        });
    loop->setAttr(kSubTileAttrName, builder.getUnitAttr());

    Operation *yield = loop.getBody()->getTerminator();
    builder.setInsertionPoint(yield);
    setCarriedValues(loop.getRegionIterArgs());
    Slice slice{loop.getInductionVar(), size, {}};
    if (clips)
      slice.valid = arith::MinSIOp::create(
          builder, loc, arith::SubIOp::create(builder, loc, end, slice.offset),
          step);
    if (branches)
      emitFirstOrSecond(loop.getInductionVar(), size);
    else
      emitSlice(slice);
    yield->setOperands(carriedValues());

    builder.setInsertionPointAfter(loop);
    setCarriedValues(loop.getResults());
    if (peels)
      emitSlice({end, rest, {}});
    replaceMembers();
    return loop;
  }

private:
  Value constant(int64_t value) {
    return integerLike(builder, loc, indexType, value);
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
    if (!outer)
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
        Location at = member->getLoc();
        if (axis.values.contains(result)) {
          if (llvm::none_of(axis.outputs, [&](OperandDim use) {
                return use.operand->get() == result;
              }))
            continue;
          Value carried = findCarriedTile(result);
          escapes.push_back(
              {result, Escape::Assembled,
               carried ? carried : createBlank(builder, at, result.getType()),
               carried});
        } else if (member->getNumRegions() == 0) {
          bool inPlace = axis.ops.lookup(member).kind == AxisKind::Accumulated;
          escapes.push_back(
              {result,
               inPlace ? Escape::Accumulated : Escape::Reduced,
               cast<SlicingInterface>(member).startReduction(builder),
               {}});
        } else if (!result.use_empty()) {
          Type type = result.getType();
          escapes.push_back({result,
                             Escape::Invariant,
                             isa<ShapedType>(type)
                                 ? createBlank(builder, at, type)
                                 : arith::ConstantOp::create(
                                       builder, at, builder.getZeroAttr(type)),
                             {}});
        }
      }
  }

  /// A copy into L0A or L0B that lacks the axis is made again beside its user,
  /// so that those of several products are not all live at once.
  void sinkCubeOperands(Operation *user, const Axis &sliced) const {
    for (OpOperand &operand : user->getOpOperands()) {
      auto producer = operand.get().getDefiningOp<SlicingInterface>();
      std::optional<Memory> memory = findMemory(operand.get());
      if (producer && producer->getBlock() == plan.request.scope &&
          (memory == Memory::L0A || memory == Memory::L0B) &&
          producer.isCheapToRepeat() && !sliced.ops.contains(producer))
        operand.set(OpBuilder(user).clone(*producer)->getResult(0));
    }
  }

  void emitSlice(const Slice &slice) {
    IRMapping mapping;
    DenseSet<Operation *> inside;
    for (Operation *member : plan.members)
      builder.clone(*member, mapping)->walk([&](Operation *op) {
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
        escape.current = putWindow(builder, part.getLoc(), part, escape.current,
                                   dim, scaleSlice(builder, axis, slice, size));
      } else if (escape.kind == Escape::Invariant) {
        escape.current = part;
      } else {
        auto reduction = part.getDefiningOp<SlicingInterface>();
        OpBuilder before(reduction);
        escape.current = reduction.continueReduction(before, escape.current);
      }
    }
  }

  void emitFirstOrSecond(Value offset, int64_t size) {
    SmallVector<Value> before = carriedValues();
    Value isFirst = arith::CmpIOp::create(
        builder, loc, arith::CmpIPredicate::eq, offset, constant(0));
    auto branch =
        scf::IfOp::create(builder, loc, TypeRange(before), isFirst,
                          /*addThenBlock=*/true, /*addElseBlock=*/true);
    for (bool first : {true, false}) {
      builder.setInsertionPointToStart(first ? branch.thenBlock()
                                             : branch.elseBlock());
      setCarriedValues(before);
      emitSlice(
          {constant(first ? 0 : size), first ? size : axis.extent - size});
      scf::YieldOp::create(builder, loc, carriedValues());
    }
    builder.setInsertionPointAfter(branch);
    setCarriedValues(branch.getResults());
  }

  void replaceMembers() {
    for (Escape &escape : escapes) {
      if (escape.kind == Escape::Reduced)
        escape.current =
            escape.original.getDefiningOp<SlicingInterface>().finishReduction(
                builder, escape.current);
      escape.original.replaceAllUsesWith(escape.current);
    }
    for (Operation *follower : plan.followers)
      follower->moveBefore(plan.members.back());
    for (Operation *member : llvm::reverse(plan.members))
      member->erase();
  }

  const SlicePlan &plan;
  const Axis &axis;
  OpBuilder builder;
  Location loc;
  Type indexType;
  SmallVector<Escape> escapes;
};

} // namespace

scf::ForOp buildSliceLoop(const SlicePlan &plan, int64_t size) {
  scf::ForOp loop = LoopBuilder(plan).run(size);
  // The whole forms of what was repeated would still take memory.
  loop->getParentOfType<FunctionOpInterface>()
      ->walk<WalkOrder::PostOrder, ReverseIterator>([](SlicingInterface op) {
        if (op.isCheapToRepeat() && op->use_empty())
          op->erase();
      });
  return loop;
}

} // namespace tilewright::slicing
