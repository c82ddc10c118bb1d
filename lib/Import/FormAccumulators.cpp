// Keeps sums of matrix products in one accumulator.
//
// A partial sum can be updated in place if it has one use, in its own block:
// then nothing else sees it change, and the update runs at most once.

#include "Import/Passes.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;

namespace tilewright::asctile {

#define GEN_PASS_DEF_FORMACCUMULATORS
#include "Import/Passes.h.inc"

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
  auto splat = dyn_cast_if_present<Attribute>(matchSplat(tile));
  return splat && (matchPattern(splat, m_AnyZeroFloat()) ||
                   matchPattern(splat, m_Zero()));
}

/// If `use` is the left or right side of `sum + a @ b`, the product.
MatmulOp productAddedTo(OpOperand &use) {
  Operation *add = use.getOwner();
  if (!isa<arith::AddFOp, arith::AddIOp>(add) || isMasked(add))
    return {};
  auto product =
      add->getOperand(1 - use.getOperandNumber()).getDefiningOp<MatmulOp>();
  if (!product || product.getBias() || !isUsedOnlyBy(product, add) ||
      llvm::any_of(product->getOperands(), [](Value operand) {
        return operand.getDefiningOp<AccumulatorOp>() != nullptr;
      }))
    return {};
  return product;
}

Value extendSum(Value sum, SmallVectorImpl<OpOperand *> &steps);

/// Whether a loop only adds products to what it carries through `use`.
bool onlyAddsProducts(scf::ForOp loop, OpOperand &use,
                      SmallVectorImpl<OpOperand *> &steps) {
  size_t before = steps.size();
  Value last = extendSum(loop.getTiedLoopRegionIterArg(&use), steps);
  if (steps.size() > before && last.hasOneUse() &&
      &*last.use_begin() ==
          loop.getTiedLoopYieldedValue(loop.getTiedLoopRegionIterArg(&use)))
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

using Additions = SmallVector<std::pair<Operation *, MatmulOp>>;

void accumulateInto(Value acc, const Additions &additions,
                    DenseSet<Operation *> &erased) {
  for (auto [add, product] : additions) {
    OpBuilder builder(add);
    MatmulAccOp::create(builder, product.getLoc(), acc, product.getLhs(),
                        product.getRhs(), product.getHf32());
    erased.insert(add);
    replace(add, acc);
    product.erase();
  }
}

Value toAccumulator(MatmulOp op) {
  TileBuilder b(op);
  Value acc = b.make<AccumulatorOp>(op.getType(), op.getBias());
  MatmulAccOp::create(b, acc, op.getLhs(), op.getRhs(), op.getHf32());
  replace(op, acc);
  return acc;
}

/// Drops each carried tile that every iteration hands on unchanged.
void stopCarrying(scf::ForOp loop) {
  SmallVector<Value> kept;
  BitVector dropped(loop.getNumResults());
  for (auto [i, init, argument, yielded, result] :
       llvm::enumerate(loop.getInitArgs(), loop.getRegionIterArgs(),
                       loop.getYieldedValues(), loop.getResults())) {
    if (!isTile(init) || (yielded != argument && yielded != init)) {
      kept.push_back(init);
      continue;
    }
    dropped.set(i);
    Value(argument).replaceAllUsesWith(init);
    Value(result).replaceAllUsesWith(init);
  }
  if (dropped.none())
    return;
  Block *body = loop.getBody();
  body->getTerminator()->eraseOperands(dropped);
  for (unsigned i = dropped.size(); i-- > 0;)
    if (dropped[i])
      body->eraseArgument(i + 1);
  OpBuilder builder(loop);
  auto slim = scf::ForOp::create(builder, loop.getLoc(), loop.getLowerBound(),
                                 loop.getUpperBound(), loop.getStep(), kept);
  slim->setAttrs(loop->getAttrDictionary());
  slim.getRegion().takeBody(loop.getRegion());
  auto next = slim->result_begin();
  for (OpResult result : loop.getResults())
    if (!dropped[result.getResultNumber()])
      result.replaceAllUsesWith(*next++);
  loop.erase();
}

/// The same for a branch whose arms both give one tile.
void forwardThrough(scf::IfOp branch) {
  for (OpResult result : branch.getResults()) {
    Value value = branch.thenYield().getOperand(result.getResultNumber());
    if (isTile(value) &&
        value == branch.elseYield().getOperand(result.getResultNumber()))
      result.replaceAllUsesWith(value);
  }
}

void forwardCarriedTiles(Operation *root) {
  for (Operation *op : collect(root))
    if (auto loop = dyn_cast<scf::ForOp>(op))
      stopCarrying(loop);
    else if (auto branch = dyn_cast<scf::IfOp>(op))
      forwardThrough(branch);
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
  Additions additions;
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
  accumulateInto(acc, additions, erased);
}

struct FormAccumulatorsPass : impl::FormAccumulatorsBase<FormAccumulatorsPass> {
  void runOnOperation() override {
    Operation *root = getOperation();
    forwardCarriedTiles(root);
    for (MatmulOp op : collect<MatmulOp>(root))
      if (isWellShaped(op) && isAccumulatedInto(op))
        toAccumulator(op);

    // Forming a sum erases its additions, which are then skipped.
    SmallVector<Operation *> users;
    root->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isa<arith::AddFOp, arith::AddIOp, scf::ForOp>(op))
        users.push_back(op);
    });
    DenseSet<Operation *> erased;
    for (Operation *op : users)
      for (unsigned i = 0; !erased.contains(op) && i < op->getNumOperands();
           ++i)
        formSum(op->getOpOperand(i), erased);
    forwardCarriedTiles(root);
  }
};

} // namespace
} // namespace tilewright::asctile
