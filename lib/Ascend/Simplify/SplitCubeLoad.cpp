// Stages loads into L0A, L0B and BT through L1.

#include "Ascend/Simplify/Passes.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace tilewright::asctile {

#define GEN_PASS_DEF_SPLITCUBELOAD
#include "Ascend/Simplify/Passes.h.inc"

namespace {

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

struct SplitCubeLoadPass : impl::SplitCubeLoadBase<SplitCubeLoadPass> {
  using Base::Base;

  LogicalResult markOperand(LoadOp load) {
    Operation *toA = nullptr, *toB = nullptr;
    for (Operation *user : load->getUsers()) {
      // Control flow only passes the tile on, as a prefetching loop does.
      if (!isa<CopyOp, scf::ForOp, scf::WhileOp, scf::YieldOp, scf::ConditionOp,
               arith::SelectOp>(user)) {
        InFlightDiagnostic error = emitError(
            load.getLoc(), "a tile loaded into L1 can only be copied");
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

  void runOnOperation() override {
    for (LoadOp load : collect<LoadOp>(getOperation())) {
      stageThroughL1(load);
      if (isTileIn(load, Memory::L1) && failed(markOperand(load)))
        signalPassFailure();
    }
  }
};

} // namespace
} // namespace tilewright::asctile
