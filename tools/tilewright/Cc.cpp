// `tilewright cc`: builds a hand-written Ascend C program for the simulator.

#include "Command.h"

#include "Backends/Ascend/HandWritten.h"

using namespace llvm;
using namespace tilewright;
using namespace tilewright::cli;

namespace {

constexpr Flag kFlags[] = {
    {"target", "T", "The chip; by default ascend910b"},
    {"o", "PROGRAM", "What to write"},
    {"I", "DIR", "Search this folder for headers"},
    {"D", "NAME=VALUE", "Define a macro"},
    {"g", "", "Build for a debugger"},
    {"strict-sync", "", "Assume none of the vendor compiler's own barriers"},
    {"shared", "", "Build a shared library, whose faults are ACL errors"},
};

Error cc(const CommandLine &line) {
  if (line.operands.empty() || !line.has("o"))
    return makeError(ErrorKind::Usage,
                     "'cc' needs PROGRAM.asc and '-o PROGRAM'");
  Expected<const Target &> target =
      Target::lookup(line.get("target", Target::all().front().name));
  if (!target)
    return target.takeError();

  HandWrittenProgram program;
  program.sources.assign(line.operands.begin(), line.operands.end());
  for (auto [flag, value] : line.inOrder)
    if (flag == "I" || flag == "D")
      program.preprocessorFlags.push_back(("-" + flag + value).str());
  program.output = line.get("o");
  program.isSyncStrict = line.has("strict-sync");
  program.isSharedLibrary = line.has("shared");
  program.hasDebugInfo = line.has("g");

  catchInterrupts();
  Expected<std::string> warnings =
      buildHandWritten(program, *target, &interrupted);
  if (!warnings)
    return warnings.takeError();
  errs() << *warnings;
  return Error::success();
}

} // namespace

const Command cli::kCcCommand = {
    "cc",
    "PROGRAM.asc [--target T] [-I DIR] [-D NAME=VALUE] -o PROGRAM",
    "Build a hand-written Ascend C program against the simulator",
    kFlags,
    /*takesOptions=*/false,
    cc};
