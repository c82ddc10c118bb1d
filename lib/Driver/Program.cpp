// Compiles a program once for each pattern of aliasing, and launches it.

#include "tilewright/Driver/Program.h"

#include "Backends/Native/Backends.h"
#include "Dialect/AscTile/Debugging.h"
#include "Launch/ArgumentCopies.h"
#include "Launch/Backend.h"
#include "Launch/KernelCodec.h"
#include "Launch/Limits.h"
#include "Launch/Signature.h"
#include "Launch/Source.h"
#include "Support/CrashGuard.h"
#include "Support/DiskCache.h"
#include "Support/Environment.h"
#include "Support/Fork.h"
#include "Support/Installation.h"
#include "Target/Chip.h"
#include "tilewright/runtime/FloatMode.h"

#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"

#include <list>
#include <mutex>

using namespace mlir;
using namespace tilewright;
using llvm::Error;
using llvm::Expected;

namespace {

/// Goes up only if an entry of the report changes its meaning.
constexpr int kReportVersion = 1;

constexpr StringLiteral kOmitsDebugOpsDetail = "omits_debug_ops";

/// The program, compiled for one pattern of aliasing.
struct Variant {
  Aliasing aliasing;
  /// Held while compiling or loading.
  std::timed_mutex mutex;
  std::optional<Kernel> kernel;
  std::unique_ptr<Executable> executable;
  /// Once this is set, nothing above changes.
  std::atomic<bool> isLoaded = false;
};

/// What any use of the compiler needs. It folds constants with the host's
/// arithmetic.
struct CompilerScope {
  ForkDelay forkDelay;
  runtime::DefaultFloatMode floatMode;
};

/// Runs `work` once no other thread is compiling the variant.
Error withVariant(Variant &variant, const std::atomic<bool> *cancel,
                  function_ref<Error()> work) {
  if (Error error = environment::check())
    return error;
  CompilerScope scope;
  std::unique_lock lock(variant.mutex, std::defer_lock);
  while (!lock.try_lock_for(std::chrono::milliseconds(10)))
    if (cancel && *cancel)
      return makeError(ErrorKind::Cancelled, "cancelled");
  return work();
}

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

/// The target that the options name, or else the module.
Expected<const Target &> chooseTarget(ModuleOp module, const Options &options) {
  if (!options.target.empty())
    return Target::lookup(options.target);
  Attribute arch = module->getAttr(kArchAttrName);
  if (arch && !(isa<StringAttr>(arch) && Chip::lookup(cast<StringAttr>(arch))))
    return makeError(ErrorKind::Refused,
                     "the module's '" + kArchAttrName + "' names no known chip",
                     callChainOf(module.getLoc()));
  return Target::lookup(Chip::of(module).name);
}

llvm::json::Object startReport(const Kernel &kernel, int64_t blocks) {
  llvm::json::Object memory;
  for (const MemoryUse &use : kernel.memory)
    memory[use.buffer] = use.bytes;
  return llvm::json::Object{{"version", kReportVersion},
                            {"kernel", llvm::json::fixUTF8(kernel.name)},
                            {"target", kernel.target->name},
                            {"blocks", blocks},
                            {"memory", std::move(memory)}};
}

} // namespace

struct Program::State : std::enable_shared_from_this<State> {
  Error inspect(ModuleOp module, StringRef kernelName);
  Variant &variantFor(const Aliasing &aliasing);
  Error compile(Variant &variant, const std::atomic<bool> *cancel);
  Error load(Variant &variant, const std::atomic<bool> *cancel);
  Error loadBinary(Variant &variant, const std::atomic<bool> *cancel);
  Error runDebugBuild(ArrayRef<Argument> arguments, Launch launch);
  Error checkLanes(ArrayRef<Argument> arguments, Launch launch);

  const Backend &backend() const { return *target->backend; }
  DiskCache diskCache() const {
    return options.alwaysCompile ? DiskCache({}, 0)
                                 : DiskCache::fromEnvironment();
  }
  Kernel blankKernel() const {
    Kernel kernel;
    kernel.name = name;
    kernel.target = target;
    kernel.parameters = parameters;
    return kernel;
  }
  std::shared_ptr<State> sameKernelFor(const Target &other) const {
    auto state = std::make_shared<State>();
    state->source = source;
    state->target = &other;
    state->options.target = other.name;
    state->name = name;
    state->parameters = parameters;
    return state;
  }
  std::unique_ptr<ParsedModule> takeSpareModule() {
    std::unique_lock lock = lockAgainstFork();
    return std::move(spareModule);
  }
  Expected<std::unique_ptr<ParsedModule>> prepare(const Aliasing &aliasing);
  Error lower(const Aliasing &aliasing, Kernel &kernel,
              const std::atomic<bool> &isAbandoned);
  std::string reproducer(const Aliasing &aliasing);

