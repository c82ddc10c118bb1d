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
    TW_TRY(addNpy(files, path, array.contents.argument()));
    hasArrays = true;
  }
  return hasArrays;
}

} // namespace

Error cli::run(const CommandLine &line) {
  int64_t blocks = TW_TRY(blocksOf(line));
  std::unique_ptr<Program> loaded = TW_TRY(loadProgram(line, line.options));
  Program &program = *loaded;
  bool timingOnly = line.options.timingOnly;
  bool wantsPage = line.get("report").ends_with_insensitive(".html");
  Profile profile;
  profile.wantsTrace = line.has("trace") || wantsPage;
  if (!program.target().chip && (profile.wantsTrace || timingOnly))
    return usageError("only Ascend targets have a modelled timeline, not " +
                      program.target().name);
  KernelArguments given = TW_TRY(KernelArguments::parse(
      ArrayRef(line.operands).drop_front(), program.parameters()));

  // Planned before the launch, so that a long run is not lost to a bad path.
  StringRef folder = line.get("out", kDefaultFolder);
  if (sys::fs::exists(folder) && !sys::fs::is_directory(folder))
    return usageError("'" + folder + "' is not a folder");
  OutputFiles files(folder, inputsOf(line, given));
  // With no arithmetic done, the arrays would only look like results.
  bool hasArrays = !timingOnly && TW_TRY(planArrays(files, folder, given));
  std::string report;
  bool isMeasured = timingOnly, mayUseStandardOutput = false;
  for (auto [path, text] : {std::pair(line.get("report"), &report),
                            std::pair(line.get("trace"), &profile.trace)}) {
    if (path.empty())
      continue;
    TW_TRY(files.addNamed(path, *text));
    isMeasured = true;
    mayUseStandardOutput |= OutputFiles::isStream(path);
  }

  Aliasing aliasing = Aliasing::of(given.arguments);
  TW_TRY(compileAndPrintRemarks(program, aliasing));
  catchInterrupts();
  Launch launch{blocks, &interrupted, isMeasured ? &profile : nullptr};
  TW_TRY(program.launch(given.arguments, launch));
  report = wantsPage ? profile.html : profile.printReport();
  TW_TRY(files.commit(&interrupted));
  if (timingOnly && !line.has("report"))
    return writeToStandardOutput(
        formatv("{0:F2} microseconds, modelled. {1}\n",
                profile.report.getNumber("microseconds").value_or(0),
                profile.report.getString("bound").value_or(""))
            .str());
  if (line.has("out") || !hasArrays || mayUseStandardOutput)
    return Error::success();
  std::fflush(stdout);
  return writeToStandardOutput(
      ("saved the arrays in " + kDefaultFolder + "/\n").str());
}
