// Launches a kernel in the simulator, and maps its faults from the emitted
// lines back to the user's.

#include "Backends/Ascend/AscendExecutable.h"

#include "Launch/HostArray.h"
#include "Launch/Layout.h"
#include "Profile/Report.h"
#include "Support/Files.h"
#include "Support/SourceText.h"
#include "Support/Try.h"
#include "Target/Chip.h"
#include "tilewright/native/Gaps.h"
#include "tilewright/sim/Launch.h"
#include "tilewright/sim/Timing.h"

#include "llvm/Support/FormatVariadic.h"

#include <dlfcn.h>

using namespace llvm;
using namespace tilewright;

namespace {

/// Places a part of a fault in the user's source, and quotes its emitted call.
Message locate(const Kernel &kernel, const sim::FaultNote &note,
               Severity severity) {
  const CallChain *origin = kernel.originOf(note.file, note.line);
  if (!origin)
    return {severity, note.text};
  std::string quote = formatv("line {0} of the Ascend C is: {1}", note.line,
                              lineAt(kernel.source, note.line).trim());
  return {severity, note.text, *origin, {{Severity::Note, quote}}};
}

Error errorOf(const Kernel &kernel, const sim::Fault &fault) {
  if (fault.kind == sim::FaultKind::Cancelled)
    return makeError(ErrorKind::Cancelled, "cancelled");
  Message message = locate(kernel, fault.error, Severity::Error);
  message.text = std::string(sim::nameOf(fault.kind)) + ": " + message.text;
  for (const sim::FaultNote &note : fault.notes)
    message.notes.push_back(locate(kernel, note, Severity::Note));
  return make_error<DriverError>(ErrorKind::KernelFault,
                                 std::vector<Message>{std::move(message)});
}

sim::Array arrayFor(const Parameter &parameter, const Argument &argument) {
  sim::Array array{argument.data, argument.bytes, parameter.name,
                   argument.isWritable};
  if (!argument.strides.empty())
    array.firstGap =
        [layout = layoutOf(argument, sizeOf(argument.dtype))](auto... rows) {
          return tilewrightFirstGap(layout.data(), rows...);
        };
  return array;
}

void addArray(sim::LaunchOptions &launch, sim::Array array) {
  launch.arguments.push_back(reinterpret_cast<uintptr_t>(array.data));
  launch.arrays.push_back(std::move(array));
}

struct AscendExecutable : Executable {
  explicit AscendExecutable(const Kernel &kernel) : kernel(kernel) {}

  Error run(ArrayRef<Argument> arguments, const Launch &launch,
            const Options &options) override {
    sim::LaunchOptions settings;
    const std::string part = kernel.target->name.str();
    settings.part = part.c_str();
    settings.blocks = launch.blocks;
    settings.threads = options.threadCount();
    settings.checkNan = options.checkNaN;
    // Only a kernel that waits has this call, and it needs its flags set.
    bool waits = StringRef(kernel.source).contains("AscendC::DataSyncBarrier<");
    settings.flagBytes = waits ? INT64_MAX : 0;
    settings.skipArithmetic =
        options.timingOnly && !waits && !kernel.ascend.isSteeredByData;
    ArgumentCopies copies;
    if (options.timingOnly && !settings.skipArithmetic) {
      copies = TW_TRY(ArgumentCopies::of(kernel.parameters, arguments));
      arguments = copies.arguments;
    }
    settings.cancel = launch.cancel;
    if (launch.print)
      settings.print = [&](std::string_view text) { launch.print(text); };
    for (auto [parameter, argument] : zip(kernel.parameters, arguments)) {
      if (argument.isArray)
        addArray(settings, arrayFor(parameter, argument));
      else
        settings.arguments.push_back(argument.bits);
    }

    if (kernel.ascend.loopsOverBlocks) {
      bool isMixed = entry->kind.cubeCores > 0 && entry->kind.vectorCores > 0;
      settings.arguments.push_back(launch.blocks);
      settings.blocks = std::min<int64_t>(
          launch.blocks,
          isMixed ? kernel.target->chip->cubeCores : kMostDeviceBlocks);
    }

    HostArray workspace;
    if (int64_t bytes = kernel.workspaceBytesPerBlock) {
      workspace = TW_TRY(HostArray::zeros(DType::I8, {settings.blocks, bytes}));
      addArray(settings, {workspace.data(), workspace.bytes, "workspace",
                          /*writable=*/true, /*workspace=*/true});
    }

    std::unique_ptr<sim::Timer> timer;
    if (launch.profile)
      timer = sim::Timer::create(*entry, settings,
                                 sim::TimingConstants::of(entry->arch, part),
                                 launch.profile->wantsTrace);
    settings.observer = timer.get();
    sim::LaunchResult result = sim::launch(*entry, settings);
    if (result.fault)
      return errorOf(kernel, *result.fault);
    if (timer)
      profile::fillProfile(*launch.profile, kernel, timer->finish());
    return Error::success();
  }

  const Kernel &kernel;
  std::unique_ptr<void, int (*)(void *)> library{nullptr, dlclose};
  const sim::Kernel *entry = nullptr;
};

} // namespace

Expected<std::unique_ptr<Executable>>
tilewright::loadAscendExecutable(const Kernel &kernel, StringRef binary) {
  // A file of its own, since the cache may drop its entry at any time.
  ScratchFolder scratch = TW_TRY(ScratchFolder::create());
  std::string path = scratch.path("kernel.so");
  TW_TRY(writeFile(path, {binary}));
  auto loaded = std::make_unique<AscendExecutable>(kernel);
  loaded->library.reset(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL));
  if (void *library = loaded->library.get())
    loaded->entry =
        static_cast<sim::Kernel *>(dlsym(library, sim::kKernelSymbol));
  if (!loaded->entry)
    return makeError(ErrorKind::Environment,
                     "cannot load the kernel into the simulator: " +
                         Twine(dlerror()));
  return loaded;
}