  Source source;
  Options options;
  const Target *target = nullptr;
  std::string name;
  std::vector<Parameter> parameters;
  /// Whether `cpu` has refused the kernel's checks for undefined lanes.
  std::atomic<bool> isOnlyForChips = false;

  /// `lockAgainstFork` guards the members from here on.
  std::list<Variant> variants;
  /// The module that was parsed to inspect it, kept for the first compile.
  std::unique_ptr<ParsedModule> spareModule;
  /// The same program with the `debug` option, once a launch has needed it.
  std::shared_ptr<State> debugBuild;
  /// Likewise its checks for undefined lanes, as a program for the host.
  std::shared_ptr<State> laneChecks;
};

Error Program::State::inspect(ModuleOp module, StringRef kernelName) {
  Expected<const Target &> chosen = chooseTarget(module, options);
  if (!chosen)
    return chosen.takeError();
  target = &*chosen;
  options.target = target->name;

  Expected<func::FuncOp> kernel = findKernel(module, kernelName);
  if (!kernel)
    return kernel.takeError();
  name = kernel->getSymName();
  DiagnosticCollector diagnostics(module.getContext());
  if (failed(checkLimits(*kernel)))
    return diagnostics.takeError();
  FailureOr<std::vector<Parameter>> found = parametersOf(*kernel);
  if (failed(found))
    return diagnostics.takeError();
  parameters = std::move(*found);
  return Error::success();
}

Variant &Program::State::variantFor(const Aliasing &aliasing) {
  std::unique_lock lock = lockAgainstFork();
  for (Variant &variant : variants)
    if (variant.aliasing == aliasing)
      return variant;
  variants.emplace_back().aliasing = aliasing;
  return variants.back();
}

Expected<std::unique_ptr<ParsedModule>>
Program::State::prepare(const Aliasing &aliasing) {
  std::unique_ptr<ParsedModule> parsed = takeSpareModule();
  if (!parsed)
    if (Error error = source.parse().moveInto(parsed))
      return error;
  isolateKernel(parsed->module->lookupSymbol<func::FuncOp>(name), aliasing);
  return parsed;
}

Error Program::State::lower(const Aliasing &aliasing, Kernel &kernel,
                            const std::atomic<bool> &isAbandoned) {
  Expected<std::unique_ptr<ParsedModule>> parsed = prepare(aliasing);
  if (!parsed)
    return parsed.takeError();
  ModuleOp module = *(*parsed)->module;
  DiagnosticCollector diagnostics(module.getContext());
  PassManager passes(module->getName());
  passes.enableVerifier(options.verifyEach);
  if (options.printIRBeforeAll)
    passes.enableIRPrinting([](Pass *, Operation *) { return true; },
                            [](Pass *, Operation *) { return false; },
                            /*printModuleScope=*/false);
  backend().buildPipeline(passes, options);
  skipPassesOnce(isAbandoned, module.getContext());
  LogicalResult result = passes.run(module);
  if (isAbandoned)
    return makeError(ErrorKind::Cancelled, "cancelled");
  if (failed(result) || failed(verify(module)))
    return diagnostics.takeError();
  kernel.loweredIR = printForReading(module);
  if (Operation *function = module.lookupSymbol(name);
      function && function->hasAttr(asctile::kOmitsDebugOps))
    kernel.details[kOmitsDebugOpsDetail] = true;
  if (failed(backend().translate(module, options, kernel)) ||
      diagnostics.hasErrors())
    return diagnostics.takeError();
  kernel.remarks = diagnostics.takeRemarks();
  return Error::success();
}

std::string Program::State::reproducer(const Aliasing &aliasing) {
  std::string text;
  llvm::raw_string_ostream os(text);
  os << "// Tilewright " << version() << ": tilewright compile THIS_FILE";
  std::string settings = options.pipelineOptions();
  for (StringRef setting : llvm::split(settings, ' '))
    os << " --" << setting;
  os << '\n';
  if (auto parsed = llvm::expectedToOptional(prepare(aliasing)))
    (*parsed)->module->print(os, OpPrintingFlags().enableDebugInfo());
  return text;
}

