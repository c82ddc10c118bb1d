// Reads any bytes as a `.npy` file.

#include "Launch/HostArray.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::FILE *file = fmemopen(const_cast<uint8_t *>(data), size, "rb");
  if (!file)
    return 0;
  auto array = llvm::expectedToOptional(tilewright::readNpy(file, "input"));
  std::fclose(file);
  // An array cannot hold more than its file did.
  if (array && array->bytes > size)
    std::abort();
  return 0;
}
