// Joins a source to its target, and a launch to the runs that check it first.

#include "tilewright/Driver/Program.h"

#include "Analysis/BoundsAnalysis.h"
#include "Driver/Backends.h"
#include "Export/Project.h"
#include "Launch/Layout.h"
#include "Launch/Limits.h"
#include "Launch/Variants.h"
#include "Profile/Report.h"
#include "Support/CrashGuard.h"
#include "Support/Environment.h"
#include "Support/OutputFiles.h"
#include "Support/Try.h"
#include "Target/Chip.h"

#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace tilewright;
using llvm::Error;
using llvm::Expected;

namespace {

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

Error inspect(Compilation &compilation, ModuleOp module, StringRef kernel) {
  const Target &target = TW_TRY(chooseTarget(module, compilation.options));
  compilation.blank.target = &target;
  compilation.backend = &backendOf(target);
  compilation.options.target = target.name;
  return compilation.inspect(module, kernel);
}

Compilation debugBuildOf(Compilation compilation) {
  compilation.options.debug = true;
  compilation.options.timingOnly = false;
  return compilation;
}

Compilation laneChecksOf(Compilation compilation) {
  compilation.blank.target = &llvm::cantFail(Target::lookup("cpu"));
  compilation.backend = &laneCheckBackend();
  Options given = std::exchange(compilation.options, {});
  Options &own = compilation.options;
  own.target = compilation.blank.target->name;
  own.cvRatio = given.cvRatio;
  own.checkNaN = given.checkNaN;
  own.alwaysCompile = given.alwaysCompile;
  own.verifyEach = given.verifyEach;
  own.threads = given.threads;
  return compilation;
}

/// A run before the one that counts. On copies, it changes no array.
Error runAside(Variants &variants, ArrayRef<Argument> arguments, Launch launch,
               bool onCopies) {
  const auto &variant =
      TW_TRY(variants.load(Aliasing::of(arguments), launch.cancel));
  ArgumentCopies copies{arguments, {}};
  if (onCopies)
    copies = TW_TRY(ArgumentCopies::of(variant.kernel->parameters, arguments));
  launch.profile = nullptr;
  return variant.executable->run(copies.arguments, launch,
                                 variants.compilation.options);
}

int64_t fullBlocksOf(const Kernel &kernel, const Options &options) {
  return kernel.target->chip ? kernel.ascend.fullBlocks : options.threadCount();
}

} // namespace

struct Program::State {
  explicit State(const Compilation &compilation,
                 std::unique_ptr<ParsedModule> parsed = {})
      : main(compilation, std::move(parsed)) {
    if (compilation.blank.target->chip) {
      debugBuild.emplace(debugBuildOf(compilation));
      laneChecks.emplace(laneChecksOf(compilation));
    }
  }

  Error checkLanes(ArrayRef<Argument> arguments, const Launch &launch);

  Variants main;
  std::optional<Variants> debugBuild, laneChecks;
  /// Whether `cpu` has refused the kernel's checks for undefined lanes.
  std::atomic<bool> isOnlyForChips = false;
};

/// The code for a chip holds no checks, and the simulator cannot tell a stale
/// lane from a loaded one. So the host runs those of the `cpu` target first.
Error Program::State::checkLanes(ArrayRef<Argument> arguments,
                                 const Launch &launch) {
  if (isOnlyForChips)
    return Error::success();
  auto kernel = laneChecks->compile(Aliasing::of(arguments), launch.cancel);
  Error error = !kernel || kernel->source.empty()
                    ? kernel.takeError()
                    : runAside(*laneChecks, arguments, launch,
                               kernel->native.checksWrite);
  if (!error)
    return error;
  DriverError cause = DriverError::take(std::move(error));
  // What only a chip can run is left to the simulator's own poison.
  if (cause.kind == ErrorKind::Refused)
    isOnlyForChips = true;
  // A fault of another kind has no note, and is the launch's own to report.
  else if (cause.kind != ErrorKind::KernelFault ||
           !cause.messages[0].notes.empty())
    return llvm::make_error<DriverError>(std::move(cause));
  return Error::success();
}

Program::Program(std::unique_ptr<State> state) : state(std::move(state)) {}
Program::~Program() = default;

Expected<std::unique_ptr<Program>> Program::fromText(StringRef text,
                                                     StringRef fileName,
                                                     const Options &options,
                                                     StringRef kernel) {
  CompilerScope scope;
  Compilation compilation;
  compilation.source =
      std::make_shared<Source>(TW_TRY(Source::fromText(text, fileName)));
  compilation.options = options;
  std::unique_ptr<ParsedModule> parsed;
  auto read = [&]() -> Error {
    parsed = TW_TRY(compilation.source->parse());
    return inspect(compilation, *parsed->module, kernel);
  };
  TW_TRY(runGuarded(read, [&] { return text.str(); }));
  return std::unique_ptr<Program>(
      new Program(std::make_unique<State>(compilation, std::move(parsed))));
}

