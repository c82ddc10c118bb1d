// The flags of upstream's general passes.

#include "Import/Passes.h"
#include "Pipelines/Pipelines.h"

#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace tilewright;

/// Text given by hand may not have been imported, and the pass would then take
/// masked arithmetic and reads of an accumulator to be pure.
static void registerOnValues(std::unique_ptr<Pass> (*create)()) {
  std::unique_ptr<Pass> sample = create();
  registerPassPipeline(
      sample->getArgument(), sample->getDescription(),
      [create](OpPassManager &passes, StringRef options,
               function_ref<LogicalResult(const Twine &)> fail) {
        std::unique_ptr<Pass> pass = create();
        if (failed(pass->initializeOptions(options, fail)))
          return failure();
        passes.addPass(asctile::createMakeValues());
        passes.addPass(std::move(pass));
        return success();
      },
      [](function_ref<void(const detail::PassOptions &)> describe) {
        describe(detail::PassOptions());
      });
}

std::unique_ptr<Pass> tilewright::createInlinePass() {
  return createInlinerPass({}, [](OpPassManager &) {});
}

void tilewright::registerGeneralPasses() {
  registerOnValues(createCanonicalizerPass);
  registerOnValues(createCSEPass);
  registerOnValues(createLoopInvariantCodeMotionPass);
  registerOnValues(createControlFlowSinkPass);
  registerOnValues(createRemoveDeadValuesPass);
  registerOnValues(createSCCPPass);
  registerOnValues(createTopologicalSortPass);
  registerPass(createInlinePass);

  registerBubbleDownMemorySpaceCasts();
  registerCompositeFixedPointPass();
  registerGenerateRuntimeVerification();
  registerLocationSnapshot();
  registerLoopInvariantSubsetHoisting();
  registerMem2Reg();
  registerPrintIRPass();
  registerPrintOpStats();
  registerSROA();
  registerStripDebugInfo();
  registerSymbolDCE();
  registerSymbolPrivatize();
  registerViewOpGraph();
}
