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
  Block &body = function.front();
  OwningOpRef<func::FuncOp> whole = function.clone();
  while (&body.front() != &body.back())
    body.back().getPrevNode()->erase();

  auto builder = OpBuilder::atBlockBegin(&body);
  for (CoreKind core : kCoreKinds) {
    // A copy leaves out the arguments that are mapped already.
    IRMapping mapping;
    mapping.map(whole->getArguments(), body.getArguments());
    OwningOpRef<func::FuncOp> copy = whole->clone(mapping);
    CoreProgram program(*copy, core);
    if (!program.imports.empty())
      return emitError(program.imports.front().getLoc(),
                       "this value is needed on the other kind of core, but "
                       "has no hand-over; run -asctile-partition-cores first");
    program.eraseRest(*copy);
    copy->front().back().erase();

    auto region = CoreRegionOp::create(builder, function.getLoc(), core);
    region.getRegion().takeBody(copy->getBody());
    asctile::assumeSubBlocks(
        region, core == CoreKind::Cube ? 1 : vectorCoresOf(function));
    narrowFlagsToOnePipe(region);
  }
  function->removeAttr(kExplicitAttrName);
  return success();
}
