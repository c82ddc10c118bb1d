// Asserts what a scalar division and a loop need of their operands.

#include "Analysis/BoundsAnalysis.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#define GEN_PASS_DEF_CHECKSCALARS
#include "Import/Passes.h"

using namespace mlir;
using namespace mlir::arith;

namespace tilewright::asctile {
namespace {

Value compareWithZero(TileBuilder &b, CmpIPredicate predicate, Value value) {
  return b.make<CmpIOp>(predicate, value, b.scalar(value.getType(), 0));
}

void checkStep(scf::ForOp loop, BoundsAnalysis &analysis) {
  if (loop.getUnsignedCmp() || analysis.of(loop.getStep()).low > 0)
    return;
  TileBuilder b(loop);
  Value isEmpty = b.make<CmpIOp>(CmpIPredicate::sge, loop.getLowerBound(),
                                 loop.getUpperBound());
  Value advances = compareWithZero(b, CmpIPredicate::sgt, loop.getStep());
  AssertOp::create(b, b.make<OrIOp>(advances, isEmpty),
                   "a loop's step must be positive");
}

} // namespace

TW_PASS(asctile, CheckScalars, Operation *root) {
  BoundsAnalysis analysis;
  // For each divisor, the block that last checked it.
  DenseMap<Value, Block *> checked;
  for (Operation *op : collect(root)) {
    if (auto loop = dyn_cast<scf::ForOp>(op))
      checkStep(loop, analysis);
    if (!isa<DivSIOp, DivUIOp, RemSIOp, RemUIOp, FloorDivSIOp, CeilDivSIOp,
             CeilDivUIOp>(op) ||
        !op->getResult(0).getType().isIntOrIndex())
      continue;
    Value divisor = op->getOperand(1);
    if (auto extension = divisor.getDefiningOp<ExtSIOp>())
      divisor = extension.getIn();
    Bounds bounds = analysis.of(divisor);
    Block *&block = checked[divisor];
    if (bounds.low > 0 || bounds.high < 0 ||
        (block && block->findAncestorOpInBlock(*op)))
      continue;
    block = op->getBlock();
    TileBuilder b(op);
    AssertOp::create(b, compareWithZero(b, CmpIPredicate::ne, divisor),
                     "division by zero");
  }
  return success();
}

} // namespace tilewright::asctile
