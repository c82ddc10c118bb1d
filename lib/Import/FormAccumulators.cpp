// Keeps sums of matrix products in one accumulator, and spells out its reads.
//
// A partial sum can be updated in place if it has one use, in its own block:
// then nothing else sees it change, and the update runs at most once.

#include "Transforms/Rewrites.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

#define GEN_PASS_DEF_FORMACCUMULATORS
#include "Import/Passes.h"

using namespace mlir;

namespace tilewright::asctile {
namespace {

bool isUsedOnlyBy(Value value, Operation *user) {
  return value.hasOneUse() && *value.user_begin() == user &&
         value.getParentBlock() == user->getBlock();
}

bool canBeInL0C(Value value) {
  return isTileIn(value, Memory::L0C) || isTileIn(value, Memory::Auto);
}

bool isWellShaped(MatmulOp op) {
  return canBeInL0C(op.getResult()) && op.getType().getRank() == 2 &&
         (!op.getBias() ||
          shapeOf(op.getBias()) == op.getType().getShape().take_back());
}

bool isZeros(Value tile) {
  OpFoldResult splat = matchSplat(tile);
  return splat && isZeroIntegerOrFloat(splat);
}

/// If `use` is the left or right side of `sum + a @ b`, the product.
MatmulOp productAddedTo(OpOperand &use) {
  Operation *add = use.getOwner();
  if (!isa<arith::AddFOp, arith::AddIOp>(add))
    return {};
  auto product =
      add->getOperand(1 - use.getOperandNumber()).getDefiningOp<MatmulOp>();
  if (!product || product.getBias() || !isUsedOnlyBy(product, add))
    return {};
  return product;
}

Value extendSum(Value sum, SmallVectorImpl<OpOperand *> &steps);

/// Whether a loop only adds products to what it carries through `use`.
bool onlyAddsProducts(scf::ForOp loop, OpOperand &use,
                      SmallVectorImpl<OpOperand *> &steps) {
  size_t before = steps.size();
  BlockArgument carried = loop.getTiedLoopRegionIterArg(&use);
  Value last = extendSum(carried, steps);
  if (steps.size() > before && last.hasOneUse() &&
      &*last.use_begin() == loop.getTiedLoopYieldedValue(carried))
    return true;
  steps.truncate(before);
  return false;
}

/// The sum after `use`, or null if that is not a step that adds products.
Value takeStep(OpOperand &use, SmallVectorImpl<OpOperand *> &steps) {
  Operation *user = use.getOwner();
  auto loop = dyn_cast<scf::ForOp>(user);
  if (loop ? !onlyAddsProducts(loop, use, steps) : !productAddedTo(use))
    return {};
  steps.push_back(&use);
  return loop ? loop.getTiedLoopResult(&use) : user->getResult(0);
}

/// Follows `sum` through every step that can be taken in place.
Value extendSum(Value sum, SmallVectorImpl<OpOperand *> &steps) {
  while (sum.hasOneUse() && isUsedOnlyBy(sum, *sum.user_begin())) {
    Value next = takeStep(*sum.use_begin(), steps);
    if (!next)
      break;
    sum = next;
  }
  return sum;
}

Value toAccumulator(MatmulOp op) {
  TileBuilder b(op);
  Value acc = b.make<AccumulatorOp>(op.getType(), op.getBias());
  addProduct(b, acc, op);
  replace(op, acc);
  return acc;
}

/// The tiles that change in place. Before legality is checked, these need not
/// come from `accumulator`.
SetVector<Value> accumulatorsIn(Operation *root) {
  SetVector<Value> accumulators;
  root->walk([&](Operation *op) {
    if (isa<AccumulatorOp>(op))
      accumulators.insert(op->getResult(0));
    else if (auto update = dyn_cast<MatmulAccOp>(op))
      accumulators.insert(update.getAcc());
  });
  return accumulators;
}

/// Control flow that only hands an accumulator on gives another name for it.
/// Returns whether anything changed, after which more may.
bool stopCarrying(Operation *root) {
  DenseSet<Type> types;
  for (Value accumulator : accumulatorsIn(root))
    types.insert(accumulator.getType());
  auto carriers = llvm::filter_to_vector(collect(root), [&](Operation *op) {
    auto mayBeOne = [&](Type type) { return types.contains(type); };
    return op != root && isa<RegionBranchOpInterface, arith::SelectOp>(op) &&
           (llvm::any_of(op->getOperandTypes(), mayBeOne) ||
            llvm::any_of(op->getResultTypes(), mayBeOne));
  });
  RewritePatternSet patterns(root->getContext());
  DenseSet<OperationName> kinds;
  // The other patterns of `scf` would move a yield past a product.
  for (Operation *op : carriers) {
    if (!kinds.insert(op->getName()).second || isa<arith::SelectOp>(op))
      continue;
    if (isa<scf::ExecuteRegionOp>(op))
      op->getName().getCanonicalizationPatterns(patterns, op->getContext());
    else
      populateRegionBranchOpInterfaceCanonicalizationPatterns(
          patterns, op->getName().getStringRef());
  }
  bool changed = false;
  (void)applyOpPatternsGreedily(carriers, std::move(patterns),
                                GreedyRewriteConfig().setStrictness(
                                    GreedyRewriteStrictness::ExistingAndNewOps),
                                &changed);
  return changed;
}

/// Whether the user declares what it does to an accumulator, or passes it by
/// name to other code.
bool takesAccumulator(OpOperand &use) {
  Operation *user = use.getOwner();
  return isa<MatmulAccOp>(user)
             ? use.getOperandNumber() == 0
             : isa<ReadOp, StoreFixpipeOp, CopyFixpipeOp, AtomicRMWOp,
                   CallOpInterface, func::ReturnOp, UnrealizedConversionCastOp>(
                   user);
}

/// Forms the sum that starts at `use`, if one does: at a product, or at zeros.
void formSum(OpOperand &use, DenseSet<Operation *> &erased) {
  Value start = use.get();
  auto product = start.getDefiningOp<MatmulOp>();
  if (!canBeInL0C(start) ||
      !(product ? isWellShaped(product) && isUsedOnlyBy(start, use.getOwner())
                : isZeros(start)))
    return;
  SmallVector<OpOperand *> steps;
  Value next = takeStep(use, steps);
  if (!next)
    return;
  extendSum(next, steps);
  SmallVector<std::pair<Operation *, MatmulOp>> additions;
  for (OpOperand *step : steps)
    if (MatmulOp added = productAddedTo(*step))
      additions.emplace_back(step->getOwner(), added);
  TileBuilder b(use.getOwner());
  Value acc = product ? toAccumulator(product)
                      : b.make<AccumulatorOp>(start.getType(), Value());
  for (OpOperand *step : steps)
    step->set(acc);
  if (!product)
    eraseIfDead(start);
  for (auto [add, added] : additions) {
    b.setInsertionPoint(add);
    addProduct(b, acc, added);
    erased.insert(add);
    replace(add, acc);
    added.erase();
  }
}

} // namespace

TW_PASS(asctile, FormAccumulators, Operation *root) {
  if (failed(inlineMasks(root)))
    return failure();
  readAccumulators(root);

  // Forming a sum erases its additions, which are then skipped.
  auto users = llvm::filter_to_vector(
      collectInOrder(root),
      llvm::IsaPred<arith::AddFOp, arith::AddIOp, scf::ForOp>);
  DenseSet<Operation *> erased;
  for (Operation *op : users)
    for (unsigned i = 0; !erased.contains(op) && i < op->getNumOperands(); ++i)
      formSum(op->getOpOperand(i), erased);
  readAccumulators(root);
  return success();
}

void readAccumulators(Operation *root) {
  while (stopCarrying(root)) {
  }
  for (MatmulOp op : collect<MatmulOp>(root))
    if (isWellShaped(op) && isAccumulatedInto(op))
      toAccumulator(op);
  for (Value accumulator : accumulatorsIn(root))
    for (OpOperand &use : llvm::make_early_inc_range(accumulator.getUses()))
      if (!takesAccumulator(use))
        use.set(TileBuilder(use.getOwner()).make<ReadOp>(accumulator));
}

} // namespace tilewright::asctile
