// The commands of `tilewright`, and what they share.

#pragma once

#include "Launch/HostArray.h"
#include "Support/Try.h"
#include "tilewright/Driver/Program.h"

#include <list>

namespace tilewright::cli {

/// Flags.td says which commands take each flag.
enum FlagSet : uint8_t {
  ForCompile = 1 << 1,
  ForRun = 1 << 2,
  ForCc = 1 << 3,
  ForTargets = 1 << 4
};

struct CommandLine {
  /// Flags may stand anywhere before a `--`. A negative number is an operand.
  static llvm::Expected<CommandLine> parse(llvm::ArrayRef<const char *> words,
                                           FlagSet flags);

  /// The flag's last value; none is empty.
  llvm::StringRef get(llvm::StringRef flag,
                      llvm::StringRef fallback = {}) const;
  bool has(llvm::StringRef flag) const { return !get(flag).empty(); }

  /// The command's own flags, in order; a switch is here only if it is on.
  std::vector<std::pair<llvm::StringRef, llvm::StringRef>> values;
  Options options;
  std::vector<llvm::StringRef> operands;
  bool wantsHelp = false;
};

struct Command {
  llvm::StringRef name;
  llvm::StringRef usage;
  llvm::StringRef summary;
  FlagSet flags;
  llvm::Error (*run)(const CommandLine &);

  std::string help() const;
};

llvm::Error compile(const CommandLine &line);
llvm::Error run(const CommandLine &line);
llvm::Error cc(const CommandLine &line);
llvm::Error listTargets(const CommandLine &line);

inline llvm::Error usageError(const llvm::Twine &text) {
  return makeError(ErrorKind::Usage, text);
}

/// Turns true on Ctrl-C, once `catchInterrupts` has been called.
extern std::atomic<bool> interrupted;
/// From here on a first Ctrl-C is left to the command, which can then clean up.
void catchInterrupts();

/// The program in the file that the first operand names.
llvm::Expected<std::unique_ptr<Program>> loadProgram(const CommandLine &line,
                                                     const Options &options);
/// The value of `--blocks`; 0 stands for `all`.
llvm::Expected<int64_t> blocksOf(const CommandLine &line);
llvm::Expected<const Kernel &> compileAndPrintRemarks(Program &program,
                                                      const Aliasing &aliasing);
llvm::Error writeToStandardOutput(llvm::StringRef text);

/// The arguments of a launch, from their spelling on the command line.
struct KernelArguments {
  static llvm::Expected<KernelArguments>
  parse(llvm::ArrayRef<llvm::StringRef> words,
        llvm::ArrayRef<Parameter> parameters);

  struct Array {
    llvm::StringRef word;
    std::string name;
    /// The file that it was read from, if any.
    std::string path;
    HostArray contents;
    bool isWritten = false;
  };
  /// An array that is given twice is here once, and its parameters alias.
  std::list<Array> arrays;
  std::vector<Argument> arguments;
};

/// The files that the command reads: its kernel, and any arrays.
std::vector<std::string> inputsOf(const CommandLine &line,
                                  const KernelArguments &given = {});

} // namespace tilewright::cli
