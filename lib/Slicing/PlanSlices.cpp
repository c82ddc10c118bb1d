// Decides which ops of a block can share a loop over the slices of one axis.
//
// The *members* are the ops of the block that hold a part of the axis. The loop
// goes where the last of them stands, so the ops between them end up in front
// of it, except the *followers*, which depend on a member. A member that cannot
// be cut, or whose accesses the loop would reorder, is left out, and the axis
// is traced again, until the group is sound or the seed itself is at fault.

#include "Slicing/SliceLoop.h"

#include "Dialect/HIVM/HIVM.h"
#include "Slicing/Dependence.h"
#include "Slicing/Tiles.h"
#include "Support/Ops.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

namespace tilewright::slicing {
namespace {

bool isLoad(Operation *op) { return isa<asctile::LoadOp, hivm::LoadOp>(op); }

/// The atomic that adds the result of `op` to memory, if that is a product with
/// no other use. It can as well add the product of each slice of K.
Operation *atomicSumOf(Operation *op) {
  auto product = dyn_cast<asctile::MatmulOp>(op);
  if (!product || product.getBias() || !product->hasOneUse())
    return nullptr;
  auto atomic = dyn_cast<asctile::AtomicRMWOp>(*product->user_begin());
  return atomic && atomic.getKind() == asctile::AtomicKind::Add &&
                 atomic->getBlock() == op->getBlock()
             ? atomic
             : nullptr;
}

/// An obstacle, and the op of the scope to leave out because of it.
struct Eviction {
  Operation *member;
  Obstacle obstacle;
};

class Planner {
public:
  explicit Planner(const SliceRequest &request)
      : scope(request.scope), seed(memberAround(request.seed)) {
    plan.request = request;
  }

  std::variant<SlicePlan, Obstacle> run() {
    OpAxis start = getAxes(plan.request.seed)[plan.request.axis];
    if (std::optional<Memory> memory = plan.request.keepWhole)
      for (Operation &op : *scope)
        if (&op != seed && op.getNumResults() == 1 &&
            findMemory(op.getResult(0)) == memory)
          excluded.insert(&op);

    while (true) {
      plan.axis = traceAxis(plan.request.seed, start, [&](Operation *op) {
        Operation *member = memberAround(op);
        return member && !excluded.contains(member);
      });
      findMembers();
      std::optional<Eviction> eviction = findEviction();
      if (!eviction)
        return std::move(plan);
      plan.leftOut.push_back(eviction->obstacle);
      // What was left out first is the cause of all that followed.
      if (eviction->member == seed)
        return plan.leftOut.front();
      excluded.insert(eviction->member);
    }
  }

private:
  Operation *memberAround(Operation *op) const {
    return scope->findAncestorOpInBlock(*op);
  }

  Eviction evict(const Obstacle &obstacle) const {
    return {memberAround(obstacle.op), obstacle};
  }

  /// Of two members that cannot share the loop, the one to leave out.
  Operation *chooseFarther(Operation *early, Operation *late) const {
    return early != seed && !seed->isBeforeInBlock(late) ? early : late;
  }

  void findMembers() {
    llvm::SetVector<Operation *> members;
    for (const auto &entry : plan.axis.ops)
      members.insert(memberAround(entry.first));
    plan.members = members.takeVector();
    llvm::sort(plan.members, std::mem_fn(&Operation::isBeforeInBlock));
  }

  std::optional<Eviction> findEviction() {
    if (!plan.axis.obstacles.empty()) {
      // Leaving out another op may clear the seed's own obstacle.
      for (const Obstacle &obstacle : plan.axis.obstacles)
        if (memberAround(obstacle.op) != seed)
          return evict(obstacle);
      return evict(plan.axis.obstacles.front());
    }
    if (std::optional<Obstacle> obstacle = checkResults())
      return evict(*obstacle);
    if (std::optional<Eviction> eviction = checkAccesses())
      return eviction;
    return findFollowers();
  }

  /// What leaves the loop must be put together from slices.
  std::optional<Obstacle> checkResults() const {
    const Axis &axis = plan.axis;
    for (OperandDim use : axis.outputs)
      if (Value value = use.operand->get(); !hasWindows(value))
        return Obstacle{value.getDefiningOp(),
                        "makes a tile that is needed whole elsewhere",
                        use.operand->getOwner()};
    for (const auto &[op, opAxis] : axis.ops) {
      if (opAxis.kind == AxisKind::Parallel)
        continue;
      // Without a result, the first operand is the accumulator.
      bool outlivesLoop = op->getNumResults()
                              ? op->getBlock() == scope
                              : isMadeOutsideMembers(op->getOperand(0));
      if (!outlivesLoop && !atomicSumOf(op))
        return Obstacle{op, "reduces the axis inside a nested region"};
    }
    for (Operation *member : plan.members)
      for (Value result : member->getResults())
        if (member->getNumRegions() && !axis.values.contains(result) &&
            !result.use_empty() && !result.getType().isIntOrIndexOrFloat() &&
            !hasWindows(result))
          return Obstacle{member, "also yields a value that has no such axis"};
    return std::nullopt;
  }

  bool isMadeOutsideMembers(Value value) const {
    return !llvm::is_contained(plan.members, memberAround(ownerOf(value)));
  }

