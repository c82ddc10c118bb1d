// The order of the passes from tile IR or vector IR to the LLVM dialect.

#include "Pipelines/Native.h"

#include "Dialect/ArmSME/ArmSME.h"
#include "Import/Passes.h"
#include "Native/LLVM/Machine.h"
#include "Native/Passes.h"
#include "Native/SME/Passes.h"
#include "Pipelines/Pipelines.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::native;

namespace {

void addTileStage(Schedule &schedule, ConvertAscTileToVectorPassOptions machine,
                  Extent extent = Extent::WholeKernel) {
  addImportStage(schedule);
  schedule.add(createMergeSubBlocksPass(
      {.cvRatio = std::max(schedule.options.cvRatio, 1),
       .onlyToCheck = extent == Extent::OnlyChecks}));
  schedule.cleanUp();
  schedule.endStage();
  // CSE now would cost speed: a check repeats ops, so that the kernel's own
  // stay fused.
  schedule.add(
      createCheckUndefinedPass({.checkNaN = schedule.options.checkNaN}));
  if (extent == Extent::OnlyChecks)
    schedule.add(createKeepOnlyChecksPass());
  schedule.endStage();
  schedule.add(createConvertAscTileToVectorPass(machine));
  schedule.add(createSplitFunctionsPass());
  schedule.endStage();
}

void addLLVMStage(Schedule &schedule) {
  schedule.endStage();
  schedule.add(createSCFToControlFlowPass());
  schedule.add(createConvertKernelToLLVMPass());
  schedule.endStage();
}

/// Whether the module works on vectors itself, and not on tiles.
bool isVectorIR(ModuleOp module) {
  bool hasVectors = false, hasTiles = false;
  module.walk([&](Operation *op) {
    StringRef dialect = op->getName().getDialectNamespace();
    hasVectors |=
        llvm::is_contained({"vector", "arm_sme", "memref", "linalg"}, dialect);
    hasTiles |= llvm::is_contained({"asctile", "hivm"}, dialect);
  });
  return hasVectors && !hasTiles;
}

/// Brings either kind of input of the `sme` target to the same level.
struct ImportForSME : PassWrapper<ImportForSME, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ImportForSME)

  explicit ImportForSME(const Options &options) {
    Schedule tiles(fromTiles, options), vectors(fromVectors, options);
    addTileStage(tiles, {.useSME = true});
    vectors.add(createSymbolDCEPass());
    vectors.add(asctile::createImportAttributes());
    vectors.add(sme::createConvertVectorToArmSMEPass());
    vectors.add(createConvertLinalgToLoopsPass());
    vectors.add(createConvertVectorToSCFPass());
    vectors.add(sme::createConvertRunnerCallsPass());
    vectors.add(memref::createExpandStridedMetadataPass());
    vectors.add(createLowerAffinePass());
    vectors.add(createConvertIndexToLLVMPass());
    vectors.endStage();
  }

  StringRef getName() const override { return "ImportForSME"; }
  void getDependentDialects(DialectRegistry &registry) const override {
    fromTiles.getDependentDialects(registry);
    fromVectors.getDependentDialects(registry);
  }
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(
            runPipeline(isVectorIR(module) ? fromVectors : fromTiles, module)))
      signalPassFailure();
  }

  OpPassManager fromTiles{ModuleOp::getOperationName()};
  OpPassManager fromVectors{ModuleOp::getOperationName()};
};

} // namespace

void native::buildCPUPipeline(OpPassManager &passes, const Options &options,
                              Extent extent) {
  // The translation reports a processor that is not known.
  Processor processor = llvm::expectedToOptional(Processor::named(options.mcpu))
                            .value_or(Processor());
  Schedule schedule(passes, options);
  addTileStage(schedule,
               {.vectorBits = processor.vectorBits,
                .registers = processor.registers,
                .cacheBytes = processor.cacheBytes,
                .streamedBytes = processor.streamedBytes},
               extent);
  schedule.add(createExpandMathPass({.hasScale = processor.hasScale}));
  schedule.add(createCSEPass());
  addLLVMStage(schedule);
}

void native::buildSMEPipeline(OpPassManager &passes, const Options &options) {
  Schedule schedule(passes, options);
  schedule.add(std::make_unique<ImportForSME>(options));
  schedule.add(createExpandMathPass());
  schedule.endStage();
  // The entry function switches modes, so no frame has both vector lengths.
  schedule.add(sme::createEnableArmStreamingPass({.enableZA = true}));
  schedule.add(sme::createConvertVectorToLLVMPass({.enableArmSME = true}));
  schedule.endStage();
  schedule.add(sme::createAllocateArmSMETilesPass());
  schedule.canonicalize();
  schedule.endStage();
  schedule.add(sme::createConvertArmSMEToLLVMPass());
  addLLVMStage(schedule);
}

void native::registerDialects(DialectRegistry &registry) {
  registry
      .insert<affine::AffineDialect, cf::ControlFlowDialect, LLVM::LLVMDialect,
              sme::ArmSMEDialect, ub::UBDialect, vector::VectorDialect>();
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
}

void native::registerPipelines() {
  sme::registerSMEPasses();
  native::registerNativePasses();
  registerPipeline("tilewright-cpu", "All that a launch runs for the host CPU",
                   [](OpPassManager &passes, const Options &options) {
                     buildCPUPipeline(passes, options, Extent::WholeKernel);
                   });
  registerPipeline("tilewright-sme", "All that a launch runs for Arm SME",
                   buildSMEPipeline);
}
