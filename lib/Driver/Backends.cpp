// Joins each target to its back end.

#include "Driver/Backends.h"

#include "Backends/Ascend/AscendExecutable.h"
#include "Backends/Native/Backends.h"

const tilewright::Backend &tilewright::backendOf(const Target &target) {
  if (target.chip)
    return ascendBackend();
  return target.name == "sme" ? smeBackend() : cpuBackend();
}