  std::optional<Eviction> checkAccesses() const {
    SmallVector<Access> accesses;
    for (Operation *member : plan.members)
      llvm::append_range(accesses, collectAccesses(member));
    for (const Access &access : accesses)
      if (access.writes && !plan.axis.ops.contains(access.op) &&
          !isPrivateToSlice(access) && !addsPartialProduct(access.op))
        return evict({access.op, "would be repeated for every slice"});

    for (auto [index, early] : llvm::enumerate(accesses))
      for (const Access &late : ArrayRef(accesses).drop_front(index)) {
        if (isPrivateToSlice(early) ||
            staysOrderedWhenSliced(early, late, plan.axis, scope))
          continue;
        Operation *first = memberAround(early.op);
        // A load can stay whole in front of the loop at no other cost.
        Operation *member = isLoad(first) && first != seed
                                ? first
                                : chooseFarther(first, memberAround(late.op));
        return Eviction{member, describeConflict(early, late)};
      }
    return std::nullopt;
  }

  bool addsPartialProduct(Operation *op) const {
    Operation *product = isa<asctile::AtomicRMWOp>(op)
                             ? op->getOperand(0).getDefiningOp()
                             : nullptr;
    return plan.axis.ops.contains(product) && atomicSumOf(product) == op;
  }

  /// An accumulator that each slice makes anew.
  bool isPrivateToSlice(const Access &access) const {
    return access.target &&
           access.target.getDefiningOp<asctile::AccumulatorOp>() &&
           !isMadeOutsideMembers(access.target);
  }

  static Obstacle describeConflict(const Access &early, const Access &late) {
    if (early.op == late.op)
      return {early.op, "may write one place in two iterations, whose order "
                        "slicing would change"};
    std::string reason = "may overlap a later access, and slicing would change "
                         "their order";
    auto viewOf = [](const Access &access) {
      return access.target ? access.target.getDefiningOp<asctile::TensorOp>()
                           : nullptr;
    };
    if (viewOf(early) && viewOf(late) &&
        viewOf(early).getBase() != viewOf(late).getBase())
      reason += "; if the arrays are distinct, say so with --no-alias or "
                "'asctile.noalias'";
    return {early.op, reason, late.op};
  }

  bool anyConflict(ArrayRef<Access> early, ArrayRef<Access> late) const {
    return llvm::any_of(early, [&](const Access &a) {
      return llvm::any_of(
          late, [&](const Access &b) { return mayConflict(a, b, scope); });
    });
  }

  std::optional<Eviction> findFollowers() {
    plan.followers.clear();
    DenseSet<Operation *> members(plan.members.begin(), plan.members.end());
    // Each member and follower so far, with the member that it waits for.
    DenseMap<Operation *, Operation *> causes;
    SmallVector<std::pair<Operation *, SmallVector<Access>>> accessing;
    for (Operation &op :
         llvm::make_range(plan.members.front()->getIterator(),
                          std::next(plan.members.back()->getIterator()))) {
      bool isMember = members.contains(&op);
      // The last of them that `op` must see done, for all slices.
      Operation *waited = nullptr;
      auto waitFor = [&](Operation *early) {
        if (!waited || waited->isBeforeInBlock(early))
          waited = early;
      };
      op.walk([&](Operation *user) {
        for (Value value : user->getOperands())
          if (causes.contains(value.getDefiningOp()) &&
              !(isMember && plan.axis.values.contains(value)))
            waitFor(value.getDefiningOp());
      });
      SmallVector<Access> accesses = collectAccesses(&op);
      for (const auto &[early, earlier] : accessing)
        if (!accesses.empty() && !(isMember && members.contains(early)) &&
            anyConflict(earlier, accesses))
          waitFor(early);
      Operation *cause = causes.lookup(waited);
      if (cause && isMember)
        return Eviction{chooseFarther(cause, &op),
                        {cause,
                         "must be done with the whole axis before a "
                         "later step can start",
                         &op}};
      if (cause)
        plan.followers.push_back(&op);
      else if (!isMember)
        continue;
      causes[&op] = cause ? cause : &op;
      if (!accesses.empty())
        accessing.emplace_back(&op, std::move(accesses));
    }
    return std::nullopt;
  }

  Block *scope;
  Operation *seed;
  SlicePlan plan;
  DenseSet<Operation *> excluded;
};

} // namespace

const Obstacle *SlicePlan::findUncutComputation() const {
  const Obstacle *found =
      llvm::find_if_not(leftOut, [](const Obstacle &obstacle) {
        // These only name or fetch a value, which the loop then reads by
        // windows.
        return isLoad(obstacle.op) ||
               obstacle.op->hasTrait<OpTrait::ConstantLike>() ||
               isa<tensor::ExtractSliceOp, bufferization::ToTensorOp>(
                   obstacle.op);
      });
  return found == leftOut.end() ? nullptr : found;
}

std::variant<SlicePlan, Obstacle> planSlices(const SliceRequest &request) {
  return Planner(request).run();
}

void explain(InFlightDiagnostic &diagnostic, const Obstacle &obstacle) {
  // Where the kernel language has another word for an op, that is used.
  auto nameOf = [](Operation *op) {
    StringRef name = op->getName().getStringRef();
    return llvm::StringSwitch<StringRef>(name)
        .Case("asctile.load", "copy_in")
        .Cases({"asctile.store", "asctile.store_fixpipe"}, "copy_out")
        .Case("asctile.copy_fixpipe", "copy")
        .Case("asctile.atomic_rmw", "atomic")
        .Case("asctile.accumulator", "zeros_acc")
        .Case("asctile.reduce_as_1d", "reduce")
        .Case("asctile.select_lanes", "mask")
        .Case("asctile.dump_tensor", "print")
        .Default(op->getName().stripDialect());
  };
  diagnostic.attachNote(obstacle.op->getLoc())
      << "this '" << nameOf(obstacle.op) << "' " << obstacle.reason;
  if (obstacle.other)
    diagnostic.attachNote(obstacle.other->getLoc())
        << "the later '" << nameOf(obstacle.other) << "' is here";
}

} // namespace tilewright::slicing
