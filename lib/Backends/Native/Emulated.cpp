// Runs an SME kernel under QEMU: links it with the runner, and passes the
// arrays through a file.

#include "Backends/Native/Exchange.h"
#include "Backends/Native/Launcher.h"
#include "Backends/Native/Lines.h"
#include "Native/Passes.h"
#include "Support/DiskCache.h"
#include "Support/Environment.h"
#include "Support/Files.h"
#include "Support/Installation.h"
#include "Support/Subprocess.h"
#include "Support/Try.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tilewright;
using namespace tilewright::native;

namespace {

/// The command that compiles and links C for AArch64 Linux.
Expected<std::vector<std::string>> findCrossCompiler() {
  if (std::optional<std::string> clang = findProgram({"clang-22", "clang"}))
    return std::vector<std::string>{*clang, "--target=aarch64-linux-gnu",
                                    "-fuse-ld=lld", "-Qunused-arguments"};
  if (std::optional<std::string> gcc = findProgram({"aarch64-linux-gnu-gcc"}))
    return std::vector<std::string>{*gcc};
  return makeError(ErrorKind::Environment,
                   "running on the sme target needs clang and lld, or "
                   "aarch64-linux-gnu-gcc, and neither is on PATH");
}

Expected<std::string> compile(std::vector<std::string> command,
                              ArrayRef<std::string> arguments,
                              const std::string &output,
                              const std::atomic<bool> *cancel) {
  append_range(command, arguments);
  // LLVM's tools take a `%` in an output's path for a wildcard, so they get
  // none.
  command.insert(
      command.begin(),
      {"/usr/bin/env", "-C", sys::path::parent_path(output).str(), "TMPDIR=."});
  command.insert(command.end(), {"-o", sys::path::filename(output).str()});
  SubprocessResult result = TW_TRY(runSubprocess(command, cancel));
  // As lld and GNU ld word it.
  for (StringRef sign : {"undefined symbol: ", "undefined reference to `"})
    if (StringRef name = StringRef(result.output).split(sign).second;
        result.status != 0 && !name.empty())
      return makeError(ErrorKind::Refused,
                       "the kernel calls '" +
                           name.substr(0, name.find_first_of("'\n")) +
                           "', which neither it nor the C library defines");
  if (result.status != 0)
    return makeError(ErrorKind::Environment,
                     "cannot link the kernel for AArch64 (on Debian that needs "
                     "libc6-dev-arm64-cross and libgcc-12-dev-arm64-cross):\n" +
                         StringRef(result.output).rtrim());
  return readFile(output);
}

Error explainStatus(const SubprocessResult &result, StringRef emulator) {
  if (result.status == 0)
    return Error::success();
  if (result.status == TILEWRIGHT_WRONG_INTEGER_PRODUCTS)
    return makeError(ErrorKind::Environment,
                     "'" + emulator +
                         "' computes the i8 outer product wrongly, as QEMU 7.2 "
                         "does; set TILEWRIGHT_QEMU to a newer one, such as "
                         "conda-forge's qemu-execve-aarch64");
  if (result.status < 0)
    return makeError(ErrorKind::KernelFault,
                     "the kernel was ended by a signal: " +
                         Twine(strsignal(-result.status)));
  return makeError(ErrorKind::Environment,
                   "'" + emulator + "' failed with status " +
                       Twine(result.status) + ": " +
                       StringRef(result.output).rtrim());
}

class Emulated : public Executable {
public:
  Emulated(const Kernel &kernel, std::string program)
      : kernel(kernel), program(std::move(program)) {}

  Error run(ArrayRef<Argument> arguments, const Launch &launch,
            const Options &options) override {
    if (!isPowerOf2_32(options.smeVectorBits))
      return makeError(ErrorKind::Usage,
                       "sme-vector-bits is 128, 256, 512, 1024 or 2048");
    TW_TRY(checkBlockCount(kernel.native, launch.blocks));
    std::string emulator = TW_TRY(findEmulator());
    ScratchFolder folder = TW_TRY(ScratchFolder::create());
    std::string runner = folder.path("runner"), path = folder.path("launch");
    Exchange exchange(path);
    TW_TRY(exchange.send(arguments, kernel, launch.blocks));
    TW_TRY(writeFile(runner, {program}));
    if (std::error_code code =
            sys::fs::setPermissions(runner, sys::fs::owner_all))
      return errorCodeToError(code);

    // Without FA64 an instruction that is illegal in streaming mode traps.
    std::string machine = "max,sme_fa64=off,sme-default-vector-length=" +
                          std::to_string(options.smeVectorBits / 8);
    // From a kernel that cannot print, any output is the emulator's complaint.
    Lines lines(launch);
    auto print = [&](StringRef text) {
      if (kernel.native.prints || kernel.native.isRanked)
        lines.add(text);
    };
    Expected<SubprocessResult> result = runSubprocess(
        {emulator, "-cpu", machine, runner, path}, launch.cancel, print);
    lines.finish();
    if (!result)
      return result.takeError();
    TW_TRY(explainStatus(*result, emulator));
    TilewrightLaunch ended = TW_TRY(exchange.receive());
    if (launch.profile)
      launch.profile->report["emulated_vector_bits"] = options.smeVectorBits;
    return explainFault(kernel, ended.context, ended.faultBlock);
  }

private:
  const Kernel &kernel;
  std::string program;
};

} // namespace

Expected<std::string> native::findEmulator() {
  if (auto [variable, chosen] = environment::emulator(); !chosen.empty()) {
    if (std::optional<std::string> path = findProgram({chosen}))
      return *path;
    return makeError(ErrorKind::Environment, variable + " names '" + chosen +
                                                 "', which is not a program");
  }
  // Where scripts/install-qemu puts it.
  if (auto path =
          expectedToOptional(findRuntimeFile("qemu/bin/qemu-execve-aarch64")))
    return *path;
  if (auto path = findProgram(
          {"qemu-execve-aarch64", "qemu-aarch64", "qemu-aarch64-static"}))
    return *path;
  return makeError(
      ErrorKind::Environment,
      "this machine has no SME, and no qemu-aarch64 to emulate it; "
      "install qemu-user, or set TILEWRIGHT_QEMU");
}

Expected<std::string> native::linkRunner(const Kernel &kernel, StringRef object,
                                         const std::atomic<bool> *cancel) {
  std::vector<std::string> compiler = TW_TRY(findCrossCompiler());
  std::string source =
      TW_TRY(findRuntimeFile("share/tilewright/native/runner.c"));
  ScratchFolder folder = TW_TRY(ScratchFolder::create());
  std::string runner = folder.path("runner.o"), body = folder.path("kernel.o");

  DiskCache cache = DiskCache::fromEnvironment();
  std::string key = DiskCache::keyOf(
      {"sme runner", compilerFingerprint(), fingerprintOf(source)});
  std::optional<std::string> compiled = cache.get(key);
  if (!compiled) {
    compiled = TW_TRY(compile(compiler, {"-O1", "-c", source}, runner, cancel));
    cache.put(key, *compiled);
  }
  TW_TRY(writeFile(runner, {*compiled}));
  TW_TRY(writeFile(body, {object}));
  return compile(compiler,
                 {"-static", "-pthread", runner, body, "-lm",
                  "-Wl,--gc-sections",
                  "-Wl,--defsym=tilewrightEntry=" + entryNameOf(kernel.name)},
                 folder.path("program"), cancel);
}

Expected<std::unique_ptr<Executable>> native::loadRunner(const Kernel &kernel,
                                                         StringRef program) {
  return std::make_unique<Emulated>(kernel, program.str());
}
