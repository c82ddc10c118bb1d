// The machines that LLVM generates code for, and the steps that it takes.

#include "Native/LLVM/Machine.h"

#include "Native/LLVM/Adjustments.h"
#include "tilewright/Support/Error.h"
#include "tilewright/native/Features.h"

#include "mlir/Target/LLVMIR/Export.h"
#include "llvm-c/Transforms/PassBuilder.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

#include <unistd.h>

using namespace llvm;
using namespace tilewright;
using namespace tilewright::native;

/// The loops are already vectorised and unrolled; what is left is to tidy them.
constexpr const char *kPasses =
    "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,"
    "loop-mssa(loop-rotate,licm),early-cse<memssa>,"
    "instcombine<no-verify-fixpoint>,adce,simplifycfg)";

static Expected<const llvm::Target &> findTarget(const Triple &triple) {
  [[maybe_unused]] static bool isInitialized = [] {
    InitializeAllTargetInfos();
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
    LLVMInitializeAArch64AsmParser();
    return true;
  }();
  std::string why;
  if (const llvm::Target *target = TargetRegistry::lookupTarget(triple, why))
    return *target;
  return makeError(ErrorKind::Environment, "this LLVM has no back end: " + why);
}

static const StringMap<bool> &hostFeatures() {
  static const StringMap<bool> features = sys::getHostCPUFeatures();
  return features;
}

bool native::hostHasSME() { return tilewrightHasSME(); }

static Expected<std::unique_ptr<MCSubtargetInfo>>
describe(const Processor &processor) {
  Triple triple(processor.triple);
  Expected<const llvm::Target &> target = findTarget(triple);
  if (!target)
    return target.takeError();
  using Info = std::unique_ptr<MCSubtargetInfo>;
  if (Info(target->createMCSubtargetInfo(triple, "", ""))
          ->isCPUStringValid(processor.name)) {
    Info info(target->createMCSubtargetInfo(triple, processor.name,
                                            processor.features));
    if (!triple.isX86() || info->checkFeatures("+64bit"))
      return info;
  }
  return makeError(ErrorKind::Usage, "LLVM knows no " + triple.getArchName() +
                                         " processor '" + processor.name + "'");
}

Expected<Processor> Processor::host(StringRef name) {
  Processor processor{sys::getProcessTriple(), name.str(), ""};
  if (name.empty()) {
    processor.name = sys::getHostCPUName();
    std::vector<std::string> features;
    for (const auto &[feature, isPresent] : hostFeatures())
      features.push_back((isPresent ? "+" : "-") + feature.str());
    llvm::sort(features);
    processor.features = join(features, ",");
  }
  auto info = describe(processor);
  if (!info)
    return info.takeError();
  if (Triple(processor.triple).isX86()) {
    // More than one core can expect to keep in a shared cache.
    processor.streamedBytes = int64_t(8) << 20;
    processor.hasScale = (*info)->checkFeatures("+avx512vl");
    processor.registers = processor.hasScale ? 32 : 16;
    processor.vectorBits = processor.hasScale               ? 512
                           : (*info)->checkFeatures("+avx") ? 256
                                                            : 128;
  }
#ifdef _SC_LEVEL2_CACHE_SIZE
  if (long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0)
    processor.cacheBytes = bytes;
#endif
  return processor;
}

Processor Processor::sme() {
  return {"aarch64-unknown-linux-gnu", "generic", "+sme"};
}

Error native::checkHostRuns(StringRef name) {
  if (name.empty())
    return Error::success();
  auto info = describe({sys::getProcessTriple(), name.str(), ""});
  if (!info)
    return info.takeError();
  for (const auto &[feature, isPresent] : hostFeatures())
    if (!isPresent && (*info)->checkFeatures("+" + feature.str()))
      return makeError(ErrorKind::Environment,
                       "code for '" + name +
                           "' cannot run here: this machine "
                           "has no " +
                           feature);
  return Error::success();
}

static Expected<std::unique_ptr<TargetMachine>>
createMachine(const Triple &triple, StringRef name, StringRef features) {
  Expected<const llvm::Target &> target = findTarget(triple);
  if (!target)
    return target.takeError();
  TargetOptions options;
  // A product and a sum round twice, as in NumPy, unless the IR fuses them.
  options.AllowFPOpFusion = FPOpFusion::Standard;
  return std::unique_ptr<TargetMachine>(target->createTargetMachine(
      triple, name, features, options, Reloc::PIC_));
}

Expected<std::string> native::translateToLLVM(mlir::Operation *source,
                                              const Processor &processor,
                                              StringRef assembly) {
  Triple triple(processor.triple);
  auto machine = createMachine(triple, processor.name, processor.features);
  if (!machine)
    return machine.takeError();
  LLVMContext context;
  std::unique_ptr<Module> module =
      mlir::translateModuleToLLVMIR(source, context, "tilewright");
  if (!module)
    return makeError(ErrorKind::Refused, "the kernel has no form in LLVM IR");
  module->setTargetTriple(triple);
  module->setDataLayout((*machine)->createDataLayout());
  module->setModuleInlineAsm(assembly);
  for (Function &function : *module) {
    if (function.isDeclaration())
      continue;
    function.addFnAttr("target-cpu", processor.name);
    function.addFnAttr("target-features", processor.features);
    function.addFnAttr(Attribute::NoUnwind);
  }

  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  Error error = unwrap(LLVMRunPasses(
      wrap(module.get()), kPasses,
      reinterpret_cast<LLVMTargetMachineRef>(machine->get()), options));
  LLVMDisposePassBuilderOptions(options);
  if (error)
    return error;
  for (Function &function : *module)
    avoidBackEndFaults(function);
  std::string text;
  raw_string_ostream(text) << *module;
  return text;
}

static SmallVector<Function *> definitionsOf(Module &module) {
  SmallVector<Function *> functions;
  for (Function &function : module)
    if (!function.isDeclaration())
      functions.push_back(&function);
  return functions;
}

/// Deals out the functions, largest first. Every share makes the same deal.
static void keepShare(Module &module, Share share) {
  for (Function *function : definitionsOf(module))
    outlineLoops(*function);
  // A block takes the back end as long as several instructions.
  constexpr size_t kBlockSize = 6;
  SmallVector<std::pair<size_t, Function *>> bySize;
  for (Function *function : definitionsOf(module))
    bySize.emplace_back(function->getInstructionCount() +
                            kBlockSize * function->size(),
                        function);
  llvm::sort(bySize, less_first());
  std::vector<size_t> loads(share.count);
  for (auto [size, function] : reverse(bySize)) {
    auto lightest = min_element(loads);
    *lightest += size;
    function->setLinkage(GlobalValue::ExternalLinkage);
    if (lightest != loads.begin() + share.index)
      function->deleteBody();
  }
}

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

  const Function &entry = *definitionsOf(*module).front();
  auto machine =
      createMachine(module->getTargetTriple(),
                    entry.getFnAttribute("target-cpu").getValueAsString(),
                    entry.getFnAttribute("target-features").getValueAsString());
  if (!machine)
    return machine.takeError();
  if (share.count > 1)
    keepShare(*module, share);
  SmallString<0> code;
  {
    raw_svector_ostream os(code);
    legacy::PassManager passes;
    (*machine)->addPassesToEmitFile(passes, os, nullptr,
                                    form == CodeForm::Object
                                        ? CodeGenFileType::ObjectFile
                                        : CodeGenFileType::AssemblyFile);
    passes.run(*module);
  }
  if (!errors.empty())
    return makeError(ErrorKind::Refused, "LLVM refused the kernel: " + errors);
  return code.str().str();
}
