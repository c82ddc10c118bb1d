// Finds the `scf.while` loops that may wait for another block, or never end.
//
// To every other pass, memory changes only when the block itself stores to it,
// and a loop without stores can go. So such a loop gets an `asctile.poll`, and
// a fence on each side of the hand-over: in front of the stores to the array
// that it reads, and behind the loop. A scalar atomic whose result is used
// hands over likewise.

#include "Analysis/GlobalOverlap.h"
#include "Analysis/RegionFlow.h"
#include "Dialect/AscTile/ElementOps.h"
#include "Dialect/AscTile/WaitOps.h"
#include "Support/Ops.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

#define GEN_PASS_DEF_MARKWAITS
#include "Import/Passes.h"

using namespace mlir;

namespace tilewright::asctile {
namespace {

using Access = GlobalAccessOpInterface;

/// Whether nothing that lasts depends on `root`.
bool isDead(Operation *root) {
  SetVector<Operation *> users;
  users.insert(root);
  for (size_t next = 0; next < users.size(); ++next) {
    if (!wouldOpBeTriviallyDead(users[next]))
      return false;
    for (OpOperand &use : users[next]->getUses())
      users.insert(userOf(use));
  }
  return true;
}

/// What decides whether a loop goes round again.
class Condition {
public:
  explicit Condition(scf::WhileOp loop)
      : loop(loop), sources(sourcesOf(loop.getConditionOp().getCondition())) {}

  /// Whether it depends on a value that the loop keeps changing, as a count.
  bool hasState() const {
    return llvm::any_of(sources, [&](Value value) {
      Value next = nextOf(value);
      return next && next != value && sourcesOf(next).contains(value);
    });
  }

  /// The loads in it that may read one place in round after round.
  SmallVector<Access> repeatedLoads() const {
    SmallVector<Access> loads;
    for (Value value : sources)
      if (auto load = value.getDefiningOp<Access>();
          load && loop->isAncestor(load) &&
          llvm::none_of(sourcesOf(load->getOperands()),
                        [&](Value index) { return advances(index); }))
        loads.push_back(load);
    return loads;
  }

private:
  /// The value of the first region that an argument of the second stands for.
  Value forwarded(Value value) const {
    auto argument = dyn_cast<BlockArgument>(value);
    return argument && argument.getOwner() == loop.getAfterBody()
               ? loop.getConditionOp().getArgs()[argument.getArgNumber()]
               : value;
  }

  /// What a carried value is in the next round; null for any other value.
  Value nextOf(Value value) const {
    auto argument = dyn_cast<BlockArgument>(value);
    if (!argument || argument.getOwner() != loop.getBeforeBody())
      return {};
    return forwarded(loop.getYieldOp().getOperand(argument.getArgNumber()));
  }

  bool isOutside(Value value) const {
    return !loop->isAncestor(value.getParentBlock()->getParentOp());
  }

  bool advances(Value carried) const {
    Value next = nextOf(carried);
    Operation *step = next ? next.getDefiningOp() : nullptr;
    return isa_and_present<arith::AddIOp, arith::SubIOp>(step) &&
           forwarded(step->getOperand(0)) == carried &&
           (isOutside(step->getOperand(1)) ||
            matchPattern(step->getOperand(1), m_Constant()));
  }

  /// All that `roots` are computed from, in this round or an earlier one.
  SetVector<Value> sourcesOf(ValueRange roots) const {
    SetVector<Value> found(llvm::from_range, roots);
    for (size_t next = 0; next < found.size(); ++next) {
      Value value = found[next];
      if (isOutside(value))
        continue;
      Operation *owner = ownerOf(value);
      if (owner == loop) {
        found.insert(nextOf(value) ? nextOf(value) : forwarded(value));
      } else if (auto branch = dyn_cast<scf::IfOp>(owner)) {
        found.insert(branch.getCondition());
        for (OpOperand *source : flowThroughRegions(value).sources)
          found.insert(source->get());
      } else {
        owner->walk(
            [&](Operation *op) { found.insert_range(op->getOperands()); });
      }
    }
    return found;
  }

  mutable scf::WhileOp loop;
  SetVector<Value> sources;
};

/// Whether `loop` goes round only after an atomic that changed nothing, and
/// does nothing else.
bool onlyRetries(scf::WhileOp loop) {
  using enum arith::CmpIPredicate;
  auto test =
      loop.getConditionOp().getCondition().getDefiningOp<arith::CmpIOp>();
  auto update = test ? test.getLhs().getDefiningOp<AtomicUpdateOp>() : nullptr;
  if (!update || anyWithin(loop, [&](Operation *op) {
        return op != update && op->getNumRegions() == 0 &&
               !isMemoryEffectFree(op);
      }))
    return false;
  if (update.getKind())
    return update.getKind() == AtomicKind::Add &&
           isZeroInteger(update.getValue());
  Value expected = update.getExpected(), edge = test.getRhs();
  if (test.getPredicate() == eq)
    return isEqualConstantIntOrValue(update.getValue(), edge);
  return test.getPredicate() == ne && expected &&
         isEqualConstantIntOrValue(expected, edge);
}

void markWaits(func::FuncOp function) {
  auto stores =
      llvm::filter_to_vector(collect<Access>(function), [](Access access) {
        return access.writesGlobal();
      });
  // Marks are effects, so all loops are judged before the first is made.
  SmallVector<std::pair<scf::WhileOp, bool>> marked;
  SetVector<Operation *> fenced;
  // Windows are those of one block, so here only the pointer counts.
  auto fenceStoresTo = [&](Operation *read) {
    auto rivals = llvm::filter_to_vector(stores, [&](Access store) {
      return mayShareArray(windowOf(store).pointer, windowOf(read).pointer);
    });
    fenced.insert_range(rivals);
    return !rivals.empty();
  };
  for (AtomicUpdateOp update : collect<AtomicUpdateOp>(function))
    if (!update->use_empty() && fenceStoresTo(update))
      fenced.insert(update->getNextNode());
  for (scf::WhileOp loop : collect<scf::WhileOp>(function)) {
    if (anyWithin(loop, llvm::IsaPred<SyncAllOp>) ||
        !loop.getBefore().getOps<PollOp>().empty())
      continue;
    Condition condition(loop);
    bool isSteady = !condition.hasState(), mayWait = false;
    for (Access load : condition.repeatedLoads()) {
      auto isOwnStore = [&](Access store) {
        return loop->isAncestor(store) &&
               windowOf(store).pointer == windowOf(load).pointer &&
               mayOverlap(windowOf(store), windowOf(load));
      };
      if (load.writesGlobal() || llvm::none_of(stores, isOwnStore))
        mayWait |= fenceStoresTo(load) || isSteady;
    }
    if (mayWait)
      fenced.insert(loop->getNextNode());
    bool isIdle =
        isSteady && (wouldOpBeTriviallyDead(loop) || onlyRetries(loop));
    if (mayWait || isIdle || isDead(loop))
      marked.emplace_back(loop, isIdle);
  }

  for (auto [loop, isIdle] : marked) {
    scf::ConditionOp end = loop.getConditionOp();
    OpBuilder builder(end);
    PollOp::create(builder, loop.getLoc(), end.getCondition(), isIdle);
  }
  for (Operation *op : fenced) {
    OpBuilder builder(op);
    FenceOp::create(builder, op->getLoc());
  }
}

} // namespace

TW_PASS(asctile, MarkWaits, Operation *root) {
  root->walk(markWaits);
  return success();
}

} // namespace tilewright::asctile
