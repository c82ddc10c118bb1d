// Lets one iteration of a stream do the work of several small ones.

#include "Ascend/Locality/Checks.h"
#include "Ascend/Locality/Iterations.h"
#include "Ascend/Schedule/MemoryProbe.h"
#include "Ascend/Traffic.h"
#include "Slicing/Tiles.h"
#include "Support/Ops.h"
#include "Support/Remarks.h"

#define GEN_PASS_DEF_MERGETRANSFERS
#include "Ascend/Locality/Passes.h"

using namespace mlir;

namespace tilewright::asctile {
namespace {

/// With less than this under way, a core waits for the latency of memory.
constexpr int64_t kSmallBytes = 8 << 10, kWantedBytes = 32 << 10;
/// The rest of UB is for slots and scratch.
constexpr int64_t kSharesOfUB = 4;

int64_t chooseFactor(scf::ForOp loop) {
  int64_t moved = 0;
  bool isPlain = !loop->hasAttr(kUnrollFactor);
  loop.getBody()->walk([&](Operation *op) {
    if (auto access = dyn_cast<GlobalAccessOpInterface>(op);
        access && isTile(access.getData()))
      moved += slicing::paddedBytes(access.getData(), Memory::UB);
    isPlain &= op->getNumRegions() == 0 &&
               llvm::none_of(op->getResults(), [](Value result) {
                 return isTile(result) && !isTileIn(result, Memory::UB);
               });
  });
  if (!isPlain || moved == 0 || moved >= kSmallBytes)
    return 1;
  int64_t factor = kWantedBytes / moved;
  for (const slicing::Demand &demand : slicing::measureByLiveness(loop))
    if (demand.bytes > 0)
      factor = std::min(factor, demand.capacity / kSharesOfUB / demand.bytes);
  return int64_t(llvm::bit_floor(uint64_t(std::max<int64_t>(factor, 1))));
}

void merge(scf::ForOp loop) {
  std::optional<int64_t> amongBlocks = strideAmongBlocks(loop);
  std::optional<int64_t> unit =
      amongBlocks ? amongBlocks : getConstantIntValue(loop.getStep());
  int64_t factor = chooseFactor(loop);
  Direction along{loop.getInductionVar(), unit.value_or(0)};
  if (factor == 1 || unit <= 0 || unit > INT32_MAX || loop.getUnsignedCmp() ||
      (amongBlocks && !canChangeBlocks(loop)) || !areIndependent(loop) ||
      !findAxes(loop, along))
    return;

  TileBuilder b(loop);
  Lookahead ahead(b, loop);
  Index first = *ahead.index(loop.getLowerBound()),
        step = ahead.index(loop.getStep())->within(1);
  Index origin = amongBlocks ? 0 : first, round = step * factor;
  Index taken =
      max(*ahead.index(loop.getUpperBound()) - origin, 0) / round * round;
  if (taken.highest() < 2 * round.lowest())
    return;
  Type type = loop.getInductionVar().getType();
  auto value = [&](Index index) {
    return index.materialize(b, b.getLoc(), type);
  };
  // With no whole round the step may not fit the counter's type.
  Value bounds[] = {value(amongBlocks ? min(first * factor, taken) : first),
                    value(origin + taken), value(clamp(taken, 1, round))};
  Value rest = value(first + taken);
  setChecksApart(loop);
  auto wide = cast<scf::ForOp>(b.clone(*loop));
  wide->setOperands(bounds);
  widen(wide, along, factor);
  loop.setLowerBound(rest);
  remarkDone(loop.getLoc(), "joined",
             Twine(factor) +
                 " small tiles move as one, while every block has so many");
}

} // namespace

TW_PASS(asctile, MergeTransfers, func::FuncOp kernel) {
  for (scf::ForOp loop : collect<scf::ForOp>(kernel))
    merge(loop);
  return success();
}

} // namespace tilewright::asctile
