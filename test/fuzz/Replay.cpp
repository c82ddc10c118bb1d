// Feeds files to a fuzzer that was built without libFuzzer.

#include "Support/Files.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int main(int argc, char **argv) {
  llvm::ExitOnError orExit;
  for (const char *path : llvm::ArrayRef(argv, argc).drop_front()) {
    std::string input = orExit(tilewright::readFile(path));
    LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t *>(input.data()),
                           input.size());
  }
}
