// cross-passes PASS,PASS... FILE...
//
// Runs each pass on each part of each lit test, and lists the faults. A pass
// either leaves valid IR, or fails with an error. One process is many times
// quicker than `tilewright-opt`.

#include "Pipelines/Registration.h"
#include "Support/Files.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CrashRecoveryContext.h"

using namespace mlir;

/// What the pass does wrong on a copy of the module, if anything.
static std::string faultOf(StringRef pass, ModuleOp module) {
  std::string error;
  ScopedDiagnosticHandler handler(module.getContext(), [&](Diagnostic &shown) {
    if (shown.getSeverity() == DiagnosticSeverity::Error)
      error = shown.str();
  });
  PassManager passes(module->getName(), PassManager::Nesting::Implicit);
  // Its verifier would make invalid IR look like a refusal.
  passes.enableVerifier(false);
  const PassInfo *info = PassInfo::lookup(pass);
  if (!info || failed(info->addToPipeline(
                   passes, "", [](const Twine &) { return failure(); })))
    return "is not a pass";

  std::string fault = "crashed";
  llvm::CrashRecoveryContext().RunSafely([&] {
    OwningOpRef<ModuleOp> copy = module.clone();
    if (failed(passes.run(*copy)))
      fault = error.empty() ? "failed without an error" : "";
    else if (!error.empty())
      fault = "succeeded despite an error: " + error;
    else
      fault = failed(verify(*copy)) ? "left invalid IR: " + error : "";
  });
  return fault;
}

/// The module, each of its functions alone, since a refusal of one would hide
/// the others, and each with a caller, which relies on its signature.
static std::vector<OwningOpRef<ModuleOp>> inputsFrom(ModuleOp module) {
  std::vector<OwningOpRef<ModuleOp>> inputs;
  inputs.emplace_back(module.clone());
  for (auto function : module.getOps<func::FuncOp>()) {
    OwningOpRef<ModuleOp> alone = ModuleOp::create(module.getLoc());
    (*alone)->setAttrs(module->getAttrs());
    auto b = OpBuilder::atBlockEnd(alone->getBody());
    Location loc = b.clone(*function)->getLoc();
    if (failed(verify(*alone)))
      continue;
    inputs.emplace_back(alone->clone());
    auto caller =
        func::FuncOp::create(b, loc, "the.caller", function.getFunctionType());
    b.setInsertionPointToStart(caller.addEntryBlock());
    auto call = func::CallOp::create(b, loc, function, caller.getArguments());
    func::ReturnOp::create(b, loc, call.getResults());
    inputs.push_back(std::move(alone));
  }
  return inputs;
}

int main(int argc, char **argv) {
  if (argc < 3)
    return 2;
  DialectRegistry registry;
  tilewright::registerDialects(registry);
  tilewright::registerPasses();
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  ScopedDiagnosticHandler quiet(&context, [](Diagnostic &) {});
  llvm::CrashRecoveryContext::Enable();

  int runs = 0, faults = 0;
  for (const char *path : llvm::ArrayRef(argv, argc).drop_front(2)) {
    std::string text = llvm::ExitOnError()(tilewright::readFile(path));
    for (StringRef part : llvm::split(text, "// -----")) {
      auto module = parseSourceString<ModuleOp>(part.str(), &context);
      if (!module)
        continue;
      size_t line =
          StringRef(text.data(), part.data() - text.data()).count('\n');
      for (const OwningOpRef<ModuleOp> &input : inputsFrom(*module)) {
        for (StringRef pass : llvm::split(argv[1], ',')) {
          ++runs;
          std::string fault = faultOf(pass, *input);
          if (fault.empty())
            continue;
          ++faults;
          llvm::errs() << path << ':' << line + 1 << ": -" << pass << ' '
                       << fault << '\n';
        }
      }
    }
  }
  llvm::outs() << runs << " runs, " << faults << " faults\n";
  return faults != 0;
}
