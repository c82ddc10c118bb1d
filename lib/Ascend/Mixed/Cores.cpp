// Which kind of core runs each op, and which accesses two cores must order.

#include "Ascend/Mixed/Cores.h"

#include "Analysis/GlobalOverlap.h"
#include "Analysis/RegionFlow.h"
#include "Dialect/AscTile/AscTile.h"
#include "Dialect/AscTile/ElementOps.h"
#include "Dialect/AscTile/WaitOps.h"
#include "Dialect/AscendC/CubeOps.h"
#include "Support/Ops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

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

bool isDivergent(Operation *op) {
  auto branch = dyn_cast<scf::IfOp>(op);
  return branch && variesBySubBlock(branch.getCondition());
}

//===- Conflicts in global memory -----------------------------------------===//

static bool commute(Access a, Access b) {
  if (std::optional<AtomicKind> kind = tileAtomicKindOf(a))
    return kind == tileAtomicKindOf(b);
  return !a.writesGlobal() && !b.writesGlobal();
}

bool mayConflictAnywhere(Access a, Access b) {
  return !commute(a, b) &&
         mayShareArray(windowOf(a).pointer, windowOf(b).pointer);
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
      add(op);
  });
  auto staysOnCore = [&](Value value) {
    bool stays = fixedCoreOf(ownerOf(value)) != otherCore(core);
    if (!stays)
      imports.push_back(value);
    return stays;
  };
  close(staysOnCore);
  addAssertions(function, core);
  close(staysOnCore);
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
  return !isa<func::FuncOp>(op) &&
         (llvm::any_of(consumedBy(op), variesBySubBlock) ||
          dependsOnSubBlock(op->getParentOp()));
}

/// Each core checks what it can for free, and the vector core all the rest.
void CoreProgram::addAssertions(func::FuncOp function, CoreKind core) {
  std::optional<CoreProgram> cube;
  auto isTaken = [&](AssertOp op) {
    bool takes = hasInputsOf(op);
    if (core == CoreKind::Cube)
      takes = takes && !dependsOnSubBlock(op);
    else if (!takes)
      takes = !(cube ? *cube : cube.emplace(function, CoreKind::Cube))
                   .needs(op.getOperation());
    return takes;
  };
  for (AssertOp op :
       llvm::filter_to_vector(collect<AssertOp>(function), isTaken))
    add(op);
}

} // namespace tilewright::mixed
