// The `tilewright` command: picks a subcommand, and turns its error into a
// message and an exit status.

#include "Command.h"

#include "Support/Environment.h"
#include "Support/Installation.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FormatVariadic.h"

#include <csignal>

using namespace llvm;
using namespace tilewright;
using namespace tilewright::cli;

namespace {

const Command kCommands[] = {
    {"compile", "FILE [--target T] [--emit FORM] [-o OUT] [options]",
     "Compile a kernel from tile IR", ForCompile, compile},
    {"run", "FILE [--target T] [--blocks N] [--out DIR] [options] [--] ARG...",
     "Run a kernel; an ARG is x.npy, a new array like y:128x64xf32, or a "
     "number",
     ForRun, run},
    {"cc", "PROGRAM.asc [--target T] [-I DIR] [-D NAME=VALUE] -o PROGRAM",
     "Build a hand-written Ascend C program against the simulator", ForCc, cc},
    {"targets", "", "List the targets, their sizes and how each runs here",
     ForTargets, listTargets}};

std::string overview() {
  std::string text = "Tilewright compiles tile kernels for Ascend, Arm SME and "
                     "the host CPU.\n\n";
  for (const Command &command : kCommands)
    text += formatv("  tilewright {0} {1}\n      {2}\n", command.name,
                    command.usage, command.summary);
  return text + "\n'tilewright COMMAND --help' lists a command's options.\n";
}

Error dispatch(ArrayRef<const char *> words) {
  if (words.empty()) {
    errs() << overview();
    return usageError("no command was given");
  }
  StringRef name = words.consume_front();
  if (name == "--help" || name == "-h" || name == "help")
    return writeToStandardOutput(overview());
  if (name == "--version")
    return writeToStandardOutput(
        ("tilewright " + version() + " (LLVM " LLVM_VERSION_STRING ")\n")
            .str());
  const Command *command = std::ranges::find(kCommands, name, &Command::name);
  if (command == std::end(kCommands))
    return usageError("unknown command '" + name +
                      "'; see 'tilewright --help'");
  CommandLine line = TW_TRY(CommandLine::parse(words, command->flags));
  if (line.wantsHelp)
    return writeToStandardOutput(command->help());
  TW_TRY(environment::check());
  return command->run(line);
}

int exitStatusOf(ErrorKind kind) {
  switch (kind) {
  case ErrorKind::Usage:
    return 2;
  case ErrorKind::KernelFault:
    return 3;
  case ErrorKind::Internal:
    return 70; // EX_SOFTWARE
  case ErrorKind::Cancelled:
    return 128 + SIGINT;
  default:
    return 1;
  }
}

} // namespace

std::atomic<bool> cli::interrupted = false;

void cli::catchInterrupts() {
  struct sigaction action = {};
  sigaction(SIGINT, nullptr, &action);
  // A job in the background is not the one that Ctrl-C is meant for.
  if (action.sa_handler == SIG_IGN)
    return;
  action.sa_handler = [](int) { interrupted = true; };
  // A second one kills, for a kernel that loops without ever yielding.
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
}

int main(int argc, const char **argv) {
  // Past a limit on file size a write should fail, not kill.
  std::signal(SIGXFSZ, SIG_IGN);
  Error error = dispatch(ArrayRef(argv, argc).drop_front());
  if (!error)
    return 0;
  DriverError failure = DriverError::take(std::move(error));
  if (failure.messages.front().where.empty())
    errs() << "tilewright: ";
  failure.log(errs());
  errs().clear_error();
  // `exit` would wait for a compile that was left running.
  if (failure.kind == ErrorKind::Cancelled) {
    std::fflush(stdout);
    std::_Exit(exitStatusOf(failure.kind));
  }
  return exitStatusOf(failure.kind);
}