Error Program::State::compile(Variant &variant,
                              const std::atomic<bool> *cancel) {
  if (variant.kernel)
    return Error::success();
  std::string key =
      DiskCache::keyOf({"kernel", compilerFingerprint(), backend().hostKey(),
                        source.bytes, source.fileName, name,
                        options.pipelineOptions(), variant.aliasing.key()});

  DiskCache cache = diskCache();
  bool mustRunPasses = options.printIRBeforeAll || options.verifyEach;
  Kernel kernel = blankKernel();
  std::optional<std::string> stored =
      mustRunPasses ? std::nullopt : cache.get(key);
  if (stored && decodeKernel(*stored, kernel)) {
    takeSpareModule().reset();
  } else {
    auto lowered = std::make_shared<Kernel>(blankKernel());
    auto work = [self = shared_from_this(), &variant,
                 lowered](const std::atomic<bool> &isAbandoned) {
      return self->lower(variant.aliasing, *lowered, isAbandoned);
    };
    if (Error error = runGuarded([&] { return runAbandonable(work, cancel); },
                                 [&] { return reproducer(variant.aliasing); }))
      return error;
    kernel = std::move(*lowered);
    cache.put(key, encodeKernel(kernel));
  }
  variant.kernel = std::move(kernel);
  return Error::success();
}

Error Program::State::loadBinary(Variant &variant,
                                 const std::atomic<bool> *cancel) {
  const Kernel &kernel = *variant.kernel;
  DiskCache cache = diskCache();
  // Holds the key of the latest build, for a machine that has no tools.
  std::string latest =
      DiskCache::keyOf({"binary", target->name, backend().binaryKey(kernel)});
  std::optional<std::string> tools =
      llvm::expectedToOptional(backend().toolchainKey());
  std::string key = tools ? DiskCache::keyOf({latest, *tools})
                          : cache.get(latest).value_or(latest);
  // What does not load may be from a toolchain that a wrapper hides.
  std::optional<std::string> binary = cache.get(key);
  if (binary &&
      !llvm::errorToBool(
          backend().load(kernel, *binary).moveInto(variant.executable)))
    return Error::success();

  if (Error error = runGuarded(
          [&] {
            return backend().buildBinary(kernel, cancel).moveInto(binary);
          },
          [&] { return reproducer(variant.aliasing); }))
    return error;
  cache.put(key, *binary);
  if (tools && !tools->empty())
    cache.put(latest, key);
  return backend().load(kernel, *binary).moveInto(variant.executable);
}

Error Program::State::load(Variant &variant, const std::atomic<bool> *cancel) {
  if (variant.isLoaded)
    return Error::success();
  return withVariant(variant, cancel, [&]() -> Error {
    if (variant.isLoaded)
      return Error::success();
    if (Error error = compile(variant, cancel))
      return error;
    if (Error error = loadBinary(variant, cancel))
      return error;
    variant.isLoaded = true;
    return Error::success();
  });
}

/// Runs the prints and assertions that a device's code lacks. That is done on
/// copies, so that results and times stay those of the device's code.
Error Program::State::runDebugBuild(ArrayRef<Argument> arguments,
                                    Launch launch) {
  std::unique_lock lock = lockAgainstFork();
  if (!debugBuild) {
    debugBuild = sameKernelFor(*target);
    debugBuild->options = options;
    debugBuild->options.debug = true;
    debugBuild->options.timingOnly = false;
  }
  lock.unlock();
  Variant &variant = debugBuild->variantFor(Aliasing::of(arguments));
  if (Error error = debugBuild->load(variant, launch.cancel))
    return error;
  Expected<ArgumentCopies> copies = ArgumentCopies::of(parameters, arguments);
  if (!copies)
    return copies.takeError();
  launch.profile = nullptr;
  return variant.executable->run(copies->arguments, launch,
                                 debugBuild->options);
}

