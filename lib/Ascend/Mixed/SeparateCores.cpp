// -asctile-separate-cores: gives each kind of core a region with its own copy
// of the control flow.

#include "Ascend/Mixed/Builders.h"
#include "Ascend/Mixed/Cores.h"
#include "Dialect/AscendC/CubeOps.h"
#include "Target/Chip.h"

#include "mlir/IR/IRMapping.h"

#define GEN_PASS_DEF_SEPARATECORES
#include "Ascend/Mixed/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::mixed;

namespace {

void resolveIndices(CoreRegionOp region, int64_t coresInBlock) {
  region.walk([&](Operation *op) {
    MixBuilder builder(op);
    if (isa<GetSubBlockNumOp>(op))
      asctile::replace(op, builder.integer(coresInBlock));
    else if (isa<GetSubBlockIdxOp>(op) && coresInBlock == 1)
      asctile::replace(op, builder.integer(0));
    else if (isa<GetBlockIdxOp>(op) && coresInBlock > 1)
      asctile::replace(
          op, arith::DivSIOp::create(builder, builder.clone(*op)->getResult(0),
                                     builder.integer(coresInBlock))
                  .getResult());
  });
}

/// A flag belongs to one pipe, so a barrier spreads it over the others.
void narrowFlagsToOnePipe(CoreRegionOp region) {
  bool waitIsPerPipe = Chip::of(region).has(Feature::CrossCoreWaitIsPerPipe);
  region.walk([&](CrossCoreSetFlagOp set) {
    if (set.getPipe() != Pipe::ALL)
      return;
    MixBuilder builder(set);
    if (!isa_and_nonnull<PipeBarrierOp>(set->getPrevNode()))
      PipeBarrierOp::create(builder, Pipe::ALL);
    set.setPipe(set.getCore() == CoreKind::Cube ? Pipe::FIX : Pipe::MTE3);
  });
  region.walk([&](CrossCoreWaitFlagOp wait) {
    if (wait.getPipe() != Pipe::ALL)
      return;
    wait.setPipe(Pipe::MTE2);
    if (!waitIsPerPipe || isa_and_nonnull<PipeBarrierOp>(wait->getNextNode()))
      return;
    MixBuilder builder(wait);
    builder.setInsertionPointAfter(wait);
    PipeBarrierOp::create(builder, Pipe::ALL);
  });
}

} // namespace

TW_PASS(mixed, SeparateCores, func::FuncOp function) {
  if (!isMixed(function) || function.getNumResults() > 0)
    return success();
  CorePrograms programs(function);
  for (CoreKind core : kCoreKinds)
    for (Value value : programs.of(core).getImports()) {
      emitError(value.getLoc(),
                "this value is needed on the other kind of core, but has no "
                "hand-over; run -asctile-partition-cores first");
      return failure();
    }

  Block &body = function.front();
  Operation *lastOriginal = body.getTerminator()->getPrevNode();
  for (CoreKind core : kCoreKinds) {
    OpBuilder builder(body.getTerminator());
    auto region = CoreRegionOp::create(builder, function.getLoc(), core);
    builder.createBlock(&region.getRegion());
    IRMapping mapping;
    programs.of(core).cloneInto(builder, body, mapping);
    resolveIndices(region,
                   core == CoreKind::Cube ? 1 : vectorCoresOf(function));
    narrowFlagsToOnePipe(region);
  }
  while (lastOriginal)
    std::exchange(lastOriginal, lastOriginal->getPrevNode())->erase();
  function->removeAttr(kExplicitAttrName);
  return success();
}
