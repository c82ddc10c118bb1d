// Links a kernel into this process with ORC, and launches it. ORC's C interface
// does all that is needed, and compiles in a tenth of the time.

#include "Backends/Native/Launcher.h"
#include "Backends/Native/Lines.h"
#include "Native/LLVM/Machine.h"
#include "Native/LLVM/Spares.h"
#include "Native/Passes.h"
#include "Support/Try.h"
#include "tilewright/native/Gaps.h"
#include "tilewright/native/Pool.h"

#include "llvm-c/Core.h"
#include "llvm-c/LLJIT.h"

#include <chrono>
#include <dlfcn.h>
#include <map>
#include <mutex>
#include <thread>

using namespace tilewright;
using namespace tilewright::native;
using llvm::Error;
using llvm::StringRef;

namespace {

struct DisposeJIT {
  void operator()(LLVMOrcLLJITRef jit) const {
    llvm::consumeError(llvm::unwrap(LLVMOrcDisposeLLJIT(jit)));
  }
};
using JIT = std::unique_ptr<LLVMOrcOpaqueLLJIT, DisposeJIT>;

/// Keeps apart the lines of blocks that run together.
struct Output {
  static void print(TilewrightContext *context, const char *text, int64_t kind,
                    int64_t bits) {
    auto &output = *static_cast<Output *>(context->host);
    TilewrightNumber number;
    std::scoped_lock lock(output.mutex);
    output.threads.try_emplace(std::this_thread::get_id(), output.launch)
        .first->second.add(tilewrightFormat(&number, text, kind, bits));
  }

  const Launch &launch;
  std::mutex mutex = {};
  std::map<std::thread::id, Lines> threads = {};
};

/// A thread that holds the lock of atomic updates is not in a forked child.
[[maybe_unused]] const int forkHook = pthread_atfork(nullptr, nullptr, [] {
  *tilewrightLaunch(nullptr, nullptr, 0, 0).context.lock = 0;
});

class InProcess : public Executable {
public:
  InProcess(const Kernel &kernel, JIT jit, TilewrightEntry *entry)
      : kernel(kernel), jit(std::move(jit)), entry(entry) {}

  Error run(llvm::ArrayRef<Argument> arguments, const Launch &launch,
            const Options &options) override {
    const NativeDetails &details = kernel.native;
    TW_TRY(checkBlockCount(details, launch.blocks));
    llvm::SmallVector<size_t, 16> starts;
    Words words = packArguments(arguments, details.isRanked, starts);
    TilewrightLaunch job = tilewrightLaunch(entry, words.data(), launch.blocks,
                                            details.scratchBytes);
    job.context.findGap = tilewrightFindGap;
    job.context.layouts = &words[starts.back()];
    Output output{launch};
    job.context.print = Output::print;
    job.context.host = &output;
    if (launch.cancel)
      job.context.stop = reinterpret_cast<const volatile char *>(launch.cancel);

    using Clock = std::chrono::steady_clock;
    Clock::time_point start =
        launch.profile ? Clock::now() : Clock::time_point();
    // On one thread, what the blocks print comes out in their order.
    bool isSerial = launch.blocks == 1 || details.prints;
    if (details.hasBarrier)
      tilewrightRunTogether(&job);
    else if (details.polls)
      tilewrightRunWaiting(&job, isSerial ? 1 : options.threadCount());
    else
      runOnPool(job, isSerial ? 1 : options.threadCount());
    if (launch.profile)
      launch.profile->report["wall_microseconds"] =
          std::chrono::duration<double, std::micro>(Clock::now() - start)
              .count();

    for (Lines &lines : llvm::make_second_range(output.threads))
      lines.finish();
    if (launch.cancel && *launch.cancel)
      return makeError(ErrorKind::Cancelled, "cancelled");
    return explainFault(kernel, job.context, job.faultBlock);
  }

private:
  const Kernel &kernel;
  JIT jit;
  TilewrightEntry *entry;
};

/// A processor without f16 conversions calls these. Loaded into Python, the
/// library that has them is not among the process's global symbols.
Error defineConversionHelpers(LLVMOrcLLJITRef jit) {
  llvm::SmallVector<LLVMOrcCSymbolMapPair> symbols;
  for (const char *name : {"__extendhfsf2", "__truncsfhf2"})
    if (void *address = dlsym(RTLD_DEFAULT, name))
      symbols.push_back({LLVMOrcLLJITMangleAndIntern(jit, name),
                         {reinterpret_cast<uintptr_t>(address),
                          {LLVMJITSymbolGenericFlagsExported, 0}}});
  return llvm::unwrap(LLVMOrcJITDylibDefine(
      LLVMOrcLLJITGetMainJITDylib(jit),
      LLVMOrcAbsoluteSymbols(symbols.data(), symbols.size())));
}

llvm::Expected<JIT> takeJIT() {
  if (JIT spare = Spares<JIT>::take())
    return spare;
  LLVMOrcLLJITRef created = nullptr;
  TW_TRY(llvm::unwrap(LLVMOrcCreateLLJIT(&created, nullptr)));
  JIT jit(created);
  TW_TRY(defineConversionHelpers(created));
  return jit;
}

} // namespace

void native::warmUpLinking() {
  if (std::optional<JIT> jit = llvm::expectedToOptional(takeJIT()))
    Spares<JIT>::put(std::move(*jit));
}

llvm::Expected<std::unique_ptr<Executable>>
native::loadObjects(const Kernel &kernel, llvm::ArrayRef<StringRef> objects) {
  TW_TRY(checkHostRuns(kernel.native.processor));
  JIT jit = TW_TRY(takeJIT());
  for (StringRef object : objects)
    TW_TRY(llvm::unwrap(LLVMOrcLLJITAddObjectFile(
        jit.get(), LLVMOrcLLJITGetMainJITDylib(jit.get()),
        LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data(), object.size(),
                                                  "kernel"))));
  LLVMOrcExecutorAddress address = 0;
  TW_TRY(llvm::unwrap(LLVMOrcLLJITLookup(jit.get(), &address,
                                         entryNameOf(kernel.name).c_str())));
  return std::make_unique<InProcess>(
      kernel, std::move(jit), reinterpret_cast<TilewrightEntry *>(address));
}
