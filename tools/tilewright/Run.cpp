// `tilewright run`: launches a kernel on `.npy` arrays, and saves them.

#include "Command.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilewright;
using namespace tilewright::cli;

namespace {

constexpr StringLiteral kDefaultFolder = "out";

constexpr Flag kFlags[] = {
    {"kernel", "NAME", "The function to run, if there are several"},
    {"blocks", "N", "How many blocks to launch, or 'all' cores; by default 1"},
    {"out", "DIR", "Where to save the arrays; by default 'out'"},
    {"report", "FILE",
     "Write the memory use and the modelled time, as JSON or .html"},
    {"trace", "FILE", "Write the modelled timeline, for Perfetto"},
};

struct Output {
  std::string path;
  const HostArray *array;
};

Error checkIsNoInput(StringRef path, const CommandLine &line,
                     const KernelArguments &given) {
  auto isSame = [&](StringRef input) {
    return sys::fs::equivalent(path, input);
  };
  if (isSame(line.operands.front()) ||
      any_of(given.arrays,
             [&](const auto &array) { return isSame(array.path); }))
    return makeError(ErrorKind::Usage,
                     "the results would overwrite the input '" + path +
                         "'; send them elsewhere");
  return Error::success();
}

/// Decided before the launch, so that a long run is not lost to a bad path.
Expected<std::vector<Output>> planOutputs(const CommandLine &line,
                                          const KernelArguments &given) {
  StringRef folder = line.get("out", kDefaultFolder);
  if (sys::fs::exists(folder) && !sys::fs::is_directory(folder))
    return makeError(ErrorKind::Usage, "'" + folder + "' is not a folder");
  std::vector<Output> outputs;
  for (const KernelArguments::Array &array : given.arrays) {
    std::string path = (folder + "/" + array.name + ".npy").str();
    if (!array.isWritten && sys::fs::equivalent(path, array.path))
      continue;
    if (Error error = checkIsNoInput(path, line, given))
      return error;
    outputs.push_back({path, &array.contents});
  }
  for (StringRef flag : {"report", "trace"})
    if (Error error = checkIsNoInput(line.get(flag), line, given))
      return error;
  return outputs;
}

bool wantsPage(const CommandLine &line) {
  return line.has("report") &&
         StringRef(line.get("report")).ends_with_insensitive(".html");
}

Error save(const CommandLine &line, ArrayRef<Output> outputs, Profile profile) {
  OutputFiles files;
  for (const Output &output : outputs)
    if (Error error = addNpy(files, output.path, output.array->argument()))
      return error;
  if (line.has("report"))
    if (Error error = files.add(
            line.get("report"),
            {wantsPage(line)
                 ? profile.html
                 : formatv("{0:2}\n", json::Value(json::Object(profile.report)))
                       .str()}))
      return error;
  if (line.has("trace"))
    if (Error error = files.add(line.get("trace"), {profile.trace}))
      return error;
  if (interrupted)
    return makeError(ErrorKind::Cancelled, "cancelled");
  return files.commit();
}

Error run(const CommandLine &line) {
  Expected<int64_t> blocks = blocksOf(line);
  if (!blocks)
    return blocks.takeError();
  Expected<std::unique_ptr<Program>> loaded = loadProgram(line, line.options);
  if (!loaded)
    return loaded.takeError();
  Program &program = **loaded;
  if (!program.target().chip &&
      (line.has("trace") || wantsPage(line) || line.options.timingOnly))
    return makeError(ErrorKind::Usage,
                     "only Ascend targets have a modelled timeline, not " +
                         program.target().name);
  Expected<KernelArguments> given = KernelArguments::parse(
      ArrayRef(line.operands).drop_front(), program.parameters());
  if (!given)
    return given.takeError();
  Expected<std::vector<Output>> outputs = planOutputs(line, *given);
  if (!outputs)
    return outputs.takeError();
  // With no arithmetic done, the arrays would only look like results.
  if (line.options.timingOnly)
    outputs->clear();

  Expected<const Kernel &> kernel =
      program.compile(Aliasing::of(given->arguments));
  if (!kernel)
    return kernel.takeError();
  printRemarks(*kernel);

  catchInterrupts();
  Profile profile;
  profile.wantsTrace = line.has("trace") || wantsPage(line);
  bool isMeasured =
      line.has("report") || line.has("trace") || line.options.timingOnly;
  if (Error error =
          program.launch(given->arguments, {*blocks, &interrupted,
                                            isMeasured ? &profile : nullptr}))
    return error;
  std::string summary =
      formatv("{0:F2} microseconds, modelled. {1}\n",
              profile.report.getNumber("microseconds").value_or(0),
              profile.report.getString("bound").value_or(""));
  if (Error error = save(line, *outputs, std::move(profile)))
    return error;
  if (line.options.timingOnly && !line.has("report"))
    return writeToStandardOutput(summary);
  if (line.has("out") || outputs->empty())
    return Error::success();
  std::fflush(stdout);
  return writeToStandardOutput(
      ("saved the arrays in " + kDefaultFolder + "/\n").str());
}

} // namespace

const Command cli::kRunCommand = {
    "run",
    "FILE [--target T] [--blocks N] [--out DIR] [options] [--] ARG...",
    "Run a kernel; an ARG is x.npy, a new array like y:128x64xf32, or a number",
    kFlags,
    /*takesOptions=*/true,
    run};
