// Finds the host's C++ compiler.

#include "Driver/HostCompiler.h"

#include "tilewright/Driver/Error.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

using namespace llvm;

Expected<std::string> tilewright::findHostCompiler() {
  if (const char *named = std::getenv("TILEWRIGHT_CXX"); named && *named) {
    auto path = sys::findProgramByName(named);
    if (path && sys::fs::can_execute(*path))
      return *path;
    return makeError(ErrorKind::Environment, "cannot find the C++ compiler '" +
                                                 Twine(named) +
                                                 "' that TILEWRIGHT_CXX names");
  }
  for (StringRef name : {"c++", "g++", "clang++", "clang++-22"})
    if (auto path = sys::findProgramByName(name))
      return *path;
  return makeError(ErrorKind::Environment,
                   "the simulator needs a C++ compiler; install g++ or clang, "
                   "or name one in TILEWRIGHT_CXX");
}
