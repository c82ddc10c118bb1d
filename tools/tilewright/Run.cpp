// `tilewright run`: launches a kernel on `.npy` arrays, and saves them.

#include "Command.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilewright;
using namespace tilewright::cli;

namespace {

constexpr StringLiteral kDefaultFolder = "out";

bool wantsPage(const CommandLine &line) {
  return line.has("report") &&
         StringRef(line.get("report")).ends_with_insensitive(".html");
}

/// Planned before the launch, so that a long run is not lost to a bad path.
class Results {
public:
  Results(const CommandLine &line, const KernelArguments &given)
      : line(line), given(given), folder(line.get("out", kDefaultFolder)),
        files(folder, inputsOf(line, given)) {}

  Error plan() {
    if (sys::fs::exists(folder) && !sys::fs::is_directory(folder))
      return makeError(ErrorKind::Usage, "'" + folder + "' is not a folder");
    for (const KernelArguments::Array &array : given.arrays) {
      std::string path = (folder + "/" + array.name + ".npy").str();
      // With no arithmetic done, the arrays would only look like results.
      if (line.options.timingOnly ||
          (!array.isWritten && sys::fs::equivalent(path, array.path)))
        continue;
      if (Error error = addNpy(files, path, array.contents.argument()))
        return error;
      hasArrays = true;
    }
    if (Error error = planNamed("report", report))
      return error;
    return planNamed("trace", trace);
  }

  Error save(Profile profile) {
    if (report)
      *report = wantsPage(line)
                    ? std::move(profile.html)
                    : formatv("{0:2}\n", json::Value(std::move(profile.report)))
                          .str();
    if (trace)
      *trace = std::move(profile.trace);
    return files.commit(&interrupted);
  }

  bool hasArrays = false;

private:
  Error planNamed(StringRef flag, std::string *&text) {
    if (!line.has(flag))
      return Error::success();
    Expected<std::string &> added = files.addNamed(line.get(flag));
    if (added)
      text = &*added;
    return added.takeError();
  }

  const CommandLine &line;
  const KernelArguments &given;
  StringRef folder;
  OutputFiles files;
  std::string *report = nullptr, *trace = nullptr;
};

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
  Results results(line, *given);
  if (Error error = results.plan())
    return error;

  Expected<const Kernel &> kernel =
      compileAndPrintRemarks(program, Aliasing::of(given->arguments));
  if (!kernel)
    return kernel.takeError();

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
  if (Error error = results.save(std::move(profile)))
    return error;
  if (line.options.timingOnly && !line.has("report"))
    return writeToStandardOutput(summary);
  // Standard output may be carrying the report or the trace.
  auto isStream = [&](StringRef flag) {
    return line.has(flag) && OutputFiles::isStream(line.get(flag));
  };
  if (line.has("out") || !results.hasArrays || isStream("report") ||
      isStream("trace"))
    return Error::success();
  std::fflush(stdout);
  return writeToStandardOutput(
      ("saved the arrays in " + kDefaultFolder + "/\n").str());
}

} // namespace

const Command cli::kRunCommand = {
    "run", "FILE [--target T] [--blocks N] [--out DIR] [options] [--] ARG...",
    "Run a kernel; an ARG is x.npy, a new array like y:128x64xf32, or a number",
    ForRun, run};
