// Each source is preprocessed, has its launches rewritten, and is then
// compiled. Preprocessing first finds the launches in headers and macros too.

#include "Backends/Ascend/HandWritten.h"

#include "Backends/Ascend/HostCompiler.h"
#include "Support/Files.h"
#include "Support/OutputFiles.h"
#include "Support/Subprocess.h"
#include "Target/Chip.h"
#include "tilewright/Support/Error.h"
#include "tilewright/sim/Launch.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tilewright;

namespace {

using Words = std::vector<std::string>;
using RunCompiler = function_ref<Error(const Words &arguments)>;

Error translate(const HandWrittenProgram &program, const std::string &source,
                const std::string &result, RunCompiler runCompiler) {
  Words words = program.preprocessorFlags;
  append_values(
      words, "-E", "-DTILEWRIGHT_CC",
      formatv("-DTILEWRIGHT_ASSUME_AUTO_SYNC={0}", !program.isSyncStrict).str(),
      formatv("-DTILEWRIGHT_EXIT_ON_FAULT={0}", !program.isSharedLibrary).str(),
      "-include", "tilewright/sim/HostLaunch.h", "-o", result, "-x", "c++",
      // A compiler would read a leading `-` or `@` as an instruction.
      StringRef("-@").contains(source.front()) ? "./" + source : source);
  if (Error error = runCompiler(words))
    return error;
  Expected<std::string> text = readFile(result);
  if (!text)
    return text.takeError();
  return writeFile(result, {sim::translateLaunches(*text)});
}

/// Returns the bytes of the program.
Expected<std::string> build(const HandWrittenProgram &program,
                            RunCompiler runCompiler) {
  Expected<ScratchFolder> scratch = ScratchFolder::create();
  if (!scratch)
    return scratch.takeError();
  std::string built = scratch->path("program");
  Words link = {"-o", built, "-pipe", program.hasDebugInfo ? "-g" : "-O1"};
  if (program.isSharedLibrary)
    append_values(link, "-shared", "-fPIC");
  for (auto [index, source] : enumerate(program.sources)) {
    link.push_back(scratch->path(formatv("{0}.ii", index).str()));
    if (Error error = translate(program, source, link.back(), runCompiler))
      return error;
  }
  std::string library = sim::libraryPath();
  append_values(link, library, "-pthread", "-Xlinker", "-rpath", "-Xlinker",
                sys::path::parent_path(library).str());
  if (Error error = runCompiler(link))
    return error;
  return readFile(built);
}

} // namespace

Expected<std::string>
tilewright::buildHandWritten(const HandWrittenProgram &program,
                             const Target &target,
                             const std::atomic<bool> *cancel) {
  if (!target.chip)
    return makeError(ErrorKind::Usage,
                     "Ascend C needs an Ascend target, not " + target.name);
  for (const std::string &source : program.sources)
    if (!sys::fs::is_regular_file(source))
      return makeError(ErrorKind::Refused,
                       "cannot read '" + source + "': there is no such file");
  OutputFiles files({}, program.sources);
  Expected<std::string &> binary =
      files.addNamed(program.output, /*isProgram=*/true);
  if (!binary)
    return binary.takeError();
  Expected<HostCompiler> found = HostCompiler::find();
  if (!found)
    return found.takeError();
  Words compiler = found->command;
  append_range(compiler, sim::compilerFlags(target.chip->npuArch));
  compiler.push_back(formatv("-DTILEWRIGHT_PART=\"{0}\"", target.name));
  // Each of clang's two steps would warn of the flags that the other takes.
  compiler.push_back("-Wno-unused-command-line-argument");
  std::string diagnostics;
  auto runCompiler = [&](const Words &arguments) -> Error {
    Words command = compiler;
    append_range(command, arguments);
    Expected<SubprocessResult> result = runSubprocess(command, cancel);
    if (!result)
      return result.takeError();
    diagnostics += result->output;
    if (result->status == 0)
      return Error::success();
    return makeError(ErrorKind::Refused, "the program does not compile:\n" +
                                             StringRef(diagnostics).rtrim());
  };
  if (Error error = build(program, runCompiler).moveInto(*binary))
    return error;
  if (Error error = files.commit(cancel))
    return error;
  return diagnostics;
}
