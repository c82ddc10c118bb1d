// Decides which tiles stay formulas, and which stores move into a product.

#include "Native/Vectorize/Fusion.h"

#include "Transforms/Rewrites.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::native {

bool isUsedAfter(Value value, Operation *op) {
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    return op->isBeforeInBlock(op->getBlock()->findAncestorOpInBlock(*user));
  });
}

bool isWholeCopy(Operation *op) {
  return isa<CopyOp, CopyFixpipeOp>(op) && !isTransposingCopy(op) &&
         shapeOf(op->getOperand(0)) == shapeOf(op->getResult(0)) &&
         llvm::all_of(op->getOperands().drop_front(), [](Value offset) {
           return matchPattern(offset, m_Zero());
         });
}

/// Whether each element of the result needs only the same element of each tile.
static bool isPointwise(Operation *op) {
  return op->getNumResults() == 1 &&
         (op->hasTrait<OpTrait::Elementwise>() || isWholeCopy(op));
}

static bool mayWrite(Operation *op) {
  return !isa<AssertOp>(op) && mightHaveEffect<MemoryEffects::Write>(op);
}

Fusion::Fusion(Operation *kernel) {
  // A tile's sink is the op in whose loop its formula will be evaluated.
  DenseMap<Value, Operation *> sinks;
  kernel->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (auto access = dyn_cast<GlobalAccessOpInterface>(op))
      if (!access.writesGlobal())
        globalReads.push_back(windowOf(op));
    for (Value tile : op->getResults()) {
      Operation *sink = nullptr;
      for (Operation *user : tile.getUsers()) {
        bool passesOn = (isPointwise(user) || isa<ReshapeOp>(user)) &&
                        !reused.contains(user->getResult(0));
        Operation *next = passesOn ? sinks.lookup(user->getResult(0)) : user;
        bool isRepeated = user->getParentOfType<LoopLikeOpInterface>() !=
                          op->getParentOfType<LoopLikeOpInterface>();
        if (isRepeated || (sink && next && sink != next))
          reused.insert(tile);
        sink = next ? next : sink;
      }
      sinks[tile] = sink;
    }
  });
}

bool Fusion::mayReadBack(Operation *store) const {
  GlobalWindow written = windowOf(store);
  return llvm::any_of(globalReads, [&](const GlobalWindow &read) {
    return mayOverlap(read, written);
  });
}

Operation *findOnlyProduct(Operation *root) {
  auto loop = dyn_cast<scf::ForOp>(root);
  if (!loop)
    return isa<MatmulOp, MatmulAccOp>(root) ? root : nullptr;
  MatmulAccOp product;
  loop.walk([&](MatmulAccOp op) { product = op; });
  if (!product)
    return nullptr;
  for (Operation *op = product->getParentOp(); op != root;
       op = op->getParentOp()) {
    auto inner = dyn_cast<scf::ForOp>(op);
    std::optional<APInt> trips =
        inner ? inner.getStaticTripCount() : std::nullopt;
    if (!trips || trips->isZero())
      return nullptr;
  }
  auto isHarmless = [&](Operation *op) {
    return op == product || op == root ||
           (!llvm::is_contained(op->getOperands(), product.getAcc()) &&
            !isa<MatmulAccOp>(op) &&
            (op->getNumRegions() > 0 || !mayWrite(op)));
  };
  bool isAlone = llvm::all_of(collect(root), isHarmless);
  return isAlone && loop.isDefinedOutsideOfLoop(product.getAcc()) ? product
                                                                  : nullptr;
}

Operation *findFirstProduct(Operation *accumulator) {
  Block *block = accumulator->getBlock();
  Operation *first = nullptr;
  for (Operation *user : accumulator->getUsers()) {
    user = block->findAncestorOpInBlock(*user);
    if (!first || user->isBeforeInBlock(first))
      first = user;
  }
  auto product = dyn_cast_if_present<MatmulAccOp>(first ? findOnlyProduct(first)
                                                        : nullptr);
  bool isUpdated =
      product && product.getAcc() == accumulator->getResult(0) &&
      !llvm::is_contained(first->getOperands().drop_front(), product.getAcc());
  return isUpdated ? product : nullptr;
}

std::optional<EpilogueChain> Fusion::findEpilogue(Operation *producer) const {
  constexpr size_t kLongestChain = 96;
  Operation *product = findOnlyProduct(producer);
  if (!product)
    return std::nullopt;
  Value result =
      isa<MatmulOp>(product) ? product->getResult(0) : product->getOperand(0);

  // A single column is not contiguous, and is gathered before it is read.
  if (!isTile(result) || shapeOf(result).back() == 1)
    return std::nullopt;

  EpilogueChain chain{product, {}, {}, nullptr};
  auto isDependent = [&](Value value) {
    return value == result || llvm::is_contained(chain.dependents, value);
  };
  for (Operation *op = producer->getNextNode(); !chain.store;
       op = op->getNextNode()) {
    if (!op || op->getNumRegions() > 0 ||
        chain.between.size() > kLongestChain ||
        llvm::any_of(op->getOperands(), [&](Value value) {
          return value != result && value.getDefiningOp() == producer;
        }))
      return std::nullopt;
    bool depends = llvm::any_of(op->getOperands(), isDependent);
    if (depends && isa<StoreOp, StoreFixpipeOp>(op)) {
      chain.store = op;
      continue;
    }
    if (depends ? !isPointwise(op)
                : op->hasTrait<OpTrait::IsTerminator>() || mayWrite(op))
      return std::nullopt;
    chain.between.push_back(op);
    if (depends)
      chain.dependents.push_back(op->getResult(0));
  }

  // The store now runs while the operands are still being read.
  if (!transposeDimsOf(chain.store).empty() || mayReadBack(chain.store))
    return std::nullopt;

  Block *block = producer->getBlock();
  auto endsAtStore = [&](Value value) {
    return value.getParentBlock() == block && !isUsedAfter(value, chain.store);
  };
  chain.isLastUse =
      endsAtStore(result) && llvm::all_of(chain.dependents, endsAtStore);
  return chain;
}

} // namespace tilewright::native
