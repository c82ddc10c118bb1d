// Finds the host's C++ compiler.

#include "Backends/Ascend/HostCompiler.h"

#include "Support/Environment.h"
#include "Support/Installation.h"
#include "tilewright/Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;
using namespace tilewright;

/// As a shell would split it, unless it is all one path with spaces.
static std::vector<std::string> wordsOf(StringRef command) {
  if (findProgram({command}))
    return {command.str()};
  BumpPtrAllocator memory;
  StringSaver saver(memory);
  SmallVector<const char *> words;
  cl::TokenizeGNUCommandLine(command, saver, words);
  return {words.begin(), words.end()};
}

Expected<HostCompiler> HostCompiler::find() {
  auto [variable, value] = environment::compiler();
  if (std::vector<std::string> words = wordsOf(value); !words.empty()) {
    std::optional<std::string> path = findProgram({words[0]});
    if (!path)
      return makeError(ErrorKind::Environment,
                       "cannot find the C++ compiler '" + words[0] + "' that " +
                           variable + " names");
    words[0] = *path;
    return HostCompiler{std::move(words)};
  }
  if (auto path = findProgram({"c++", "g++", "clang++", "clang++-22"}))
    return HostCompiler{{*path}};
  return makeError(ErrorKind::Environment,
                   "the simulator needs a C++ compiler; install g++ or clang, "
                   "or name one in CXX");
}

Expected<SubprocessResult>
HostCompiler::run(std::vector<std::string> arguments,
                  const std::atomic<bool> *cancel) const {
  arguments.insert(arguments.begin(), command.begin(), command.end());
  return runSubprocess(arguments, cancel);
}

std::string HostCompiler::name() const { return join(command, " "); }

std::string HostCompiler::fingerprint() const {
  std::string text;
  for (const std::string &word : command) {
    std::optional<std::string> program = findProgram({word});
    text += program ? fingerprintOf(*program) : word + ";";
  }
  return text;
}
