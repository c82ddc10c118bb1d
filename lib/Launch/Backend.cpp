// What back ends share by default.

#include "Launch/Backend.h"

#include "Launch/KernelCodec.h"
#include "Support/Installation.h"

using namespace tilewright;

std::string Backend::binaryKey(const Kernel &kernel) const {
  return compilerFingerprint().str() + hostKey() + encodeKernel(kernel);
}
