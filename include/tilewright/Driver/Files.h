// Writes files so that each is whole or absent.
//
// LLVM's `TempFile` and `writeToOutput` would do, but they install signal
// handlers, which a library inside Python must not.

#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace tilewright {

/// Files that appear together on `commit`, and otherwise leave no trace.
class OutputFiles {
public:
  OutputFiles() = default;
  OutputFiles(const OutputFiles &) = delete;
  OutputFiles &operator=(const OutputFiles &) = delete;
  ~OutputFiles();

  /// Writes `parts` beside `path`, making its folder if need be. A device or a
  /// pipe is written at once.
  llvm::Error add(const llvm::Twine &path,
                  llvm::ArrayRef<llvm::StringRef> parts);
  llvm::Error commit();

private:
  std::error_code makeFolder(llvm::StringRef folder);

  struct Staged {
    std::string temporary, destination;
  };
  std::vector<Staged> staged;
  std::vector<std::string> newFolders;
};

llvm::Error writeFile(const llvm::Twine &path,
                      llvm::ArrayRef<llvm::StringRef> parts);
llvm::Expected<std::string> readFile(const llvm::Twine &path);

/// A private folder under `TMPDIR`, removed with all that it holds.
class ScratchFolder {
public:
  static llvm::Expected<ScratchFolder> create();
  ScratchFolder(ScratchFolder &&other) : root(std::exchange(other.root, {})) {}
  ~ScratchFolder();

  std::string path(llvm::StringRef name) const {
    return root + "/" + name.str();
  }

private:
  explicit ScratchFolder(std::string root) : root(std::move(root)) {}
  std::string root;
};

} // namespace tilewright
