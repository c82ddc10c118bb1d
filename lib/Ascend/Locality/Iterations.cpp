// When the iterations of a loop may be dealt out anew, or done together.

#include "Ascend/Locality/Iterations.h"

#include "Analysis/GlobalOverlap.h"
#include "Analysis/IndexModel.h"
#include "Ascend/Locality/Checks.h"
#include "Dialect/AscendC/AscendC.h"
#include "Support/Ops.h"

using namespace mlir;

namespace tilewright::asctile {
namespace {

/// Pairs of them are compared.
constexpr size_t kMostAccesses = 16;

/// `c` if `value` is `c` times the result of a `Query`.
template <typename Query>
std::optional<int64_t> multipleOf(Value value) {
  if (value.getDefiningOp<Query>())
    return 1;
  if (auto widened = value.getDefiningOp<arith::ExtSIOp>())
    return multipleOf<Query>(widened.getIn());
  auto product = value.getDefiningOp<arith::MulIOp>();
  if (!product)
    return std::nullopt;
  std::optional<int64_t> base = multipleOf<Query>(product.getLhs()),
                         factor = getConstantIntValue(product.getRhs());
  if (!base || factor <= 0 || factor > INT32_MAX || base > INT32_MAX)
    return std::nullopt;
  return *base * *factor;
}

bool isWindow(Operation *op) {
  return isa<LoadOp, StoreOp, StoreFixpipeOp, AtomicRMWOp>(op);
}

/// Whether `op` does nothing that another iteration or block could notice.
bool isLocal(Operation *op) {
  return isa<AssertOp, AccumulatorOp, ReadOp, MatmulAccOp, CopyFixpipeOp,
             scf::ForOp, scf::IfOp>(op) ||
         (op->getNumRegions() == 0 && isMemoryEffectFree(op));
}

GlobalAccessOpInterface firstStoreOf(scf::ForOp loop) {
  for (auto access : collect<GlobalAccessOpInterface>(loop))
    if (access.writesGlobal())
      return access;
  return nullptr;
}

/// Whether `op` treats each place along the axis as it would treat the first.
bool repeatsAlong(Operation *op, const slicing::OpAxis &axis) {
  if (isWindow(op))
    return cast<GlobalAccessOpInterface>(op).getRealShape().empty();
  if (isa<CopyOp, CopyFixpipeOp>(op))
    return !axis.operands.empty();
  return op->hasTrait<OpTrait::Elementwise>() ||
         isa<AccumulatorOp, MatmulOp, MatmulAccOp, BroadcastOp, TransposeOp,
             ReduceOp, SoftmaxOp, RmsNormOp, LayerNormOp, scf::ForOp>(op);
}

/// Whether the axis stays within the loop, and holds all its stores.
bool canWiden(scf::ForOp loop, const slicing::Axis &axis) {
  auto isOff = [&](Operation *op) {
    auto access = dyn_cast<GlobalAccessOpInterface>(op);
    return access && access.writesGlobal() && !axis.ops.contains(op);
  };
  auto isSplat = [](slicing::OperandDim use) {
    return bool(matchSplat(use.operand->get()));
  };
  return axis.obstacles.empty() && axis.isParallel() && axis.inputs.empty() &&
         axis.outputs.empty() && llvm::all_of(axis.repeated, isSplat) &&
         !anyWithin(loop, isOff) &&
         llvm::all_of(axis.ops, [&](const auto &entry) {
           return entry.second.size() == axis.extent &&
                  repeatsAlong(entry.first, entry.second);
         });
}

} // namespace

std::optional<int64_t> strideAmongBlocks(scf::ForOp loop) {
  auto stride = multipleOf<ascendc::GetBlockIdxOp>(loop.getLowerBound());
  return !loop.getUnsignedCmp() &&
                 stride == multipleOf<ascendc::GetBlockNumOp>(loop.getStep())
             ? stride
             : std::nullopt;
}

DenseSet<Value> dependentsOf(Value value) {
  SetVector<Value> found;
  found.insert(value);
  for (size_t next = 0; next < found.size(); ++next)
    for (OpOperand &use : found[next].getUses()) {
      Operation *user = userOf(use);
      found.insert_range(user->getResults());
      for (Region &region : user->getRegions())
        found.insert_range(region.getArguments());
    }
  return {found.begin(), found.end()};
}

bool areIndependent(scf::ForOp loop) {
  SmallVector<GlobalAccessOpInterface> accesses =
      collect<GlobalAccessOpInterface>(loop);
  auto isUnknown = [&](Operation *op) {
    auto sum = dyn_cast<MatmulAccOp>(op);
    return (sum && loop.isDefinedOutsideOfLoop(sum.getAcc())) ||
           !(isWindow(op) || isLocal(op));
  };
  if (loop.getNumResults() > 0 || accesses.size() > kMostAccesses ||
      anyWithin(loop, isUnknown))
    return false;
  for (GlobalAccessOpInterface first : accesses)
    for (GlobalAccessOpInterface second : accesses) {
      auto a = dyn_cast<AtomicRMWOp>(*first),
           b = dyn_cast<AtomicRMWOp>(*second);
      if ((first.writesGlobal() || second.writesGlobal()) &&
          !(a && b && a.getKind() == b.getKind()) &&
          mayOverlapAcross(windowOf(first), windowOf(second), loop))
        return false;
    }
  return true;
}

bool canChangeBlocks(scf::ForOp loop) {
  Operation *kernel = loop->getParentOp();
  if (!isa<FunctionOpInterface>(kernel))
    return false;
  // Only the loop's start may depend on the block.
  SetVector<Value> byBlock;
  kernel->walk([&](ascendc::GetBlockIdxOp block) { byBlock.insert(block); });
  for (size_t next = 0; next < byBlock.size(); ++next)
    for (OpOperand &use : byBlock[next].getUses())
      if (isa<arith::ExtSIOp, arith::MulIOp>(use.getOwner()))
        byBlock.insert(use.getOwner()->getResult(0));
      else if (&use != &loop.getLowerBoundMutable())
        return false;
  auto meetsLoop = [&](Operation *op) {
    if (op == kernel || loop->isAncestor(op) || isLocal(op))
      return false;
    return !isa<LoadOp, GetValueOp>(op) || anyWithin(loop, [&](Operation *in) {
      auto access = dyn_cast<GlobalAccessOpInterface>(in);
      return access && access.writesGlobal() &&
             mayShareArray(windowOf(in).pointer, windowOf(op).pointer);
    });
  };
  return !anyWithin(kernel, meetsLoop);
}

slicing::Axis traceAxis(scf::ForOp loop, Direction direction) {
  Operation *store = firstStoreOf(loop);
  return slicing::traceAxis(
      store, slicing::getAxes(store)[direction.axis],
      [&](Operation *op) { return loop->isProperAncestor(op); });
}

bool findAxes(scf::ForOp loop, MutableArrayRef<Direction> directions,
              Value positive) {
  Operation *store = firstStoreOf(loop);
  if (!store)
    return false;
  IndexModel model(loop, /*distance=*/std::nullopt);
  if (positive)
    model.assumePositive(model.evaluate(positive, Iteration::Earlier));
  auto change = [&](Value value) {
    return model.simplify(model.evaluate(value, Iteration::Later) -
                          model.evaluate(value, Iteration::Earlier));
  };
  DenseSet<OpOperand *> moving;
  for (Direction &direction : directions) {
    auto follows = [&](const slicing::OpAxis &along, int64_t extent) {
      return change(along.global.start) * direction.unit ==
             change(direction.coordinate) * extent;
    };
    slicing::Axes axes = slicing::getAxes(store);
    auto *found = llvm::find_if(axes, [&](const slicing::OpAxis &axis) {
      return follows(axis, axis.size());
    });
    if (found == axes.end())
      return false;
    direction.axis = found - axes.begin();
    slicing::Axis axis = traceAxis(loop, direction);
    if (!canWiden(loop, axis))
      return false;
    for (const auto &[op, along] : axis.ops) {
      if (!along.global.view)
        continue;
      if (!follows(along, axis.extent))
        return false;
      OperandRange offsets = cast<GlobalAccessOpInterface>(op).getOffsets();
      moving.insert(
          &op->getOpOperand(offsets.getBeginOperandIndex() + along.global.dim));
    }
  }
  // The counter may reach nothing but those offsets.
  SetVector<Value> counted;
  counted.insert(loop.getInductionVar());
  for (size_t next = 0; next < counted.size(); ++next)
    for (OpOperand &use : counted[next].getUses()) {
      Operation *user = use.getOwner();
      if (isa<arith::ArithDialect>(user->getDialect()) &&
          user->getResult(0).getType().isInteger())
        counted.insert_range(user->getResults());
      else if (!moving.contains(&use) && !isCounterCheck(user, loop))
        return false;
    }
  return true;
}

void widen(scf::ForOp loop, Direction direction, int64_t factor) {
  if (factor == 1)
    return;
  slicing::Axis axis = traceAxis(loop, direction);
  TileBuilder b(loop);
  slicing::narrow(axis, {b.scalar(b.getI32Type(), 0), axis.extent * factor});
}

} // namespace tilewright::asctile
