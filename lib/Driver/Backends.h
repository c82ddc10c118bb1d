// Joins each target to its back end.

#pragma once

#include "Backends/Ascend/AscendExecutable.h"
#include "Backends/Native/Backends.h"

namespace tilewright {

inline const Backend &backendOf(const Target &target) {
  if (target.kind == Target::Ascend)
    return ascendBackend();
  return target.kind == Target::SME ? smeBackend() : cpuBackend();
}

} // namespace tilewright
