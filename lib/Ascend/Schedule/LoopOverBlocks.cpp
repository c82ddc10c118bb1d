// Wraps each core's code in a loop over the blocks that fall to it.

#include "Ascend/CallBuilder.h"
#include "Ascend/Kernel.h"
#include "Dialect/AscendC/CubeOps.h"
#include "Transforms/Calls.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#define GEN_PASS_DEF_LOOPOVERBLOCKSPASS
#include "Ascend/Schedule/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

namespace {

/// The cube core waits for the vector cores, and they for it, on the flags that
/// every barrier within a block uses.
void meetOtherCores(CallBuilder &calls, CoreKind core) {
  bool isCube = core == CoreKind::Cube;
  int64_t toCube = calls.chip.crossCoreFlags - kToCube;
  int64_t toVector = calls.chip.crossCoreFlags - kToVector;
  if (!isCube)
    calls.create<CrossCoreSetFlagOp>(core, Pipe::MTE3, toCube);
  calls.create<CrossCoreWaitFlagOp>(core, Pipe::MTE2,
                                    isCube ? toCube : toVector);
  if (calls.chip.has(Feature::CrossCoreWaitIsPerPipe))
    calls.create<PipeBarrierOp>(Pipe::ALL);
  if (isCube)
    calls.create<CrossCoreSetFlagOp>(core, Pipe::FIX, toVector);
}

/// `owner` is the kernel or one of its core regions.
void loopOverBlocks(Operation *owner, Value blocks) {
  Block &code = owner->getRegion(0).front();
  auto region = dyn_cast<CoreRegionOp>(owner);
  auto builder = OpBuilder::atBlockBegin(&code);
  CallBuilder calls(builder, owner);
  Type i32 = blocks.getType();
  Value first = calls.create<GetBlockIdxOp>(i32);
  Value started = calls.create<GetBlockNumOp>(i32);
  for (auto [value, name] :
       {std::pair(first, "first_block"), {started, "started_blocks"}})
    value.setLoc(NameLoc::get(builder.getStringAttr(name), calls.loc));

  auto loop = calls.create<scf::ForOp>(first, blocks, started);
  loop->setAttr(kBlocksAttrName, builder.getUnitAttr());
  Block &body = *loop.getBody();
  body.getOperations().splice(
      body.begin(), code.getOperations(), std::next(loop->getIterator()),
      region ? code.end() : code.getTerminator()->getIterator());
  Value block = loop.getInductionVar();
  block.setLoc(NameLoc::get(builder.getStringAttr("block"), calls.loc));
  loop.walk([&](GetBlockIdxOp query) { replace(query, block); });
  loop.walk([&](GetBlockNumOp query) { replace(query, blocks); });

  builder.setInsertionPointToStart(&body);
  Value isLater =
      calls.create<arith::CmpIOp>(arith::CmpIPredicate::ne, block, first);
  calls.when({builder, isLater}, [&] {
    calls.create<PipeBarrierOp>(Pipe::ALL);
    if (region)
      meetOtherCores(calls, region.getKind());
  });
}

} // namespace

TW_PASS(ascendc, LoopOverBlocksPass, func::FuncOp kernel) {
  if (failed(refuseCalls(kernel)))
    return failure();
  auto keepsBlocks = [](Operation *op) {
    return isa<SyncAllOp>(op) || op->hasAttr(kBlocksAttrName);
  };
  if (!kernel.getBody().hasOneBlock() || kernel.getNumResults() > 0 ||
      anyWithin(kernel, keepsBlocks))
    return success();

  SmallVector<CoreRegionOp> regions(kernel.getOps<CoreRegionOp>());
  for (Operation &op : kernel.front())
    if (!regions.empty() && isa<GetBlockIdxOp, GetBlockNumOp>(op))
      return op.emitError(
          "in a mixed kernel, only a core region may ask for its block");

  Builder builder(kernel);
  Value blocks = addHiddenParameter(kernel, "blocks", builder.getI32Type(),
                                    {kBlocksAttrName, builder.getUnitAttr()},
                                    kernel.getLoc());
  if (regions.empty())
    loopOverBlocks(kernel, blocks);
  for (CoreRegionOp region : regions)
    loopOverBlocks(region, blocks);
  return success();
}
