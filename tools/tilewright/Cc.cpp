// `tilewright cc`: builds hand-written Ascend C, host code included, against
// the simulator. Each source is preprocessed, has its launches rewritten, and
// is then compiled. Preprocessing first finds the launches in headers and
// macros too.

#include "Command.h"

#include "Backends/Ascend/HostCompiler.h"
#include "Support/Files.h"
#include "Target/Chip.h"
#include "tilewright/sim/Launch.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tilewright;
using namespace tilewright::cli;

namespace {

using Words = std::vector<std::string>;

struct Builder {
  /// The compiler's errors are a refusal.
  Error runCompiler(const Words &arguments) {
    SubprocessResult result = TW_TRY(compiler.run(arguments, &interrupted));
    diagnostics += result.output;
    if (result.status == 0)
      return Error::success();
    return makeError(ErrorKind::Refused, "the program does not compile:\n" +
                                             StringRef(diagnostics).rtrim());
  }

  Error translate(const std::string &source, const std::string &result) {
    Words words;
    for (auto [flag, value] : line.values)
      if (flag == "I" || flag == "D")
        words.push_back(("-" + flag + value).str());
    append_values(
        words, "-E", "-DTILEWRIGHT_CC",
        formatv("-DTILEWRIGHT_ASSUME_AUTO_SYNC={0}", !line.has("strict-sync"))
            .str(),
        formatv("-DTILEWRIGHT_EXIT_ON_FAULT={0}", !line.has("shared")).str(),
        "-include", "tilewright/sim/HostLaunch.h", "-o", result, "-x", "c++",
        // A compiler would read a leading `-` or `@` as an instruction.
        StringRef("-@").contains(source.front()) ? "./" + source : source);
    TW_TRY(runCompiler(words));
    std::string text = TW_TRY(readFile(result));
    return writeFile(result, {sim::translateLaunches(text)});
  }

  /// Returns the bytes of the program.
  Expected<std::string> build(const Words &sources) {
    ScratchFolder scratch = TW_TRY(ScratchFolder::create());
    std::string built = scratch.path("program");
    Words link = {"-o", built, "-pipe", line.has("g") ? "-g" : "-O1"};
    if (line.has("shared"))
      append_values(link, "-shared", "-fPIC");
    for (auto [index, source] : enumerate(sources)) {
      link.push_back(scratch.path(std::to_string(index) + ".ii"));
      TW_TRY(translate(source, link.back()));
    }
    std::string library = sim::libraryPath();
    append_values(link, library, "-pthread", "-Xlinker", "-rpath", "-Xlinker",
                  sys::path::parent_path(library).str());
    TW_TRY(runCompiler(link));
    return readFile(built);
  }

  const CommandLine &line;
  HostCompiler compiler;
  std::string diagnostics = {};
};

} // namespace

Error cli::cc(const CommandLine &line) {
  if (line.operands.empty() || !line.has("o"))
    return usageError("'cc' needs PROGRAM.asc and '-o PROGRAM'");
  // The option has checked its value.
  const Target &target = line.options.target.empty()
                             ? Target::all().front()
                             : cantFail(Target::lookup(line.options.target));
  if (!target.chip)
    return usageError("Ascend C needs an Ascend target, not " + target.name);
  Words sources(line.operands.begin(), line.operands.end());
  for (const std::string &source : sources)
    if (!sys::fs::is_regular_file(source))
      return makeError(ErrorKind::Refused,
                       "cannot read '" + source + "': there is no such file");
  catchInterrupts();
  OutputFiles files({}, sources);
  std::string program;
  TW_TRY(files.addNamed(line.get("o"), program, /*isProgram=*/true));

  Builder builder{line, TW_TRY(HostCompiler::find())};
  Words &command = builder.compiler.command;
  append_range(command, sim::compilerFlags(target.chip->npuArch));
  command.push_back(formatv("-DTILEWRIGHT_PART=\"{0}\"", target.name));
  // Each of clang's two steps would warn of the flags that the other takes.
  command.push_back("-Wno-unused-command-line-argument");
  program = TW_TRY(builder.build(sources));
  errs() << builder.diagnostics;
  return files.commit(&interrupted);
}
