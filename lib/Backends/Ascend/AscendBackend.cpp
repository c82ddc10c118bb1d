// The Ascend back end: prints Ascend C, and builds it for the simulator with
// the host's compiler.

#include "Ascend/Emit/Printer.h"
#include "Ascend/Kernel.h"
#include "Backends/Ascend/AscendExecutable.h"
#include "Backends/Ascend/HostCompiler.h"
#include "Dialect/AscTile/Debugging.h"
#include "Pipelines/Pipelines.h"
#include "Support/Files.h"
#include "Support/Try.h"
#include "Target/Chip.h"
#include "tilewright/sim/Launch.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/Host.h"

using namespace mlir;
using namespace tilewright;
using llvm::Error;
using llvm::Expected;

namespace {

constexpr size_t kMaxCompilerOutput = 4000;

/// The simulator sees only API calls, and a loop of scalar code makes none. So
/// that such a loop can be cancelled, each gets a check, on the line it has.
std::string withCancellableLoops(StringRef source) {
  std::string text;
  for (StringRef line : llvm::split(source, '\n')) {
    StringRef code = line.ltrim();
    bool opensLoop =
        (code.starts_with("for (") || code.starts_with("while (")) &&
        code.ends_with(" {");
    text += line;
    text += opensLoop ? " ::tilewright::sim::stopIfCancelled();\n" : "\n";
  }
  return text;
}

/// The kernel, under a fixed file name for faults to cite, and its entry.
std::string translationUnitOf(const Kernel &kernel) {
  return (ascendc::kSimulatedMacros + "#line 1 \"" + kEmittedFileName + "\"\n" +
          withCancellableLoops(kernel.source) +
          sim::entrySource(kernel.source, kernel.ascend.symbol))
      .str();
}

std::vector<std::string> flagsFor(const Kernel &kernel) {
  std::vector<std::string> flags =
      sim::compilerFlags(kernel.target->chip->npuArch);
  // The precompiled header in runtime/ascend/CMakeLists.txt has these too.
  llvm::append_values(flags, "-O0", "-w", "-fPIC");
  // The system's libraries are most of a link's time, and the simulator's
  // library brings them along when the kernel is loaded.
  llvm::append_values(flags, "-pipe", "-shared", "-nostdlib");
  return flags;
}

void readPlan(func::FuncOp function, Kernel &kernel) {
  auto peaks =
      function->getAttrOfType<DictionaryAttr>(ascendc::kMemoryAttrName);
  for (const MemorySpec &spec : kernel.target->chip->memories) {
    StringRef buffer = stringifyMemory(spec.memory);
    auto peak = peaks ? peaks.getAs<IntegerAttr>(buffer) : IntegerAttr();
    if (spec.memory != Memory::FIX)
      kernel.memory.push_back({buffer.str(), peak ? peak.getInt() : 0});
  }
  if (function.getNumArguments() > kernel.parameters.size())
    if (auto bytes = function.getArgAttrOfType<IntegerAttr>(
            function.getNumArguments() - 1, ascendc::kWorkspaceAttrName))
      kernel.workspaceBytesPerBlock = std::max<int64_t>(bytes.getInt(), 1);
}

class AscendBackend : public Backend {
public:
  std::string describe(const Target &) const override {
    Expected<HostCompiler> compiler = HostCompiler::find();
    if (!compiler)
      return "compiles only: " + takeText(compiler.takeError());
    return "runs in the simulator, built with " + compiler->name();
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
    const Chip &chip = *kernel.target->chip;
    auto kind = sim::kernelKindIn(kernel.source, printed->symbol);
    int blocksPerCube = kind && kind->cubeCores ? 1 : chip.vectorCoresPerCube;
    size_t own = kernel.parameters.size();
    kernel.ascend = {
        .symbol = printed->symbol,
        .fullBlocks = int64_t{chip.cubeCores} * blocksPerCube,
        .loopsOverBlocks = function.getNumArguments() > own &&
                           function.getArgAttr(own, ascendc::kBlocksAttrName),
        .isSteeredByData = isSteeredByData(function, kernel.parameters),
        .omitsDebugOps = function->hasAttr(asctile::kOmitsDebugOps)};
    for (Location line : printed->lines)
      kernel.lineMap.push_back(callChainOf(line));
    readPlan(function, kernel);
    return success();
  }

  /// The compiler's own build is no part of this: the same text gives the same
  /// binary.
  std::string binaryKey(const Kernel &kernel) const override {
    return llvm::sys::getProcessTriple() + llvm::join(flagsFor(kernel), " ") +
           translationUnitOf(kernel);
  }

  Expected<std::string> toolchainKey() const override {
    return TW_TRY(HostCompiler::find()).fingerprint();
  }

  Expected<std::string>
  buildBinary(const Kernel &kernel,
              const std::atomic<bool> *cancel) const override {
    HostCompiler compiler = TW_TRY(HostCompiler::find());
    ScratchFolder scratch = TW_TRY(ScratchFolder::create());
    std::string source = scratch.path("kernel.cpp");
    std::string library = scratch.path("kernel.so");
    TW_TRY(writeFile(source, {translationUnitOf(kernel)}));

    std::vector<std::string> words = flagsFor(kernel);
    llvm::append_values(words, source, "-o", library, sim::libraryPath());
    SubprocessResult result = TW_TRY(compiler.run(words, cancel));
    if (result.status != 0)
      return makeError(
          ErrorKind::Environment,
          "'" + compiler.name() +
              "' could not build the kernel for the simulator:\n" +
              StringRef(result.output).take_front(kMaxCompilerOutput).rtrim());
    return readFile(library);
  }

  Expected<std::unique_ptr<Executable>> load(const Kernel &kernel,
                                             StringRef binary) const override {
    return loadAscendExecutable(kernel, binary);
  }
};

} // namespace

const Backend &tilewright::ascendBackend() {
  static const AscendBackend backend;
  return backend;
}