Expected<std::unique_ptr<Program>>
Program::fromModule(std::unique_ptr<MLIRContext> context, ModuleOp module,
                    const Options &options, StringRef kernel) {
  CompilerScope scope;
  auto parsed = std::make_unique<ParsedModule>(std::move(context), module);
  DiagnosticCollector diagnostics(module.getContext());
  auto source = std::make_shared<Source>();
  Compilation compilation;
  compilation.source = source;
  compilation.options = options;
  auto read = [&]() -> Error {
    if (failed(verify(module)))
      return diagnostics.takeError();
    TW_TRY(inspect(compilation, module, kernel));
    return Source::fromModule(module).moveInto(*source);
  };
  TW_TRY(runGuarded(read, [&] { return printForReproducing(module); }));
  return std::unique_ptr<Program>(
      new Program(std::make_unique<State>(compilation, std::move(parsed))));
}

const Target &Program::target() const {
  return *state->main.compilation.blank.target;
}
const Options &Program::options() const {
  return state->main.compilation.options;
}
ArrayRef<Parameter> Program::parameters() const {
  return state->main.compilation.blank.parameters;
}

std::string Program::tileIR() const {
  CompilerScope scope;
  auto parsed =
      llvm::expectedToOptional(state->main.compilation.source->parse());
  return parsed ? printForReading(*(*parsed)->module) : std::string();
}

Expected<const Kernel &> Program::compile(const Aliasing &aliasing,
                                          const std::atomic<bool> *cancel) {
  return state->main.compile(aliasing, cancel);
}

bool Program::isLoaded(ArrayRef<Argument> arguments) const {
  return state->main.isLoaded(Aliasing::of(arguments));
}

Error Program::launch(ArrayRef<Argument> arguments, const Launch &launch) {
  if (launch.blocks < 0)
    return makeError(ErrorKind::Usage, "the block count must be positive");
  if (launch.blocks > kMaxBlocks)
    return makeError(ErrorKind::Usage, Twine(launch.blocks) +
                                           " blocks is past the limit of " +
                                           Twine(kMaxBlocks) + " in a launch");
  TW_TRY(environment::check());
  if (options().timingOnly && !target().chip)
    return makeError(ErrorKind::Usage,
                     "timing_only needs an Ascend target: " + target().name +
                         " has no timing model");
  TW_TRY(checkArguments(parameters(), arguments));
  const auto &variant =
      TW_TRY(state->main.load(Aliasing::of(arguments), launch.cancel));
  if (launch.cancel && *launch.cancel)
    return makeError(ErrorKind::Cancelled, "cancelled");

  // The threads that the launch starts inherit this.
  runtime::DefaultFloatMode floatMode;
  const Kernel &kernel = *variant.kernel;
  Launch resolved = launch;
  if (launch.blocks == 0)
    resolved.blocks = fullBlocksOf(kernel, options());
  if (target().chip && !options().timingOnly)
    TW_TRY(state->checkLanes(arguments, resolved));
  // The prints and assertions that a device's code lacks run on copies, so that
  // results and times stay those of that code.
  if (kernel.ascend.omitsDebugOps)
    TW_TRY(runAside(*state->debugBuild, arguments, resolved,
                    /*onCopies=*/true));
  if (launch.profile)
    launch.profile->report = profile::startReport(kernel, resolved.blocks);
  return variant.executable->run(arguments, resolved, options());
}

Error Program::exportProject(StringRef folder, const Aliasing &aliasing,
                             ArrayRef<Argument> arguments, int64_t blocks,
                             const std::atomic<bool> *cancel,
                             ArrayRef<std::string> inputs) {
  if (!target().chip)
    return makeError(ErrorKind::Usage,
                     "a project is for an Ascend target, not " + target().name);
  if (folder.empty())
    return makeError(ErrorKind::Usage, "a project needs a folder");
  bool savesLaunch = !arguments.empty();
  if (savesLaunch && options().timingOnly)
    return makeError(ErrorKind::Usage, "a project saves a launch's results, "
                                       "which 'timing-only' does not compute");
  if (savesLaunch)
    TW_TRY(checkSavable(parameters(), aliasing, arguments));
  Aliasing compiledFor = savesLaunch ? Aliasing::of(arguments) : aliasing;
  const Kernel &kernel = TW_TRY(compile(compiledFor, cancel));
  if (blocks == 0)
    blocks = fullBlocksOf(kernel, options());
  auto run = [&](ArrayRef<Argument> copies) {
    return launch(copies, {blocks, cancel});
  };
  OutputFiles files(folder, inputs);
  return writeProject(files, folder, {kernel, compiledFor, options(), tileIR()},
                      {arguments, blocks, run}, cancel);
}
