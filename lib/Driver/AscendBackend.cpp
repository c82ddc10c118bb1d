// The Ascend back end: prints Ascend C, and builds it for the simulator with
// the host's compiler.

#include "Driver/AscendExecutable.h"
#include "tilewright/Driver/Backend.h"
#include "tilewright/Driver/Files.h"
#include "tilewright/Driver/Pipelines.h"
#include "tilewright/Driver/Subprocess.h"
#include "tilewright/Target/AscendC/Printer.h"
#include "tilewright/Target/Chip.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"
#include "llvm/TargetParser/Host.h"

using namespace mlir;
using namespace tilewright;
using llvm::Error;
using llvm::Expected;

namespace {

constexpr StringLiteral kMemoryAttr = "ascendc.memory";
constexpr StringLiteral kWorkspaceAttr = "ascendc.workspace";

Expected<std::string> findHostCompiler() {
  if (const char *named = std::getenv("TILEWRIGHT_CXX"); named && *named) {
    auto path = llvm::sys::findProgramByName(named);
    if (path && llvm::sys::fs::can_execute(*path))
      return *path;
    return makeError(ErrorKind::Environment, "cannot find the C++ compiler '" +
                                                 Twine(named) +
                                                 "' that TILEWRIGHT_CXX names");
  }
  for (StringRef name : {"c++", "g++", "clang++", "clang++-22"})
    if (auto path = llvm::sys::findProgramByName(name))
      return *path;
  return makeError(ErrorKind::Environment,
                   "the simulator needs a C++ compiler; install g++ or clang, "
                   "or name one in TILEWRIGHT_CXX");
}

void readPlan(func::FuncOp function, Kernel &kernel) {
  auto peaks = function->getAttrOfType<DictionaryAttr>(kMemoryAttr);
  for (const MemorySpec &spec : kernel.target->chip->memories) {
    StringRef buffer = stringifyMemory(spec.memory);
    auto peak = peaks ? peaks.getAs<IntegerAttr>(buffer) : IntegerAttr();
    if (spec.memory != Memory::FIX)
      kernel.memory.push_back({buffer.str(), peak ? peak.getInt() : 0});
  }
  if (function.getNumArguments() > kernel.parameters.size())
    if (auto bytes = function.getArgAttrOfType<IntegerAttr>(
            function.getNumArguments() - 1, kWorkspaceAttr))
      kernel.workspaceBytesPerBlock = std::max<int64_t>(bytes.getInt(), 1);
}

class AscendBackend : public Backend {
public:
  std::string describe(const Target &) const override {
    Expected<std::string> compiler = findHostCompiler();
    if (!compiler)
      return "compiles only: " +
             DriverError::take(compiler.takeError()).messages[0].text;
    return "runs in the simulator, built with " + *compiler;
  }

  std::string hostKey() const override { return {}; }

  int64_t coreCount(const Kernel &kernel, const Options &) const override {
    const Chip &chip = *kernel.target->chip;
    return chip.cubeCores;
  }

  void buildPipeline(OpPassManager &passes,
                     const Options &options) const override {
    buildAscendPipeline(passes, options);
  }

  LogicalResult translate(ModuleOp lowered, const Options &,
                          Kernel &kernel) const override {
    auto function = lowered.lookupSymbol<func::FuncOp>(kernel.name);
    FailureOr<ascendc::PrintedKernel> printed = ascendc::printKernel(function);
    if (failed(printed))
      return failure();
    kernel.source = std::move(printed->text);
    kernel.details[kSymbolDetail] = printed->symbol;
    for (Location line : printed->lines)
      kernel.lineMap.push_back(callChainOf(line));
    readPlan(function, kernel);
    return success();
  }

  ArrayRef<StringLiteral> emitForms() const override {
    static constexpr StringLiteral kForms[] = {"ascendc"};
    return kForms;
  }

  Expected<Emitted> emit(const Kernel &kernel, StringRef) const override {
    return Emitted{kernel.source};
  }

  Expected<std::string> buildBinary(const Kernel &,
                                    const std::atomic<bool> *) const override {
    return makeError(ErrorKind::Environment, "this build has no simulator");
  }

  Expected<std::unique_ptr<Executable>> load(const Kernel &,
                                             StringRef) const override {
    return makeError(ErrorKind::Environment, "this build has no simulator");
  }
};

} // namespace

const Backend &tilewright::ascendBackend() {
  static const AscendBackend backend;
  return backend;
}
