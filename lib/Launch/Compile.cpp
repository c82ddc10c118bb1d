// Runs a back end's pipeline, where a bug or a cancellation does no harm.

#include "Launch/Compile.h"

#include "Support/CrashGuard.h"
#include "Support/Installation.h"
#include "Support/Remarks.h"
#include "Support/RunPasses.h"
#include "Support/Try.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tilewright;
using llvm::Error;
using llvm::Expected;

namespace {

/// Lets the pass that is running finish, and skips the pipeline's later ones.
void skipPassesOnce(const std::atomic<bool> &isAbandoned,
                    MLIRContext *context) {
  context->registerActionHandler(
      [&isAbandoned, depth = 0](function_ref<void()> run,
                                const tracing::Action &) mutable {
        if (depth++ > 0 || !isAbandoned)
          run();
        --depth;
      });
}

Error lowerModule(ModuleOp module, const Backend &backend,
                  const Options &options, Kernel &kernel,
                  const std::atomic<bool> &isAbandoned) {
  if (options.remarks)
    enableRemarks(*module.getContext());
  DiagnosticCollector diagnostics(module.getContext());
  PassManager passes(module->getName());
  if (options.printIRBeforeAll)
    passes.enableIRPrinting([](Pass *, Operation *) { return true; },
                            [](Pass *, Operation *) { return false; },
                            /*printModuleScope=*/false);
  backend.buildPipeline(passes, options);
  skipPassesOnce(isAbandoned, module.getContext());
  LogicalResult result = runPasses(passes, module, options.verifyEach);
  if (isAbandoned)
    return makeError(ErrorKind::Cancelled, "cancelled");
  if (failed(result))
    return diagnostics.takeError();
  if (options.keepsLoweredIR)
    kernel.loweredIR = printForReading(module);
  if (failed(backend.translate(module, options, kernel)) ||
      diagnostics.hasErrors())
    return diagnostics.takeError();
  kernel.remarks = diagnostics.takeRemarks();
  return Error::success();
}

/// Makes `parsed`, which may be null, a module with only this kernel as entry.
Error isolate(const Compilation &compilation, const Aliasing &aliasing,
              std::unique_ptr<ParsedModule> &parsed) {
  if (!parsed)
    parsed = TW_TRY(compilation.source->parse());
  isolateKernel(
      parsed->module->lookupSymbol<func::FuncOp>(compilation.blank.name),
      aliasing);
  return Error::success();
}

} // namespace

Expected<Kernel>
Compilation::lower(const Aliasing &aliasing, const std::atomic<bool> *cancel,
                   std::unique_ptr<ParsedModule> parsed) const {
  auto kernel = std::make_shared<Kernel>(blank);
  auto work = [*this, aliasing, kernel, given = std::move(parsed)](
                  const std::atomic<bool> &isAbandoned) mutable -> Error {
    std::jthread warming = backend->warmUp();
    // On the stack, so that a module which a crash has damaged is only leaked.
    std::unique_ptr<ParsedModule> own = std::move(given);
    TW_TRY(isolate(*this, aliasing, own));
    return lowerModule(*own->module, *backend, options, *kernel, isAbandoned);
  };
  TW_TRY(
      guard(aliasing, [&] { return runAbandonable(std::move(work), cancel); }));
  return std::move(*kernel);
}

Error Compilation::guard(const Aliasing &aliasing,
                         function_ref<Error()> work) const {
  return runGuarded(work, [&] {
    std::string text = ("// Tilewright " + version() +
                        ": tilewright compile THIS_FILE --verify-each")
                           .str();
    std::string settings = options.pipelineOptions();
    for (StringRef setting : llvm::split(settings, ' '))
      text += " --" + setting.str();
    std::unique_ptr<ParsedModule> parsed;
    if (!llvm::errorToBool(isolate(*this, aliasing, parsed)))
      text += "\n" + printForReproducing(*parsed->module);
    return text;
  });
}
