// The C++ compiler that builds Ascend C for the simulator.

#pragma once

#include "Support/Subprocess.h"

namespace tilewright {

struct HostCompiler {
  /// The one that `TILEWRIGHT_CXX` or `CXX` names, or else a usual one.
  static llvm::Expected<HostCompiler> find();

  llvm::Expected<SubprocessResult> run(std::vector<std::string> arguments,
                                       const std::atomic<bool> *cancel) const;
  std::string name() const;
  /// Changes with the command, and with any program in it.
  std::string fingerprint() const;

  /// A program's path, and any more words, as in `ccache g++ -m64`.
  std::vector<std::string> command;
};

} // namespace tilewright
