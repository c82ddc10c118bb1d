// Reads any text as a preprocessed Ascend C program.

#include "tilewright/sim/Launch.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::string_view source(reinterpret_cast<const char *>(data), size);
  tilewright::sim::translateLaunches(source);
  tilewright::sim::entrySource(source, "k");
  return 0;
}
