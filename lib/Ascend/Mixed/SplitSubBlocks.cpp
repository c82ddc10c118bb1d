// -asctile-split-sub-blocks: gives each of the two vector cores half of the
// vector work. Each store seeds an axis, which the slicing interface follows
// back to the loads. A store with no such axis is left to the first core.

#include "Ascend/Mixed/Builders.h"
#include "Ascend/Mixed/Cores.h"
#include "Dialect/AscTile/ElementOps.h"
#include "Slicing/Axis.h"

#define GEN_PASS_DEF_SPLITSUBBLOCKS
#include "Ascend/Mixed/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::asctile;
using namespace tilewright::mixed;

namespace {

/// Whether running `op` on both vector cores would do something twice.
bool mustRunOnce(Operation *op) {
  return fixedCoreOf(op) == CoreKind::Vector && op->getNumResults() == 0 &&
         !isMemoryEffectFree(op);
}

int64_t halfOf(const slicing::Axis &axis) {
  int64_t half = llvm::divideCeil(axis.extent, 2);
  int64_t unpadded = llvm::alignTo(half, axis.preferredGranule);
  if (unpadded < axis.extent && (axis.canClip || 2 * unpadded == axis.extent))
    return unpadded;
  return llvm::alignTo(half, axis.granule);
}

class Splitter {
public:
  explicit Splitter(func::FuncOp function)
      : function(function), isExplicit(function->hasAttr(kExplicitAttrName)) {}

  void run() {
    auto seeds = llvm::filter_to_vector(collect(function), [&](Operation *op) {
      return mustRunOnce(op) && isOurs(op);
    });
    for (Operation *seed : seeds)
      if (!done.contains(seed) && !trySplit(seed))
        leaveToFirstCore(seed);
  }

private:
  /// A kernel that names sub-blocks shares its work out itself, except under
  /// `cv_strategy`.
  bool isOurs(Operation *op) const {
    return !isExplicit || op->hasAttr(kCVStrategy);
  }

  bool trySplit(Operation *seed) {
    SmallVector<slicing::OpAxis> candidates = slicing::getAxes(seed);
    auto hint = seed->getAttrOfType<DistribModeAttr>(kCVStrategy);
    if (hint && hint.getValue() == DistribMode::SplitByN)
      std::reverse(candidates.begin(), candidates.end());
    for (const slicing::OpAxis &candidate : candidates) {
      slicing::Axis axis =
          slicing::traceAxis(seed, candidate, [](Operation *) { return true; });
      if (canSplit(axis)) {
        split(axis);
        return true;
      }
    }
    return false;
  }

  bool canSplit(const slicing::Axis &axis) const {
    if (!axis.obstacles.empty() || !axis.isParallel() || !axis.inputs.empty() ||
        !axis.outputs.empty())
      return false;
    int64_t half = halfOf(axis);
    if (half >= axis.extent || (2 * half != axis.extent && !axis.canClip))
      return false;
    // An op is halved once. The later of two scattered slabs or lanes must win.
    return llvm::none_of(llvm::make_first_range(axis.ops), [&](Operation *op) {
      return (op->getNumRegions() == 0 && done.contains(op)) ||
             (isa<ScatterOp, StoreElementsOp>(op) && !tileAtomicKindOf(op)) ||
             (mustRunOnce(op) && !isOurs(op));
    });
  }

  void split(const slicing::Axis &axis) {
    int64_t half = halfOf(axis);
    MixBuilder builder(&function.front().front());
    Index offset = builder.subBlock() * half;
    slicing::Slice slice{.offset = builder.value(offset), .size = half};
    if (2 * half != axis.extent)
      slice.valid = builder.value(min(axis.extent - offset, half));

    for (const auto &[op, opAxis] : axis.ops) {
      done.insert(op);
      const slicing::GlobalRange &range = opAxis.global;
      // Windows that start at multiples of their size agree on who owns what.
      if (range.view &&
          (!range.start || offsetBounds(range.start).isMultipleOf(axis.extent)))
        op->setAttr(kPartAttrName, builder.getDenseI64ArrayAttr(
                                       {range.dim, half, axis.extent}));
    }
    slicing::narrow(axis, slice);
  }

  void leaveToFirstCore(Operation *op) {
    done.insert(op);
    if (isa<GlobalAccessOpInterface>(op))
      op->setAttr(kPartAttrName, Builder(op).getDenseI64ArrayAttr({}));
    restrictToSubBlock(op, 0);
  }

  func::FuncOp function;
  bool isExplicit;
  DenseSet<Operation *> done;
};

} // namespace

TW_PASS(mixed, SplitSubBlocks, func::FuncOp function) {
  if (isMixed(function) && vectorCoresOf(function) != 1)
    Splitter(function).run();
  return success();
}
