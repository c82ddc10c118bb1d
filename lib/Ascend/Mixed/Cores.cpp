// Which kind of core runs each op, and which accesses two cores must order.

#include "Ascend/Mixed/Cores.h"

#include "Analysis/AnyWithin.h"
#include "Analysis/Owners.h"
#include "Analysis/RegionFlow.h"
#include "Ascend/Schedule/Buffers.h"
#include "Dialect/AscTile/AscTile.h"
#include "Dialect/AscTile/WaitOps.h"
#include "Dialect/AscendC/CubeOps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::mixed {

CoreKind coreOfTile(Value tile) {
  return memoryOf(tile) == Memory::UB ? CoreKind::Vector : CoreKind::Cube;
}

std::optional<CoreKind> fixedCoreOf(Operation *op) {
  if (auto set = dyn_cast<ascendc::CrossCoreSetFlagOp>(op))
    return set.getCore();
  if (auto wait = dyn_cast<ascendc::CrossCoreWaitFlagOp>(op))
    return wait.getCore();
  if (op->getNumRegions() > 0 || op->hasTrait<OpTrait::IsTerminator>() ||
      isa<GetValueOp, SyncAllOp, FenceOp, AssertOp>(op))
    return std::nullopt;
  for (ValueRange values :
       {ValueRange(op->getResults()), ValueRange(op->getOperands())})
    for (Value value : values)
      if (isTile(value))
        return coreOfTile(value);
  // Scalar stores and prints must happen once.
  if (!isMemoryEffectFree(op))
    return CoreKind::Vector;
  return std::nullopt;
}

bool isFreeWork(Operation *root) {
  return !anyWithin(root, [](Operation *op) {
    return llvm::any_of(op->getResults(),
                        [](Value value) { return isTile(value); }) ||
           (!isa<AssertOp, scf::IfOp>(op) &&
            (op->getNumRegions() > 0 || fixedCoreOf(op) ||
             !isMemoryEffectFree(op)));
  });
}

bool isMixed(func::FuncOp function) {
  return function->hasAttr(ascendc::kCvRatioAttrName) &&
         function.getBody().hasOneBlock() &&
         function.getOps<ascendc::CoreRegionOp>().empty();
}

int64_t vectorCoresOf(func::FuncOp function) {
  auto ratio = function->getAttrOfType<IntegerAttr>(ascendc::kCvRatioAttrName);
  return ratio ? ratio.getInt() : 1;
}

//===- Values that pass through regions -----------------------------------===//

/// The one value that stands for a loop's result and its block argument.
static Value representative(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument)
    return value;
  Operation *owner = argument.getOwner()->getParentOp();
  if (auto loop = dyn_cast<scf::ForOp>(owner))
    return argument == loop.getInductionVar()
               ? value
               : loop.getTiedLoopResult(argument);
  if (auto loop = dyn_cast<scf::WhileOp>(owner);
      loop && argument.getOwner() == loop.getAfterBody())
    return loop.getResult(argument.getArgNumber());
  return value;
}

/// The value that `use` passes into or out of a region, or null if the op
/// consumes it. A loop's result and its block argument count as one value.
static Value forwardedTo(OpOperand &use) {
  Operation *user = use.getOwner(), *parent = user->getParentOp();
  unsigned index = use.getOperandNumber();
  if (auto loop = dyn_cast<scf::ForOp>(user))
    return index < loop.getNumControlOperands() ? Value()
                                                : loop.getTiedLoopResult(&use);
  if (auto loop = dyn_cast<scf::WhileOp>(user))
    return loop.getBeforeArguments()[index];
  if (isa<scf::ConditionOp>(user))
    return index == 0 ? Value() : parent->getResult(index - 1);
  if (!user->hasTrait<OpTrait::IsTerminator>())
    return {};
  if (auto loop = dyn_cast<scf::WhileOp>(parent))
    return loop.getBeforeArguments()[index];
  return index < parent->getNumResults() ? parent->getResult(index) : Value();
}

