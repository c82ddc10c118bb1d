// What the rest of the driver sees of the `cpu` and `sme` targets.

#pragma once

#include "Launch/Backend.h"

namespace tilewright {

const Backend &cpuBackend();
const Backend &smeBackend();
/// `cpu`, but for only the kernel's checks for undefined lanes. If it needs
/// none, the source is empty.
const Backend &laneCheckBackend();

struct Emitted {
  std::string contents;
  /// A C header to write beside an object.
  std::string header = {};
};

/// Assembly, or else an object and its header.
llvm::Error emitMachineCode(const Kernel &kernel, bool isObject,
                            Emitted &emitted);

} // namespace tilewright
