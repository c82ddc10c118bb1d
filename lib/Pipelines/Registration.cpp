// Everything is registered by name: MLIR's `registerAll*` functions would bring
// in upstream's `arm_sme` dialect and flags, which clash with ours.

#include "Pipelines/Registration.h"

#include "Ascend/Locality/Passes.h"
#include "Ascend/Lower/Passes.h"
#include "Ascend/Mixed/Passes.h"
#include "Ascend/Schedule/Passes.h"
#include "Ascend/Simplify/Passes.h"
#include "Dialect/AscTile/AscTile.h"
#include "Dialect/AscendC/AscendC.h"
#include "Dialect/HIVM/HIVMDialect.h"
#include "Import/Passes.h"
#include "Pipelines/Native.h"
#include "Pipelines/Pipelines.h"
#include "Transforms/Passes.h"
#include "tilewright/Support/Error.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tilewright;

static void registerFlag(StringRef flag, StringRef description,
                         const PassRegistryFunction &build) {
  registerPassPipeline(flag, description, build,
                       [](auto describe) { describe(detail::PassOptions()); });
}

void tilewright::registerPipeline(
    StringRef flag, StringRef description,
    std::function<void(OpPassManager &, const Options &)> build) {
  auto parseAndBuild = [build](auto &passes, StringRef text, auto fail) {
    SmallVector<StringRef> settings;
    llvm::SplitString(text, settings);
    Options options;
    for (StringRef setting : settings) {
      auto [name, value] = setting.split('=');
      if (llvm::Error error =
              options.set(name, setting.contains('=') ? value : "true"))
        return fail(takeText(std::move(error)));
    }
    build(passes, options);
    return success();
  };
  registerFlag(flag, description, parseAndBuild);
}

/// Text given by hand may not have been imported, and the pass would then take
/// masked arithmetic and reads of an accumulator to be pure.
static void registerOnValues(std::unique_ptr<Pass> (*create)()) {
  auto build = [create](auto &passes, StringRef options, auto fail) {
    std::unique_ptr<Pass> pass = create();
    if (failed(pass->initializeOptions(options, fail)))
      return failure();
    passes.addPass(asctile::createMakeValues());
    passes.addPass(std::move(pass));
    return success();
  };
  std::unique_ptr<Pass> sample = create();
  registerFlag(sample->getArgument(), sample->getDescription(), build);
}

static void registerGeneralPasses() {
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

void tilewright::registerDialects(DialectRegistry &registry) {
  registry
      .insert<asctile::AscTileDialect, ascendc::AscendCDialect,
              arith::ArithDialect, func::FuncDialect, math::MathDialect,
              memref::MemRefDialect, scf::SCFDialect, tensor::TensorDialect>();
  hivm::registerHIVMDialects(registry);
  native::registerDialects(registry);
  registerInputDialects(registry);
  func::registerInlinerExtension(registry);
}

void tilewright::registerPasses() {
  asclower::registerLowerPasses();
  registerGeneralPasses();
  asctile::registerTransformPasses();
  asctile::registerSimplifyPasses();
  asctile::registerLocalityPasses();
  asctile::registerImportPasses();
  ascendc::registerSchedulePasses();
  mixed::registerMixedPasses();
  native::registerPipelines();
  registerPipelines();
}
