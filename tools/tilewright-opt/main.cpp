// An `mlir-opt` with Tilewright's dialects, passes and pipelines.

#include "Import/Passes.h"
#include "Pipelines/Registration.h"
#include "Support/OutputFiles.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;

/// MLIR only appends passes, and `--pass-pipeline` replaces any that are there.
static void addFirst(PassManager &passes, std::unique_ptr<Pass> pass) {
  struct Slot : OpPassManager::pass_iterator {
    using OpPassManager::pass_iterator::wrapped;
  };
  passes.addPass(std::move(pass));
  std::unique_ptr<Pass> *end = Slot{passes.end()}.wrapped();
  std::rotate(end - passes.size(), end - 1, end);
}

int main(int argc, char **argv) {
  DialectRegistry registry;
  tilewright::registerDialects(registry);
  tilewright::registerPasses();
  auto [inputName, outputName] = registerAndParseCLIOptions(
      argc, argv, "Tilewright optimiser\n", registry);

  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(
        MlirOptMain(argc, argv, inputName, outputName, registry));
  llvm::InitLLVM init(argc, argv);
  // So that a pass which is run alone sees one spelling of each attribute.
  config.setPassPipelineSetupFn([asked = config](PassManager &passes) {
    if (failed(asked.setupPassPipeline(passes)))
      return failure();
    addFirst(passes, tilewright::asctile::createImportAttributes());
    return success();
  });

  std::string error, text;
  auto input = openInputFile(inputName, &error);
  llvm::ExitOnError orExit;
  if (!input)
    orExit(llvm::createStringError(error));
  // A file is replaced only on success, since it may be the input.
  bool isFile = outputName != "-";
  tilewright::OutputFiles files;
  if (isFile)
    orExit(files.addNamed(outputName, text));
  llvm::raw_string_ostream buffer(text);
  raw_ostream &os = isFile ? static_cast<raw_ostream &>(buffer) : llvm::outs();
  if (failed(MlirOptMain(os, std::move(input), registry, config)))
    return EXIT_FAILURE;
  orExit(files.commit());
}
