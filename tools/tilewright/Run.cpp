// `tilewright run`: launches a kernel on `.npy` arrays, and saves them.

#include "Command.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilewright;
using namespace tilewright::cli;

namespace {

constexpr StringLiteral kDefaultFolder = "out";

/// Returns whether there is any array to save.
Expected<bool> planArrays(OutputFiles &files, StringRef folder,
                          const KernelArguments &given) {
  bool hasArrays = false;
  for (const KernelArguments::Array &array : given.arrays) {
    std::string path = (folder + "/" + array.name + ".npy").str();
    if (!array.isWritten && sys::fs::equivalent(path, array.path))
      continue;
    if (Error error = addNpy(files, path, array.contents.argument()))
      return error;
    hasArrays = true;
  }
  return hasArrays;
}

} // namespace

Error cli::run(const CommandLine &line) {
  Expected<int64_t> blocks = blocksOf(line);
  if (!blocks)
    return blocks.takeError();
  Expected<std::unique_ptr<Program>> loaded = loadProgram(line, line.options);
  if (!loaded)
    return loaded.takeError();
  Program &program = **loaded;
  bool timingOnly = line.options.timingOnly;
  bool wantsPage = line.get("report").ends_with_insensitive(".html");
  Profile profile;
  profile.wantsTrace = line.has("trace") || wantsPage;
  if (!program.target().chip && (profile.wantsTrace || timingOnly))
    return makeError(ErrorKind::Usage,
                     "only Ascend targets have a modelled timeline, not " +
                         program.target().name);
  Expected<KernelArguments> given = KernelArguments::parse(
      ArrayRef(line.operands).drop_front(), program.parameters());
  if (!given)
    return given.takeError();

  // Planned before the launch, so that a long run is not lost to a bad path.
  StringRef folder = line.get("out", kDefaultFolder);
  if (sys::fs::exists(folder) && !sys::fs::is_directory(folder))
    return makeError(ErrorKind::Usage, "'" + folder + "' is not a folder");
  OutputFiles files(folder, inputsOf(line, *given));
  // With no arithmetic done, the arrays would only look like results.
  Expected<bool> hasArrays =
      timingOnly ? false : planArrays(files, folder, *given);
  if (!hasArrays)
    return hasArrays.takeError();
  std::string report;
  bool isMeasured = timingOnly, mayUseStandardOutput = false;
  for (auto [path, text] : {std::pair(line.get("report"), &report),
                            std::pair(line.get("trace"), &profile.trace)}) {
    if (path.empty())
      continue;
    if (Error error = files.addNamed(path, *text))
      return error;
    isMeasured = true;
    mayUseStandardOutput |= OutputFiles::isStream(path);
  }

  Aliasing aliasing = Aliasing::of(given->arguments);
  if (Error error = compileAndPrintRemarks(program, aliasing).takeError())
    return error;
  catchInterrupts();
  Launch launch{*blocks, &interrupted, isMeasured ? &profile : nullptr};
  if (Error error = program.launch(given->arguments, launch))
    return error;
  report = wantsPage ? profile.html : profile.printReport();
  if (Error error = files.commit(&interrupted))
    return error;
  if (timingOnly && !line.has("report"))
    return writeToStandardOutput(
        formatv("{0:F2} microseconds, modelled. {1}\n",
                profile.report.getNumber("microseconds").value_or(0),
                profile.report.getString("bound").value_or(""))
            .str());
  if (line.has("out") || !*hasArrays || mayUseStandardOutput)
    return Error::success();
  std::fflush(stdout);
  return writeToStandardOutput(
      ("saved the arrays in " + kDefaultFolder + "/\n").str());
}
