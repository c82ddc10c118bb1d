// -asctile-partition-cores: turns every value that passes between the cube core
// and the vector cores into a store and a load of a workspace.

#include "Analysis/Dependence.h"
#include "Ascend/Mixed/Builders.h"
#include "Ascend/Mixed/Cores.h"
#include "Ascend/Mixed/HandOver.h"
#include "Dialect/AscTile/ElementOps.h"
#include "Support/Ops.h"
#include "Target/Chip.h"
#include "Transforms/Calls.h"

#include "mlir/IR/Dominance.h"

#define GEN_PASS_DEF_PARTITIONCORES
#include "Ascend/Mixed/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::asctile;
using namespace tilewright::mixed;

namespace {

/// A scalar write moves its whole line of the data cache.
constexpr int64_t kCacheLineBytes = 64;

/// The outermost branch around `op` that the cores of a block may disagree on.
Operation *divergentBranchAround(Operation *op) {
  Operation *outermost = nullptr;
  while ((op = op->getParentOfType<scf::IfOp>()))
    if (isDivergent(op))
      outermost = op;
  return outermost;
}

InFlightDiagnostic refuseUnder(Operation *branch, Operation *op,
                               StringRef what) {
  InFlightDiagnostic error =
      op->emitError("all the cores of a block must take part in moving a ")
      << what << " between cube and vector cores";
  error.attachNote(branch->getLoc()) << "this branch depends on the sub-block";
  return error;
}

bool crossesCores(Operation *op) {
  return isa<CopyOp, CopyFixpipeOp>(op) &&
         coreOfTile(op->getOperand(0)) != coreOfTile(op->getResult(0));
}

/// Every core of a block must pass a hand-over equally often. So the cube core
/// stores in front of a branch that only some of them take.
FailureOr<Operation *> findPlaceToStore(Operation *copy) {
  Operation *branch = divergentBranchAround(copy);
  if (!branch)
    return copy;
  DominanceInfo dominance;
  Value source = copy->getOperand(0);
  bool canLeave = isTileIn(source, Memory::L0C) && !mayChange(branch, source) &&
                  llvm::all_of(copy->getOperands(), [&](Value operand) {
                    return dominance.properlyDominates(operand, branch);
                  });
  if (!canLeave)
    return refuseUnder(branch, copy, "tile");
  return branch;
}

LogicalResult handOver(Operation *copy, bool isExplicit) {
  Value source = copy->getOperand(0);
  RankedTensorType result = typeOf(copy->getResult(0));
  ValueRange offsets = copyOffsets(copy);
  std::optional<DistribMode> mode = distribOf(copy);
  std::optional<unsigned> halved = halvedDimension(mode);
  bool fromCube = coreOfTile(source) == CoreKind::Cube;
  if (halved && result.getRank() != 2)
    return copy->emitError("only a matrix can be split or joined");

  FailureOr<Operation *> storeAt = findPlaceToStore(copy);
  if (failed(storeAt))
    return failure();

  // The workspace holds the window, unless the fixpipe cannot cut it out.
  bool holdsSource = fromCube && (halved || !fixpipeCanStartAt(copy, offsets));
  auto function = copy->getParentOfType<func::FuncOp>();
  TensorOp workspace = createWorkspace(
      function, copy->getLoc(),
      holdsSource ? withShape(result, shapeOf(source)) : result);
  workspace->setAttr(kHandOverAttrName, UnitAttr::get(copy->getContext()));

  MixBuilder builder(copy);
  builder.setInsertionPoint(*storeAt);
  SmallVector<Value> to = builder.zeroOffsets(result.getRank() + 1), from = to;
  if (holdsSource)
    llvm::copy(offsets, from.begin() + 1);
  else
    to = builder.placeWindow(offsets);
  if (halved) {
    Value &offset = (fromCube ? from : to)[1 + *halved];
    int64_t half = (fromCube ? result : typeOf(source)).getDimSize(*halved);
    offset = builder.value(builder.index(offset) + builder.subBlock() * half);
  }
  Operation *store = builder.storeSourceOf(copy, workspace, to);
  builder.setInsertionPoint(copy);
  LoadOp load = builder.load(workspace, result, from);

  if (mode == DistribMode::SplitByM && isZeroInteger(offsets[0]))
    load->setAttr(kPartAttrName,
                  builder.getDenseI64ArrayAttr(
                      {1, result.getDimSize(0), 2 * result.getDimSize(0)}));
  Attribute strategy = function->getAttr(kCVStrategy);
  if (!fromCube && strategy && !mode)
    store->setAttr(kCVStrategy, strategy);
  else if (!fromCube && !halved && isExplicit)
    restrictToSubBlock(store, mode == DistribMode::FullVec1);
  replace(copy, load.getResult());
  return success();
}

/// Lets the cube core have a scalar that a vector core computed. If the two may
/// disagree on it, each keeps its own, and the cube core takes the first's.
LogicalResult handOverScalar(Value scalar, bool isExplicit) {
  Operation *producer = scalar.getDefiningOp();
  if (Operation *branch = divergentBranchAround(producer))
    return refuseUnder(branch, producer, "scalar");
  MixBuilder builder(producer);
  builder.setInsertionPointAfter(producer);
  bool varies = isExplicit && variesBySubBlock(scalar);
  auto function = producer->getParentOfType<func::FuncOp>();
  TensorOp workspace = createWorkspace(
      function, scalar.getLoc(),
      tileType({varies ? kCacheLineBytes : 1}, scalar.getType()));
  SmallVector<Value> at = builder.zeroOffsets(2);
  if (varies) {
    setSlotCount(workspace, vectorCoresOf(function));
    at.front() = builder.value(builder.subBlock());
  }
  auto write = SetValueOp::create(builder, scalar, workspace, at);
  scalar.replaceAllUsesExcept(
      GetValueOp::create(builder, scalar.getType(), workspace, at), write);
  if (isExplicit && !varies)
    restrictToSubBlock(write, 0);
  return success();
}

/// The block makes an update once, and all its cores get the old value.
LogicalResult updateOnce(AtomicUpdateOp update) {
  if (!update->use_empty() &&
      failed(handOverScalar(update, /*isExplicit=*/false)))
    return failure();
  if (vectorCoresOf(update->getParentOfType<func::FuncOp>()) > 1) {
    Operation *write = update->use_empty() ? nullptr : *update->user_begin();
    restrictToSubBlock(write ? write : update, 0);
    if (write)
      update->moveBefore(write);
  }
  return success();
}

} // namespace

