// The back ends of the `cpu` and `sme` targets.

#include "Backends/Native/Backends.h"

#include "Backends/Native/Launcher.h"
#include "Native/Passes.h"
#include "Pipelines/Native.h"
#include "Support/CrashGuard.h"
#include "Support/Environment.h"
#include "Support/Threads.h"
#include "Support/Try.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::native;
using llvm::Error;
using llvm::Expected;

namespace {

/// Compiles a kernel into `count` objects at once.
Expected<std::vector<std::string>>
generateObjects(const Kernel &kernel, size_t count,
                const std::atomic<bool> *cancel) {
  auto objects = std::make_shared<std::vector<std::string>>(count);
  auto generateAll = [objects, source = kernel.source](const auto &) {
    std::vector<std::optional<Error>> errors(objects->size());
    auto generate = [&](size_t index) {
      auto work = [&](const auto &) {
        return generateCode(source, CodeForm::Object, {index, objects->size()})
            .moveInto((*objects)[index]);
      };
      errors[index].emplace(runAbandonable(work, /*cancel=*/nullptr));
    };
    std::vector<std::jthread> others;
    for (size_t index = 1; index < objects->size(); ++index)
      others.push_back(startOnOtherCore([&, index] { generate(index); }));
    generate(0);
    others.clear();
    Error first = Error::success();
    for (std::optional<Error> &error : errors)
      if (first)
        llvm::consumeError(std::move(*error));
      else
        first = std::move(*error);
    return first;
  };
  TW_TRY(runAbandonable(generateAll, cancel));
  return std::move(*objects);
}

class NativeBackend : public Backend {
public:
  LogicalResult translate(ModuleOp lowered, const Options &options,
                          Kernel &kernel) const override {
    if (Error error = writeSource(lowered, options).moveInto(kernel.source))
      return emitError(UnknownLoc::get(lowered.getContext()))
             << takeText(std::move(error));
    recordDetails(lowered, options, kernel);
    return success();
  }

private:
  virtual Expected<std::string> writeSource(ModuleOp lowered,
                                            const Options &options) const = 0;
};

class CPUBackend : public NativeBackend {
public:
  std::string describe(const Target &) const override {
    const Processor &host = Processor::host();
    return llvm::formatv("compiled in process for {0}, with {1}-bit vectors",
                         host.name, host.vectorBits);
  }

  std::string hostKey() const override {
    const Processor &host = Processor::host();
    return host.name + host.features + std::to_string(host.cacheBytes);
  }

  void buildPipeline(OpPassManager &passes,
                     const Options &options) const override {
    buildCPUPipeline(passes, options, Extent::WholeKernel);
  }

  std::jthread warmUp() const override {
    static std::atomic_flag isWarm;
    if (environment::threads() == 1 || isWarm.test_and_set())
      return {};
    return startOnOtherCore([] {
      warmUpCodeGeneration();
      warmUpLinking();
    });
  }

  /// The objects, each after its size.
  Expected<std::string>
  buildBinary(const Kernel &kernel,
              const std::atomic<bool> *cancel) const override {
    // Each share reads the whole module, so more would gain little.
    constexpr size_t kSourceForShare = 8 << 10, kMostShares = 4;
    size_t shares = std::min({size_t(environment::threads()), kMostShares,
                              1 + kernel.source.size() / kSourceForShare});
    auto objects = TW_TRY(generateObjects(kernel, shares, cancel));
    std::string binary;
    for (const std::string &object : objects)
      binary += std::to_string(object.size()) + ":" + object;
    return binary;
  }

  Expected<std::unique_ptr<Executable>> load(const Kernel &kernel,
                                             StringRef binary) const override {
    SmallVector<StringRef> objects;
    for (size_t size = 0; !binary.consumeInteger(10, size);) {
      objects.push_back(binary.substr(1, size));
      binary = binary.substr(1 + size);
    }
    return loadObjects(kernel, objects);
  }

private:
  Expected<std::string> writeSource(ModuleOp lowered,
                                    const Options &options) const override {
    Processor processor = TW_TRY(Processor::named(options.mcpu));
    return translateToLLVM(lowered, processor, "");
  }
};

class LaneCheckBackend : public CPUBackend {
public:
  std::string hostKey() const override {
    return CPUBackend::hostKey() + " only checks";
  }

  /// Many kernels need no check, and so no code.
  std::jthread warmUp() const override { return {}; }

  void buildPipeline(OpPassManager &passes,
                     const Options &options) const override {
    buildCPUPipeline(passes, options, Extent::OnlyChecks);
  }

  LogicalResult translate(ModuleOp lowered, const Options &options,
                          Kernel &kernel) const override {
    if (lowered.getBody()->empty())
      return success();
    LogicalResult result = CPUBackend::translate(lowered, options, kernel);
    kernel.native.checksWrite =
        lowered->getAttrOfType<BoolAttr>(kOnlyChecks).getValue();
    return result;
  }
};

class SMEBackend : public NativeBackend {
public:
  std::string describe(const Target &) const override {
    if (hostHasSME())
      return "compiled in process for this machine's SME unit";
    Expected<std::string> emulator = findEmulator();
    if (emulator)
      return "emulated by " + *emulator;
    return "compiles only: " + takeText(emulator.takeError());
  }

  std::string hostKey() const override {
    return hostHasSME() ? "native" : "emulated";
  }

  void buildPipeline(OpPassManager &passes,
                     const Options &options) const override {
    buildSMEPipeline(passes, options);
  }

  Expected<std::string>
  buildBinary(const Kernel &kernel,
              const std::atomic<bool> *cancel) const override {
    auto objects = TW_TRY(generateObjects(kernel, 1, cancel));
    if (hostHasSME())
      return objects.front();
    return linkRunner(kernel, objects.front(), cancel);
  }

  Expected<std::unique_ptr<Executable>> load(const Kernel &kernel,
                                             StringRef binary) const override {
    return hostHasSME() ? loadObjects(kernel, binary)
                        : loadRunner(kernel, binary);
  }

private:
  Expected<std::string> writeSource(ModuleOp lowered,
                                    const Options &) const override {
    std::string support = TW_TRY(readRuntimeSource("support.s"));
    return translateToLLVM(lowered, Processor::sme(), support);
  }
};

} // namespace

Error tilewright::emitMachineCode(const Kernel &kernel, CodeForm form,
                                  Emitted &emitted) {
  Error error = generateCode(kernel.source, form).moveInto(emitted.contents);
  if (error || form != CodeForm::Object)
    return error;
  return writeHeader(kernel).moveInto(emitted.header);
}

const Backend &tilewright::cpuBackend() {
  static const CPUBackend backend;
  return backend;
}

const Backend &tilewright::smeBackend() {
  static const SMEBackend backend;
  return backend;
}

const Backend &tilewright::laneCheckBackend() {
  static const LaneCheckBackend backend;
  return backend;
}
