// The means by which pipelines are put together and given flags.

#include "Pipelines/Native.h"
#include "Pipelines/Pipelines.h"
#include "tilewright/Support/Error.h"
#include "tilewright/Target/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace mlir;
using namespace tilewright;

/// Where `addOptional` records its passes while `optionalPasses` is asking.
static thread_local std::set<std::string> *seenOptionalPasses = nullptr;

void Schedule::add(std::unique_ptr<Pass> pass) {
  if (pass->getOpName() == func::FuncOp::getOperationName())
    passes.addNestedPass<func::FuncOp>(std::move(pass));
  else
    passes.addPass(std::move(pass));
}

void Schedule::addOptional(std::unique_ptr<Pass> pass) {
  StringRef flag = pass->getArgument();
  if (seenOptionalPasses)
    seenOptionalPasses->insert(flag.str());
  if (!llvm::is_contained(llvm::split(options.disablePasses, ','), flag))
    add(std::move(pass));
}

void Schedule::canonicalize() { add(createCanonicalizerPass()); }

void Schedule::cleanUp() {
  canonicalize();
  add(createCSEPass());
}

void Schedule::endStage() {
  for (StringRef flag : llvm::split(options.betweenStages, ','))
    if (!flag.empty())
      add(flag == "canonicalize" ? createCanonicalizerPass()
          : flag == "cse"        ? createCSEPass()
                                 : createLoopInvariantCodeMotionPass());
}

std::vector<std::string> tilewright::optionalPasses() {
  std::set<std::string> flags;
  seenOptionalPasses = &flags;
  for (const Target &target : Target::all()) {
    Options options;
    options.target = target.name;
    options.densifyLoadStore = true;
    options.cvRatio = 2;
    OpPassManager passes(ModuleOp::getOperationName());
    if (target.chip)
      buildAscendPipeline(passes, options);
    else if (target.name == "sme")
      native::buildSMEPipeline(passes, options);
    else
      native::buildCPUPipeline(passes, options, native::Extent::WholeKernel);
  }
  seenOptionalPasses = nullptr;
  return {flags.begin(), flags.end()};
}

void tilewright::registerPipeline(
    StringRef flag, StringRef description,
    std::function<void(OpPassManager &, const Options &)> build) {
  auto parseAndBuild =
      [build = std::move(build)](
          OpPassManager &passes, StringRef text,
          function_ref<LogicalResult(const Twine &)> fail) -> LogicalResult {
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
  registerPassPipeline(
      flag, description, parseAndBuild,
      [](function_ref<void(const detail::PassOptions &)> describe) {
        describe(detail::PassOptions());
      });
}
