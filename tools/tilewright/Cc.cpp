// `tilewright cc`: builds a hand-written Ascend C program for the simulator.

#include "Command.h"

#include "Backends/Ascend/HandWritten.h"

using namespace llvm;
using namespace tilewright;
using namespace tilewright::cli;

namespace {

Error cc(const CommandLine &line) {
  if (line.operands.empty() || !line.has("o"))
    return makeError(ErrorKind::Usage,
                     "'cc' needs PROGRAM.asc and '-o PROGRAM'");
  StringRef name = line.options.target;
  Expected<const Target &> target =
      Target::lookup(name.empty() ? Target::all().front().name : name);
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
    "cc", "PROGRAM.asc [--target T] [-I DIR] [-D NAME=VALUE] -o PROGRAM",
    "Build a hand-written Ascend C program against the simulator", ForCc, cc};
