// An Ascend kernel that is loaded into the simulator.

#pragma once

#include "Launch/Backend.h"

namespace tilewright {

const Backend &ascendBackend();

/// `binary` is a shared object that was built against the simulator.
llvm::Expected<std::unique_ptr<Executable>>
loadAscendExecutable(const Kernel &kernel, llvm::StringRef binary);

} // namespace tilewright
