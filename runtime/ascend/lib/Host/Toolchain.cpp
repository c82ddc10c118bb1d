// Where the simulator's files are, and how to compile against them. The headers
// lie in share/tilewright/ascend, beside the folder of this library.

#include "Checker/Report.h"

#include <dlfcn.h>
#include <filesystem>

namespace tilewright::sim {

std::string libraryPath() {
  Dl_info library;
  std::error_code ignored;
  dladdr(reinterpret_cast<void *>(&text), &library);
  return std::filesystem::weakly_canonical(library.dli_fname, ignored);
}

std::vector<std::string> compilerFlags(int arch) {
  const std::filesystem::path headers =
      std::filesystem::path(libraryPath()).parent_path().parent_path() /
      "share/tilewright/ascend";
  return {TILEWRIGHT_KERNEL_FLAGS, text("-D__NPU_ARCH__=%d", arch), "-isystem",
          headers};
}

} // namespace tilewright::sim
