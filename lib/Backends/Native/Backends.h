// What the rest of the driver sees of the `cpu` and `sme` targets.

#pragma once

#include "Launch/Backend.h"
#include "Native/LLVM/GenerateCode.h"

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

llvm::Error emitMachineCode(const Kernel &kernel, native::CodeForm form,
                            Emitted &emitted);

} // namespace tilewright