/// The code for a chip holds no checks, and the simulator cannot tell a stale
/// lane from a loaded one. So the host runs those of the `cpu` target first.
Error Program::State::checkLanes(ArrayRef<Argument> arguments, Launch launch) {
  if (isOnlyForChips)
    return Error::success();
  std::unique_lock lock = lockAgainstFork();
  if (!laneChecks) {
    laneChecks = sameKernelFor(laneCheckTarget());
    Options &own = laneChecks->options;
    own.cvRatio = options.cvRatio;
    own.checkNaN = options.checkNaN;
    own.alwaysCompile = options.alwaysCompile;
    own.verifyEach = options.verifyEach;
    own.threads = options.threads;
  }
  lock.unlock();
  Variant &variant = laneChecks->variantFor(Aliasing::of(arguments));
  // What only a chip can run is left to the simulator's own poison.
  if (Error error = laneChecks->load(variant, launch.cancel))
    return llvm::handleErrors(std::move(error),
                              [&](std::unique_ptr<DriverError> cause) -> Error {
                                if (cause->kind != ErrorKind::Refused)
                                  return Error(std::move(cause));
                                isOnlyForChips = true;
                                return Error::success();
                              });
  launch.profile = nullptr;
  return variant.executable->run(arguments, launch, laneChecks->options);
}

Program::Program(std::shared_ptr<State> state) : state(std::move(state)) {}
Program::~Program() = default;

Expected<std::unique_ptr<Program>> Program::fromText(StringRef text,
                                                     StringRef fileName,
                                                     const Options &options,
                                                     StringRef kernel) {
  CompilerScope scope;
  auto state = std::make_shared<State>();
  state->options = options;
  if (Error error = Source::fromText(text, fileName).moveInto(state->source))
    return error;
  if (Error error = runGuarded(
          [&] { return state->source.parse().moveInto(state->spareModule); },
          [&] { return state->source.bytes; }))
    return error;
  if (Error error = state->inspect(*state->spareModule->module, kernel))
    return error;
  return std::unique_ptr<Program>(new Program(std::move(state)));
}

Expected<std::unique_ptr<Program>>
Program::fromModule(ModuleOp module, const Options &options, StringRef kernel) {
  CompilerScope scope;
  if (DiagnosticCollector diagnostics(module.getContext());
      failed(verify(module)))
    return diagnostics.takeError();
  auto state = std::make_shared<State>();
  state->options = options;
  if (Error error = state->inspect(module, kernel))
    return error;
  if (Error error = Source::fromModule(module).moveInto(state->source))
    return error;
  return std::unique_ptr<Program>(new Program(std::move(state)));
}

const Target &Program::target() const { return *state->target; }
const Options &Program::options() const { return state->options; }
ArrayRef<Parameter> Program::parameters() const { return state->parameters; }

std::string Program::tileIR() const {
  auto parsed = llvm::expectedToOptional(state->source.parse());
  return parsed ? printForReading(*(*parsed)->module) : std::string();
}

Expected<const Kernel &> Program::compile(const Aliasing &aliasing,
                                          const std::atomic<bool> *cancel) {
  Variant &variant = state->variantFor(aliasing);
  if (Error error = withVariant(
          variant, cancel, [&] { return state->compile(variant, cancel); }))
    return error;
  return *variant.kernel;
}

bool Program::isLoaded(ArrayRef<Argument> arguments) const {
  return state->variantFor(Aliasing::of(arguments)).isLoaded;
}

Error Program::launch(ArrayRef<Argument> arguments, const Launch &launch) {
  if (launch.blocks < 0)
    return makeError(ErrorKind::Usage, "the block count must be positive");
  if (launch.blocks > kMaxBlocks)
    return makeError(ErrorKind::Usage, Twine(launch.blocks) +
                                           " blocks is past the limit of " +
                                           Twine(kMaxBlocks) + " in a launch");
  if (Error error = environment::check())
    return error;
  if (state->options.timingOnly && !state->target->chip)
    return makeError(ErrorKind::Usage, "timing_only needs an Ascend target: " +
                                           state->target->name +
                                           " has no timing model");
  if (Error error = checkArguments(state->parameters, arguments))
    return error;
  Variant &variant = state->variantFor(Aliasing::of(arguments));
  if (Error error = state->load(variant, launch.cancel))
    return error;
  if (launch.cancel && *launch.cancel)
    return makeError(ErrorKind::Cancelled, "cancelled");

  // The threads that the launch starts inherit this.
  runtime::DefaultFloatMode floatMode;
  Launch resolved = launch;
  if (launch.blocks == 0)
    resolved.blocks =
        state->backend().coreCount(*variant.kernel, state->options);
  if (state->target->chip && !state->options.timingOnly)
    if (Error error = state->checkLanes(arguments, resolved))
      return error;
  if (variant.kernel->details.get(kOmitsDebugOpsDetail))
    if (Error error = state->runDebugBuild(arguments, resolved))
      return error;
  if (launch.profile)
    launch.profile->report = startReport(*variant.kernel, resolved.blocks);
  return variant.executable->run(arguments, resolved, state->options);
}
