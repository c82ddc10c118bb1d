// What back ends share by default.

#include "tilewright/Driver/Backend.h"

#include "Driver/KernelCodec.h"
#include "tilewright/Driver/Installation.h"

using namespace tilewright;

std::string Backend::binaryKey(const Kernel &kernel) const {
  return compilerFingerprint().str() + hostKey() + encodeKernel(kernel);
}