/// Calls `visit` on the operands of `op` and of its terminators that are
/// forwarded to `target`, or, for a null `target`, that are consumed.
static void forEachInput(Operation *op, Value target,
                         function_ref<void(Value)> visit) {
  SmallVector<Operation *, 3> users{op};
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (block.mightHaveTerminator())
        users.push_back(block.getTerminator());
  for (Operation *user : users)
    for (OpOperand &use : user->getOpOperands())
      if (forwardedTo(use) == target)
        visit(use.get());
}

bool variesBySubBlock(Value value) {
  SetVector<Value> sources;
  auto add = [&](Value source) { sources.insert(representative(source)); };
  add(value);
  for (size_t next = 0; next < sources.size(); ++next) {
    Value source = sources[next];
    Operation *owner = ownerOf(source);
    if (isa<ascendc::GetSubBlockIdxOp, ascendc::GetSubBlockNumOp>(owner))
      return true;
    if (isa<FunctionOpInterface>(owner))
      continue;
    forEachInput(owner, {}, add);
    forEachInput(owner, source, add);
  }
  return false;
}

bool isDivergent(Operation *op) {
  auto branch = dyn_cast<scf::IfOp>(op);
  return branch && variesBySubBlock(branch.getCondition());
}

bool namesSubBlocks(func::FuncOp function) {
  return anyWithin(
      function,
      llvm::IsaPred<ascendc::GetSubBlockIdxOp, ascendc::GetSubBlockNumOp>);
}

//===- Conflicts in global memory -----------------------------------------===//

static bool commute(Access a, Access b) {
  auto first = dyn_cast<AtomicRMWOp>(*a), second = dyn_cast<AtomicRMWOp>(*b);
  if (first && second)
    return first.getKind() == second.getKind();
  return !a.writesGlobal() && !b.writesGlobal();
}

bool mayConflictAnywhere(Access a, Access b) {
  return !commute(a, b) &&
         ascendc::mayShareArray(windowOf(a).pointer, windowOf(b).pointer);
}

/// The overlap analysis takes a value to be the same in both windows.
static bool countsSubBlocks(Access access) {
  return variesBySubBlock(access.getGlobal()) ||
         llvm::any_of(access.getOffsets(), variesBySubBlock) ||
         llvm::any_of(access.getRealShape(), variesBySubBlock);
}

bool mayConflict(Access earlier, Access later, Operation *loop) {
  if (!mayConflictAnywhere(earlier, later))
    return false;
  if (countsSubBlocks(earlier) && countsSubBlocks(later))
    return true;
  return loop ? mayOverlapAcross(windowOf(earlier), windowOf(later), loop)
              : mayOverlap(windowOf(earlier), windowOf(later));
}

//===- One core's program -------------------------------------------------===//

CoreProgram::CoreProgram(func::FuncOp function, CoreKind core) {
  function.getBody().walk([&](Operation *op) {
    if (isa<SyncAllOp, FenceOp>(op) ||
        (fixedCoreOf(op) == core && !wouldOpBeTriviallyDead(op)))
      require(op);
  });
  requirePending(core);
  takeAssertions(function, core);
}

void CoreProgram::requirePending(CoreKind core) {
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    Operation *owner = ownerOf(value);
    if (isa<func::FuncOp>(owner))
      continue;
    if (fixedCoreOf(owner) == otherCore(core)) {
      imports.insert(value);
      continue;
    }
    require(owner);
    forEachInput(owner, value, [&](Value input) { require(input); });
  }
}

