// The steps from the LLVM dialect to machine code.

#include "Native/LLVM/GenerateCode.h"

#include "Native/LLVM/Adjustments.h"
#include "Native/LLVM/Spares.h"
#include "Support/Try.h"
#include "tilewright/Support/Error.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Pass.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/ScopedPrinter.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace tilewright;
using namespace tilewright::native;

Expected<std::string> native::translateToLLVM(mlir::Operation *source,
                                              const Processor &processor,
                                              StringRef assembly) {
  Triple triple(processor.triple);
  LLVMContext context;
  std::unique_ptr<Module> module =
      mlir::translateModuleToLLVMIR(source, context, "tilewright");
  if (!module)
    return makeError(ErrorKind::Refused, "the kernel has no form in LLVM IR");
  module->setTargetTriple(triple);
  module->setDataLayout(triple.computeDataLayout());
  module->setModuleInlineAsm(assembly);
  for (Function &function : *module) {
    if (function.isDeclaration())
      continue;
    function.addFnAttr("target-cpu", processor.name);
    function.addFnAttr("target-features", processor.features);
    function.addFnAttr(Attribute::NoUnwind);
  }
  tidy(*module);
  return to_string(*module);
}

namespace {

/// Gives `use` a machine for the module's processor, and then keeps it.
Expected<std::string>
withMachine(const Module &module,
            function_ref<Expected<std::string>(TargetMachine &)> use) {
  using Machines = Spares<std::unique_ptr<TargetMachine>>;
  const Function &entry =
      *find_if_not(module, std::mem_fn(&Function::isDeclaration));
  StringRef name = entry.getFnAttribute("target-cpu").getValueAsString();
  StringRef features =
      entry.getFnAttribute("target-features").getValueAsString();
  std::string kind = (name + features).str();
  std::unique_ptr<TargetMachine> machine = Machines::take(kind);
  if (!machine)
    machine = TW_TRY(createMachine(module.getTargetTriple(), name, features));
  // The slow part, which the machine would otherwise make when first asked.
  machine->getSubtargetImpl(entry);
  Expected<std::string> result = use(*machine);
  Machines::put(std::move(machine), kind);
  return result;
}

/// A back end's passes, less those over loops where `optimize` has done their
/// work, which is strength reduction.
struct CodePasses : legacy::PassManager {
  void add(Pass *pass) override {
    if (skipsLoops && pass->getPassKind() == PT_Loop)
      delete pass;
    else
      legacy::PassManager::add(pass);
  }
  bool skipsLoops = false;
};

std::string compile(Module &module, TargetMachine &machine, CodeForm form) {
  bool reducesStrength =
      form != CodeForm::OptimizedIR && module.getTargetTriple().isX86();
  optimize(module, machine, reducesStrength);
  if (form == CodeForm::OptimizedIR)
    return to_string(module);
  SmallString<0> code;
  raw_svector_ostream os(code);
  CodePasses passes;
  passes.skipsLoops = reducesStrength;
  machine.addPassesToEmitFile(passes, os, nullptr,
                              form == CodeForm::Object
                                  ? CodeGenFileType::ObjectFile
                                  : CodeGenFileType::AssemblyFile);
  passes.run(module);
  return code.str().str();
}

} // namespace

Expected<std::string> native::generateCode(StringRef source, CodeForm form,
                                           Share share) {
  LLVMContext context;
  // Without a handler, LLVM ends the process on an error.
  std::string errors;
  context.setDiagnosticHandlerCallBack(
      [](const DiagnosticInfo *diagnostic, void *text) {
        raw_string_ostream os(*static_cast<std::string *>(text));
        DiagnosticPrinterRawOStream printer(os);
        if (diagnostic->getSeverity() == DS_Error)
          diagnostic->print(printer);
      },
      &errors);
  SMDiagnostic diagnostic;
  std::unique_ptr<Module> module =
      parseAssemblyString(source, diagnostic, context);
  if (!module)
    return makeError(ErrorKind::Internal, diagnostic.getMessage());

  if (share.count > 1)
    keepShare(*module, share.index, share.count);
  Expected<std::string> code =
      withMachine(*module, [&](TargetMachine &machine) {
        return compile(*module, machine, form);
      });
  if (code && !errors.empty())
    return makeError(ErrorKind::Refused, "LLVM refused the kernel: " + errors);
  return code;
}

void native::warmUpCodeGeneration() {
  constexpr StringLiteral kLoop = R"(
    define void @loop(ptr %x, i64 %count) #0 {
      br label %test
    test:
      %i = phi i64 [0, %0], [%next, %body]
      %more = icmp slt i64 %i, %count
      br i1 %more, label %body, label %end
    body:
      %at = getelementptr float, ptr %x, i64 %i
      %old = load <32 x float>, ptr %at
      %new = fmul <32 x float> %old, splat (float 3.0)
      store <32 x float> %new, ptr %at
      %next = add i64 %i, 32
      br label %test
    end:
      ret void
    })";
  const Processor &host = Processor::host();
  std::string source = formatv(R"(target triple = "{0}"
      attributes #0 = {{ "target-cpu"="{1}" "target-features"="{2}" } {3})",
                               host.triple, host.name, host.features, kLoop);
  LLVMContext context;
  SMDiagnostic diagnostic;
  std::unique_ptr<Module> module =
      parseAssemblyString(source, diagnostic, context);
  // While one machine is in use another is made, for the second share.
  expectedToOptional(withMachine(*module, [&](TargetMachine &) {
    return withMachine(*module, [&](TargetMachine &machine) {
      return compile(*module, machine, CodeForm::Object);
    });
  }));
}
