// cross-passes PASS,PASS... FILE...
//
// Runs each pass on each part of each lit test, and lists the crashes. A pass
// may refuse its input. One process is many times quicker than
// `tilewright-opt`.

#include "Pipelines/Registration.h"
#include "Support/Files.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CrashRecoveryContext.h"

using namespace mlir;

static bool survives(StringRef pass, ModuleOp module) {
  return llvm::CrashRecoveryContext().RunSafely([&] {
    OwningOpRef<ModuleOp> copy = module.clone();
    PassManager passes(module->getName(), PassManager::Nesting::Implicit);
    const PassInfo *info = PassInfo::lookup(pass);
    if (!info || failed(info->addToPipeline(
                     passes, "", [](const Twine &) { return failure(); })))
      std::exit(2);
    (void)passes.run(*copy);
  });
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

  int runs = 0, crashes = 0;
  for (const char *path : llvm::ArrayRef(argv, argc).drop_front(2)) {
    std::string text = llvm::ExitOnError()(tilewright::readFile(path));
    for (StringRef part : llvm::split(text, "// -----")) {
      auto module = parseSourceString<ModuleOp>(part.str(), &context);
      if (!module)
        continue;
      size_t line =
          StringRef(text.data(), part.data() - text.data()).count('\n');
      for (StringRef pass : llvm::split(argv[1], ',')) {
        ++runs;
        if (survives(pass, *module))
          continue;
        ++crashes;
        llvm::errs() << path << ':' << line + 1 << ": -" << pass
                     << " crashed\n";
      }
    }
  }
  llvm::outs() << runs << " runs, " << crashes << " crashes\n";
  return crashes != 0;
}
