// Verifying after every pass is slow. So only the outcome is verified, and if
// that is invalid the passes run again on a copy, to find the one to blame.

#include "Support/RunPasses.h"

#include "Support/Assert.h"
#include "Support/CrashGuard.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"

using namespace mlir;
using namespace tilewright;

namespace {

/// What the verifier has against `op`, which is kept from the user's errors.
std::optional<std::string> findFlaw(Operation *op) {
  std::string flaw;
  ScopedDiagnosticHandler handler(op->getContext(), [&](Diagnostic &found) {
    if (flaw.empty())
      flaw = found.str();
  });
  return failed(verify(op)) ? std::optional(flaw) : std::nullopt;
}

/// What has no flag is MLIR's adaptor around nested passes.
struct PassWatcher : PassInstrumentation {
  void runBeforePass(Pass *pass, Operation *) override {
    if (!pass->getArgument().empty())
      runningPasses().push_back(pass->getArgument());
  }
  void runAfterPassFailed(Pass *pass, Operation *) override {
    if (!pass->getArgument().empty())
      runningPasses().pop_back();
  }
  void runAfterPass(Pass *pass, Operation *op) override {
    if (pass->getArgument().empty())
      return;
    if (std::optional<std::string> flaw =
            verifiesEach ? findFlaw(op) : std::nullopt)
      llvm::reportFatalInternalError("the IR became invalid (" + Twine(*flaw) +
                                     ")");
    runningPasses().pop_back();
  }

  bool verifiesEach = false;
};

} // namespace

LogicalResult tilewright::runPasses(PassManager &passes, ModuleOp module,
                                    bool verifyEach) {
  auto owner = std::make_unique<PassWatcher>();
  PassWatcher &watcher = *owner;
  watcher.verifiesEach = verifyEach;
  passes.addInstrumentation(std::move(owner));
  passes.enableVerifier(false);

  OwningOpRef<ModuleOp> input = module.clone();
  LogicalResult result = passes.run(module);
  if (!findFlaw(module))
    return result;
  // Even a refusal may be only the effect of an earlier pass's mistake.
  watcher.verifiesEach = true;
  ScopedDiagnosticHandler quiet(module.getContext(), [](Diagnostic &) {});
  (void)passes.run(*input);
  if (succeeded(result))
    TW_UNREACHABLE("the passes leave a valid module");
  return result;
}
