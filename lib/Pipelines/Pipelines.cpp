// The order of the passes from tile IR to Ascend C.

#include "Pipelines/Pipelines.h"

#include "Ascend/Fit/Passes.h"
#include "Ascend/Locality/Passes.h"
#include "Ascend/Lower/Passes.h"
#include "Ascend/Mixed/Passes.h"
#include "Ascend/Schedule/Passes.h"
#include "Ascend/Simplify/Passes.h"
#include "Import/Passes.h"
#include "Transforms/Passes.h"

#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace tilewright;

void tilewright::addImportStage(Schedule &schedule) {
  using namespace asctile;
  schedule.add(createImportAttributes());
  bool isAscend = schedule.chip != nullptr;
  schedule.add(createInlinePass());
  schedule.add(createSymbolDCEPass());
  schedule.add(createExpandPatches());
  schedule.add(createLowerStorageTypes({.forChip = isAscend}));
  schedule.add(createConvertHIVMToAscTile());
  schedule.add(createImportUpstream());
  schedule.add(createMarkWaits());
  schedule.add(createWidenOffsets());
  schedule.add(createCheckScalars());
  schedule.addOptional(createFindWindows());
  // A pass that adds assertions belongs above this.
  if (isAscend && !schedule.options.debug)
    schedule.add(createStripDebug());
  // Upstream's general passes are sound from here on.
  schedule.add(createMakeValues());
  // A dead use would keep a sum out of L0C, or move a product to UB.
  schedule.canonicalize();
  schedule.add(createFormAccumulators());
  schedule.add(mixed::createExpandDumps({.useWorkspace = isAscend}));
  schedule.add(createExpandStrides());
  schedule.add(createResolveLocations());
  schedule.add(createMasksToSelects({.keepNative = isAscend}));
  schedule.add(createCheckLegality());
  schedule.add(createExpandSorts());
  schedule.endStage();
}

