// The machines that LLVM generates code for.

#include "Native/LLVM/Machine.h"

#include "Support/Try.h"
#include "tilewright/Support/Error.h"
#include "tilewright/native/Features.h"

#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

#include <unistd.h>

using namespace llvm;
using namespace tilewright;
using namespace tilewright::native;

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

static Expected<std::unique_ptr<MCSubtargetInfo>> describe(StringRef name) {
  Triple triple(sys::getProcessTriple());
  const llvm::Target &target = TW_TRY(findTarget(triple));
  using Info = std::unique_ptr<MCSubtargetInfo>;
  if (Info(target.createMCSubtargetInfo(triple, "", ""))
          ->isCPUStringValid(name)) {
    Info info(target.createMCSubtargetInfo(triple, name, ""));
    if (!triple.isX86() || info->checkFeatures("+64bit"))
      return info;
  }
  return makeError(ErrorKind::Usage, "LLVM knows no " + triple.getArchName() +
                                         " processor '" + name + "'");
}

/// Adds what follows from the features that it `has`.
static Processor completed(Processor processor,
                           function_ref<bool(StringRef)> has) {
  if (Triple(processor.triple).isX86()) {
    // More than one core can expect to keep in a shared cache.
    processor.streamedBytes = int64_t(8) << 20;
    processor.hasScale = has("avx512vl");
    processor.registers = processor.hasScale ? 32 : 16;
    processor.vectorBits = processor.hasScale ? 512 : has("avx") ? 256 : 128;
  }
#ifdef _SC_LEVEL2_CACHE_SIZE
  if (long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0)
    processor.cacheBytes = bytes;
#endif
  return processor;
}

const Processor &Processor::host() {
  static const Processor detected = [] {
    std::vector<std::string> features;
    for (const auto &[feature, isPresent] : hostFeatures())
      features.push_back((isPresent ? "+" : "-") + feature.str());
    llvm::sort(features);
    return completed(
        {sys::getProcessTriple(), sys::getHostCPUName().str(),
         join(features, ",")},
        [](StringRef name) { return hostFeatures().lookup(name); });
  }();
  return detected;
}

Expected<Processor> Processor::named(StringRef name) {
  if (name.empty())
    return host();
  auto info = TW_TRY(describe(name));
  return completed({host().triple, name.str(), ""}, [&](StringRef feature) {
    return info->checkFeatures("+" + feature.str());
  });
}

Processor Processor::sme() {
  return {"aarch64-unknown-linux-gnu", "generic", "+sme"};
}

Error native::checkHostRuns(StringRef name) {
  if (name.empty())
    return findTarget(Triple(sys::getProcessTriple())).takeError();
  auto info = TW_TRY(describe(name));
  for (const auto &[feature, isPresent] : hostFeatures())
    if (!isPresent && info->checkFeatures("+" + feature.str()))
      return makeError(ErrorKind::Environment,
                       "code for '" + name +
                           "' cannot run here: this machine "
                           "has no " +
                           feature);
  return Error::success();
}

Expected<std::unique_ptr<TargetMachine>>
native::createMachine(const Triple &triple, StringRef name,
                      StringRef features) {
  const llvm::Target &target = TW_TRY(findTarget(triple));
  TargetOptions options;
  // A product and a sum round twice, as in NumPy, unless the IR fuses them.
  options.AllowFPOpFusion = FPOpFusion::Standard;
  // The lesser level omits a second scheduling, which x86 cores do themselves.
  return std::unique_ptr<TargetMachine>(target.createTargetMachine(
      triple, name, features, options, Reloc::PIC_, std::nullopt,
      triple.isX86() ? CodeGenOptLevel::Less : CodeGenOptLevel::Default));
}
