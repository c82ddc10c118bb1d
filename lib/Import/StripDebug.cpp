// Removes the prints, dumps and assertions that would cost a device time.
//
// An assertion that only adds scalar arithmetic to what the kernel does anyway
// stays, for the simulator alone. Most kernels then need no second build.

#include "Analysis/RegionFlow.h"
#include "Dialect/AscTile/Debugging.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#define GEN_PASS_DEF_STRIPDEBUG
#include "Import/Passes.h"

using namespace mlir;

namespace tilewright::asctile {
namespace {

bool hasLastingEffect(Operation *root) {
  return anyWithin(root, [](Operation *op) {
    return !isDebugOp(op) && !op->hasTrait<OpTrait::IsTerminator>() &&
           !op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() &&
           !wouldOpBeTriviallyDead(op);
  });
}

/// What a kernel would compute if it had no debug ops.
class Needs {
public:
  explicit Needs(func::FuncOp kernel) {
    kernel.walk([&](RegionBranchOpInterface branch) {
      branch.getSuccessorOperandInputMapping(forwarded);
    });
  }

  bool includes(Operation *op) const {
    return hasLastingEffect(op) || includesAny(op->getResults());
  }

  bool includesAny(ValueRange values) const {
    SetVector<Value> reached(llvm::from_range, values);
    for (size_t next = 0; next < reached.size(); ++next)
      for (OpOperand &use : Value(reached[next]).getUses()) {
        if (auto found = forwarded.find(&use); found != forwarded.end()) {
          reached.insert_range(found->second);
          continue;
        }
        Operation *user = userOf(use);
        if (hasLastingEffect(user))
          return true;
        reached.insert_range(user->getResults());
      }
    return false;
  }

private:
  RegionBranchSuccessorMapping forwarded;
};

/// Whether `assertion` adds only branches and scalar arithmetic to the kernel.
bool isFree(AssertOp assertion, const Needs &needs) {
  SetVector<Value> inputs;
  inputs.insert(assertion.getCondition());
  for (Operation *parent = assertion->getParentOp(); !needs.includes(parent);
       parent = parent->getParentOp()) {
    auto branch = dyn_cast<scf::IfOp>(parent);
    if (!branch)
      return false;
    inputs.insert(branch.getCondition());
  }
  for (size_t next = 0; next < inputs.size(); ++next) {
    Value value = inputs[next];
    Operation *op = value.getDefiningOp();
    // Even a reduction that is needed may otherwise never become a scalar.
    if (op && op->getNumRegions() == 0 &&
        llvm::any_of(op->getOperands(), [](Value v) { return isTile(v); }))
      return false;
    if (loopCountedBy(value) || isParameter(value) || needs.includesAny(value))
      continue;
    if (auto branch = dyn_cast_if_present<scf::IfOp>(op)) {
      inputs.insert(branch.getCondition());
      for (OpOperand *source : flowThroughRegions(value).sources)
        inputs.insert(source->get());
    } else if (op && op->getNumRegions() == 0 && isMemoryEffectFree(op)) {
      inputs.insert_range(op->getOperands());
    } else {
      return false;
    }
  }
  return true;
}

void strip(func::FuncOp kernel) {
  auto ops = llvm::filter_to_vector(collect(kernel), isDebugOp);
  if (ops.empty())
    return;
  Needs needs(kernel);
  for (Operation *op : ops) {
    auto assertion = dyn_cast<AssertOp>(op);
    bool stays = assertion && isFree(assertion, needs);
    kernel->setAttr(stays ? kSimulatedAssertions : kOmitsDebugOps,
                    UnitAttr::get(kernel.getContext()));
    if (!stays)
      op->erase();
  }
}

} // namespace

TW_PASS(asctile, StripDebug, Operation *root) {
  root->walk(strip);
  return success();
}

} // namespace tilewright::asctile