namespace {

void addSimplifyStage(Schedule &schedule) {
  using namespace asctile;
  schedule.add(createLegalizeElements());
  schedule.add(createDecompose());
  schedule.add(createExpandCasts());
  schedule.add(createSplitCubeLoad({.duplicateShared = true}));
  schedule.add(createCubeTransposeToLoad({.anySource = true}));
  schedule.add(createLegalizeMatmul());
  schedule.canonicalize();
  schedule.addOptional(createFoldCast());
  schedule.addOptional(createTransformMathOps());
  schedule.add(createTransformStoreFixpipe());
  schedule.add(createDetectBiasLoad());
  if (schedule.chip->has(Feature::StridedLoad)) {
    schedule.addOptional(createVectorTransposeToLoad());
    schedule.addOptional(createUnscalarizeReduction());
  }
  schedule.cleanUp();
  // The later ones hide how the kernel's windows move.
  schedule.addOptional(createMarkStreams());
  schedule.addOptional(createMergeTransfers());
  schedule.addOptional(createOrderTiles());
  schedule.addOptional(createStageProducts());
  schedule.cleanUp();
}

void addMixPasses(Schedule &schedule) {
  using namespace mixed;
  schedule.add(createLegalizeCubeMoves());
  schedule.add(createPartitionCores({.cvRatio = schedule.options.cvRatio}));
  schedule.add(createPipelineCores({.depth = schedule.options.cvDepth}));
  schedule.add(createSplitSubBlocks());
  schedule.cleanUp();
}

void addPadStage(Schedule &schedule) {
  // From here on each kind of core has its own program.
  if (schedule.options.insertSync)
    schedule.add(mixed::createInsertCrossCoreSync());
  schedule.add(mixed::createSeparateCores());
  // After slicing, which cuts a reduction or a quotient better than its steps.
  schedule.addOptional(asctile::createChooseVectorForms());
  schedule.addOptional(asctile::createSplitWords());
  schedule.addOptional(asctile::createPadTiles());
}

void addUnrollStage(Schedule &schedule) {
  using namespace asctile;
  bool densify = schedule.options.densifyLoadStore;
  if (densify)
    schedule.add(createTagUnrollGroups());
  schedule.addOptional(createUnrollLoop());
  schedule.cleanUp();
  if (!densify)
    return;
  schedule.addOptional(createPromotePureOps());
  schedule.canonicalize();
  schedule.add(createDensifyUnrollGroups());
}

void addLowerStage(Schedule &schedule) {
  using namespace asclower;
  schedule.add(mixed::createLowerHandOvers());
  schedule.add(createFormMasksPass());
  schedule.add(createExpandMathPass());
  schedule.add(createRedressI1TensorPass());
  schedule.add(createLowerArithPass());
  schedule.add(createLowerArithBinaryPass());
  schedule.add(createLowerAtomicPass());
  schedule.add(createLowerAscTileDataTransferPass());
  schedule.add(createLowerAscTilePass());
  schedule.add(createLowerAscTileI1Pass());
  schedule.add(createLowerMathPass());
  schedule.add(createLowerSCFPass());
  schedule.add(createDisplaceConcatPass());
  schedule.canonicalize();
  schedule.add(createRealizeConversionCastPass());
  schedule.add(createExpandMaskPass());
  schedule.add(createLegalizePass());
  schedule.cleanUp();
}

/// What decides how much memory a lowered kernel needs.
void addBufferPasses(Schedule &schedule) {
  schedule.addOptional(ascendc::createFuseInstructionsPass());
  schedule.add(ascendc::createPlaceCarriedTilesPass());
  schedule.addOptional(ascendc::createCoalesceCopiesPass());
  schedule.addOptional(ascendc::createHoistInvariantsPass());
  schedule.addOptional(ascendc::createPrefetchPass());
  schedule.addOptional(ascendc::createComputeInPlacePass());
  schedule.addOptional(ascendc::createAssignSlotsPass(
      {.multiBuffer = schedule.options.multiBuffer}));
}

void addScheduleStage(Schedule &schedule) {
  // Slots decide the plan, and addresses decide the synchronisation.
  addBufferPasses(schedule);
  schedule.addOptional(ascendc::createSpreadBanksPass());
  schedule.add(ascendc::createPlanMemoryPass());
  if (schedule.options.insertSync)
    schedule.add(ascendc::createInsertSyncPass());
  schedule.add(ascendc::createFlushScalarCachePass());
  // A workspace belongs to a started block, and serves all that it loops over.
  schedule.add(ascendc::createLoopOverBlocksPass());
  schedule.add(mixed::createPackWorkspace());
}

/// Slicing measures a kernel by taking a copy of it this far.
slicing::AddLowering loweringFor(const Options &options) {
  return [options](OpPassManager &passes, const Chip &chip) {
    Schedule schedule(passes, options);
    schedule.chip = &chip;
    // The last passes of the slicing stage are still to come.
    schedule.endStage();
    for (auto *add : {addPadStage, addUnrollStage, addLowerStage}) {
      add(schedule);
      schedule.endStage();
    }
    addBufferPasses(schedule);
  };
}

void addSliceStage(Schedule &schedule) {
  const Options &options = schedule.options;
  schedule.add(slicing::createTileCubeVectorLoop(
      {.cubeCount = unsigned(options.tileMixCubeLoop),
       .vectorCount = unsigned(options.tileMixVectorLoop)},
      loweringFor(options)));
  if (options.fit) {
    schedule.add(mixed::createSortLongRows());
    schedule.add(slicing::createFitTiles(loweringFor(options)));
  }
  schedule.addOptional(mixed::createKeepHandOversOnChip(loweringFor(options)));
}

/// What follows `-asctile-fit-accumulators`, until the kernel fits or does not.
slicing::AddLowering fittingFor(const Options &options) {
  return [options](OpPassManager &passes, const Chip &chip) {
    Schedule schedule(passes, options);
    schedule.chip = &chip;
    addMixPasses(schedule);
    schedule.endStage();
    addSliceStage(schedule);
  };
}

void addMixStage(Schedule &schedule) {
  if (schedule.options.fit)
    schedule.add(slicing::createFitAccumulators(fittingFor(schedule.options)));
  addMixPasses(schedule);
}

struct Stage {
  StringLiteral flag;
  StringLiteral description;
  void (*add)(Schedule &);
};

constexpr Stage kAscendStages[] = {
    {"tilewright-simplify", "Ascend stage 2: simplify and fuse tile ops",
     addSimplifyStage},
    {"tilewright-mix", "Ascend stage 3: partition and pipeline mixed kernels",
     addMixStage},
    {"tilewright-slice", "Ascend stage 4: tile stage loops and fit tiles",
     addSliceStage},
    {"tilewright-pad", "Ascend stage 5: pad tiles to the hardware's alignment",
     addPadStage},
    {"tilewright-unroll", "Ascend stage 6: unroll and densify", addUnrollStage},
    {"tilewright-lower", "Ascend stage 7: lower to ascendc and legalise",
     addLowerStage},
    {"tilewright-schedule", "Ascend stage 8: plan memory and synchronise",
     addScheduleStage},
};

/// For a target that is no chip, the first pass reports the error.
Schedule startOnChip(OpPassManager &passes, const Options &options) {
  Schedule schedule(passes, options);
  if (!schedule.chip)
    schedule.chip = &Chip::all().front();
  schedule.add(createSelectChipPass(options.target));
  return schedule;
}

void addAllStages(Schedule &schedule) {
  addImportStage(schedule);
  for (const Stage &stage : kAscendStages) {
    stage.add(schedule);
    schedule.endStage();
  }
}

} // namespace

void tilewright::buildAscendPipeline(OpPassManager &passes,
                                     const Options &options) {
  Schedule schedule = startOnChip(passes, options);
  addAllStages(schedule);
}

std::set<StringRef> tilewright::optionalPasses() {
  std::set<StringRef> flags;
  for (const Chip &chip : Chip::all()) {
    OpPassManager passes(ModuleOp::getOperationName());
    Options options{.target = chip.name.str(), .densifyLoadStore = true};
    Schedule schedule(passes, options);
    addAllStages(schedule);
    flags.insert(schedule.optionalFlags.begin(), schedule.optionalFlags.end());
  }
  return flags;
}

void tilewright::registerPipelines() {
  registerPass([] { return createSelectChipPass(); });
  registerPass([] { return slicing::createTileCubeVectorLoop(); });
  registerPass([] { return slicing::createFitTiles(loweringFor({})); });
  registerPass([] { return slicing::createFitAccumulators(fittingFor({})); });
  registerPipeline("tilewright-ascend",
                   "All that a launch runs for an Ascend chip",
                   buildAscendPipeline);
  registerPipeline("tilewright-import",
                   "Stage 1 of every target: inline and check the tile IR",
                   [](OpPassManager &passes, const Options &options) {
                     Schedule schedule(passes, options);
                     addImportStage(schedule);
                   });
  for (const Stage &stage : kAscendStages)
    registerPipeline(stage.flag, stage.description,
                     [&stage](OpPassManager &passes, const Options &options) {
                       Schedule schedule = startOnChip(passes, options);
                       stage.add(schedule);
                       schedule.endStage();
                     });
}