/// Whether the core can check `assertion` with only free work added.
bool CoreProgram::hasInputsOf(Operation *assertion) const {
  SetVector<Operation *> added;
  added.insert(assertion);
  for (size_t next = 0; next < added.size(); ++next) {
    Operation *op = added[next];
    if (!isFreeWork(op))
      return false;
    if (Operation *parent = op->getParentOp();
        !isa<func::FuncOp>(parent) && !needs(parent))
      added.insert(parent);
    bool hasInputs = true;
    op->walk([&](Operation *inner) {
      for (Value input : inner->getOperands()) {
        Operation *owner = ownerOf(input);
        if (needs(input) || isa<func::FuncOp>(owner) || loopCountedBy(input))
          continue;
        hasInputs &= input.getDefiningOp() != nullptr;
        added.insert(owner);
      }
    });
    if (!hasInputs)
      return false;
  }
  return true;
}

/// Whether `op`, or whether it runs, may differ between the cores of a block.
static bool dependsOnSubBlock(Operation *op) {
  bool varies = false;
  for (; !isa<func::FuncOp>(op); op = op->getParentOp())
    forEachInput(op, {},
                 [&](Value input) { varies |= variesBySubBlock(input); });
  return varies;
}

/// Each core checks what it can for free, and the vector core all the rest.
void CoreProgram::takeAssertions(func::FuncOp function, CoreKind core) {
  std::optional<CoreProgram> cube;
  SmallVector<Operation *> taken;
  function.walk([&](AssertOp op) {
    bool takes = hasInputsOf(op);
    if (core == CoreKind::Cube)
      takes = takes && !dependsOnSubBlock(op);
    else if (!takes)
      takes = !(cube ? *cube : cube.emplace(function, CoreKind::Cube))
                   .needs(op.getOperation());
    if (takes)
      taken.push_back(op);
  });
  for (Operation *op : taken)
    require(op);
  requirePending(core);
}

void CoreProgram::require(Operation *op) {
  for (; !isa<func::FuncOp>(op) && ops.insert(op).second;
       op = op->getParentOp())
    forEachInput(op, {}, [&](Value input) { require(input); });
}

void CoreProgram::require(Value value) {
  if (values.insert(representative(value)).second)
    pending.push_back(representative(value));
}

bool CoreProgram::needs(Value value) const {
  return values.contains(representative(value));
}

void CoreProgram::cloneInto(OpBuilder &builder, Block &block,
                            IRMapping &mapping) const {
  for (Operation &op : block.without_terminator())
    if (needs(&op))
      cloneOp(builder, &op, mapping);
}

void CoreProgram::cloneOp(OpBuilder &builder, Operation *op,
                          IRMapping &mapping) const {
  if (op->getNumRegions() == 0 && !op->hasTrait<OpTrait::IsTerminator>()) {
    builder.clone(*op, mapping);
    return;
  }

  // Control flow carries only the values that this core needs.
  OperationState state(op->getLoc(), op->getName());
  state.addAttributes(op->getAttrs());
  for (OpOperand &use : op->getOpOperands())
    if (Value target = forwardedTo(use); !target || needs(target))
      state.addOperands(mapping.lookupOrDefault(use.get()));
  auto results = llvm::filter_to_vector(
      op->getResults(), [&](Value result) { return needs(result); });
  for (Value result : results)
    state.addTypes(result.getType());
  for (unsigned i = 0; i < op->getNumRegions(); ++i)
    state.addRegion();
  Operation *copy = builder.create(state);
  mapping.map(results, copy->getResults());

  OpBuilder::InsertionGuard guard(builder);
  for (auto [from, to] : llvm::zip(op->getRegions(), copy->getRegions())) {
    if (from.empty())
      continue;
    Block *block = builder.createBlock(&to);
    for (BlockArgument argument : from.getArguments())
      if (needs(argument) ||
          (isa<scf::ForOp>(op) && argument.getArgNumber() == 0))
        mapping.map(argument,
                    block->addArgument(argument.getType(), argument.getLoc()));
    cloneInto(builder, from.front(), mapping);
    cloneOp(builder, from.front().getTerminator(), mapping);
  }
}

} // namespace tilewright::mixed
