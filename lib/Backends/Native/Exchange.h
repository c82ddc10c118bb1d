// Passes a launch's arrays to the emulated machine, and takes them back.

#pragma once

#include "tilewright/Launch/Kernel.h"
#include "tilewright/native/LaunchFile.h"

namespace tilewright::native {

/// The file is sparse, so a huge array that is mostly zeros costs little.
class Exchange {
public:
  explicit Exchange(const std::string &path);
  Exchange(const Exchange &) = delete;
  Exchange &operator=(const Exchange &) = delete;
  ~Exchange();

  llvm::Error send(llvm::ArrayRef<Argument> arguments, const Kernel &kernel,
                   int64_t blocks);
  /// Copies back what changed, and returns the launch as the runner left it.
  llvm::Expected<TilewrightLaunch> receive();

private:
  /// A piece of an array that the kernel may write.
  struct Chunk {
    char *host;
    size_t offset, bytes;
    /// What was sent; empty for zeros.
    std::string before = {};
  };

  llvm::Error sendArray(const Argument &array, size_t offset, bool isWritten);
  llvm::Error write(const void *data, size_t bytes, size_t offset);
  llvm::Error read(void *data, size_t bytes, size_t offset);

  int descriptor;
  std::vector<Chunk> writable;
};

} // namespace tilewright::native
