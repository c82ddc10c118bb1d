// Readies the operands of products: stages loads into L0A, L0B and BT through
// L1, marks what each load feeds, and checks shapes and accumulators.

#include "Transforms/Rewrites.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#define GEN_PASS_DEF_SPLITCUBELOAD
#define GEN_PASS_DEF_DETECTBIASLOAD
#define GEN_PASS_DEF_LEGALIZEMATMUL
#include "Ascend/Simplify/Passes.h"

using namespace mlir;

namespace tilewright::asctile {

namespace {

bool isCopyTo(Operation *op, Memory memory) {
  return isa<CopyOp>(op) && isTileIn(op->getResult(0), memory);
}

/// Gives a load's copies into `memory` a load of their own, and returns it.
LoadOp duplicateLoadFor(LoadOp load, Memory memory) {
  OpBuilder builder(load);
  builder.setInsertionPointAfter(load);
  auto twin = cast<LoadOp>(builder.clone(*load));
  twin->removeAttr(kIsMatrixA);
  load->replaceUsesWithIf(twin->getResults(), [&](OpOperand &use) {
    return isCopyTo(use.getOwner(), memory);
  });
  return twin;
}

void markIfMatrixA(LoadOp load) {
  if (!load->use_empty() && llvm::all_of(load->getUsers(), [](Operation *user) {
        return isCopyTo(user, Memory::L0A);
      }))
    load->setAttr(kIsMatrixA, UnitAttr::get(load.getContext()));
}

void stageThroughL1(LoadOp load) {
  Value tile = load.getResult();
  Memory memory = memoryOf(tile);
  if (memory != Memory::L0A && memory != Memory::L0B && memory != Memory::BT)
    return;
  tile.setType(withMemory(tile.getType(), Memory::L1));
  TileBuilder b(load);
  b.setInsertionPointAfter(load);
  Value operand = b.copy(tile, memory);
  tile.replaceAllUsesExcept(operand, operand.getDefiningOp());
}

LogicalResult markOperand(LoadOp load, bool duplicateShared) {
  Operation *toA = nullptr, *toB = nullptr;
  for (Operation *user : load->getUsers()) {
    // Control flow only passes the tile on, as a prefetching loop does.
    if (!isa<CopyOp, ReshapeOp, scf::ForOp, scf::WhileOp, scf::YieldOp,
             scf::ConditionOp, arith::SelectOp>(user)) {
      InFlightDiagnostic error =
          emitError(load.getLoc(), "a tile loaded into L1 can only be copied");
      error.attachNote(user->getLoc())
          << "but " << user->getName() << " uses it";
      return error;
    }
    toA = isCopyTo(user, Memory::L0A) ? user : toA;
    toB = isCopyTo(user, Memory::L0B) ? user : toB;
  }
  if (toA && toB && !duplicateShared) {
    InFlightDiagnostic error = emitError(
        load.getLoc(), "one L1 tile cannot be copied to both L0A and L0B");
    error.attachNote(toA->getLoc()) << "copied to L0A here";
    error.attachNote(toB->getLoc()) << "copied to L0B here";
    return error;
  }
  if (toA && toB)
    duplicateLoadFor(load, Memory::L0B);
  markIfMatrixA(load);
  return success();
}

} // namespace

TW_PASS(asctile, SplitCubeLoad, Operation *root) {
  bool hasFailed = false;
  for (LoadOp load : collect<LoadOp>(root)) {
    stageThroughL1(load);
    hasFailed |= isTileIn(load, Memory::L1) &&
                 failed(markOperand(load, duplicateShared));
  }
  return failure(hasFailed);
}

TW_PASS(asctile, DetectBiasLoad, Operation *root) {
  auto isToBT = [](Operation *user) { return isCopyTo(user, Memory::BT); };
  for (LoadOp load : collect<LoadOp>(root)) {
    if (!isTileIn(load, Memory::L1) || llvm::none_of(load->getUsers(), isToBT))
      continue;
    LoadOp bias = load;
    if (!llvm::all_of(load->getUsers(), isToBT)) {
      bias = duplicateLoadFor(load, Memory::BT);
      load->removeAttr(kIsBias);
      markIfMatrixA(load);
    }
    bias->setAttr(kIsBias, UnitAttr::get(root->getContext()));
  }
  return success();
}

TW_PASS(asctile, LegalizeMatmul, Operation *root) {
  bool hasFailed = false;
  root->walk([&](Operation *op) {
    auto accumulate = dyn_cast<MatmulAccOp>(op);
    hasFailed |=
        (accumulate && failed(checkAccumulator(accumulate))) ||
        (isa<MatmulOp, MatmulAccOp>(op) && failed(checkMatmulShapes(op)));
  });
  return failure(hasFailed);
}

} // namespace tilewright::asctile