TW_PASS(mixed, PartitionCores, func::FuncOp function) {
  if (function.isExternal() || function->hasAttr(ascendc::kCvRatioAttrName))
    return success();
  if (failed(refuseCalls(function)))
    return failure();
  int most = Chip::of(function).vectorCoresPerCube, ratio = cvRatio;
  if (ratio < 0 || ratio > most)
    return function.emitError("cv_ratio must be 1 or 2, not ") << ratio;
  // What such a kernel computes depends on how many there are.
  auto namesSubBlocks = [](Operation *op) {
    return isSubBlockQuery(op) || distribOf(op);
  };
  if (ratio == 0)
    ratio = anyWithin(function, namesSubBlocks) ? 1 : most;
  if (ratio == 1)
    assumeSubBlocks(function, 1);
  spellOutBlockIndex(function);

  bool usesCube = false, usesVector = false;
  SmallVector<Operation *> crossings;
  function.walk([&](Operation *op) {
    for (Value result : op->getResults())
      if (isTile(result))
        (coreOfTile(result) == CoreKind::Cube ? usesCube : usesVector) = true;
    if (crossesCores(op))
      crossings.push_back(op);
  });
  bool isExplicit = anyWithin(function, isSubBlockQuery);
  for (Operation *copy : crossings) {
    if (distribOf(copy) && ratio == 1)
      return copy->emitError("distrib shares a tile between two vector "
                             "cores, which needs cv_ratio=2");
    isExplicit |= distribOf(copy).has_value();
  }
  if (!isExplicit &&
      !(usesCube &&
        (usesVector || anyWithin(function, llvm::IsaPred<SyncAllOp>))))
    return success();
  // Not a kernel: its tiles come from, or go to, a caller on one core.
  if (function.getNumResults() > 0 || !function.getBody().hasOneBlock() ||
      llvm::any_of(function.getArgumentTypes(), llvm::IsaPred<TensorType>))
    return success();

  Builder builder(function);
  function->setAttr(ascendc::kCvRatioAttrName,
                    builder.getI64IntegerAttr(ratio));
  if (isExplicit)
    function->setAttr(kExplicitAttrName, builder.getUnitAttr());
  for (AtomicUpdateOp update : collectInOrder<AtomicUpdateOp>(function))
    if (!isExplicit && failed(updateOnce(update)))
      return failure();
  for (Operation *copy : crossings)
    if (failed(handOver(copy, isExplicit)))
      return failure();

  CorePrograms programs(function);
  for (CoreKind core : kCoreKinds)
    for (Value value : programs.of(core).imports) {
      if (isTile(value))
        return emitError(value.getLoc())
               << "a tile in " << stringifyMemory(memoryOf(value))
               << " reaches the other kind of core only through a copy";
      if (failed(handOverScalar(value, isExplicit)))
        return failure();
    }
  return success();
}
