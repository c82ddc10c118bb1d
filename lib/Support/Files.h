// Files that are whole or absent, and scratch folders. What a user asks for is
// written by `OutputFiles`, on top of these.

#pragma once

#include "Support/Termination.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileUtilities.h"

#include <string>
#include <system_error>

namespace tilewright {

/// A new file beside its destination, which is removed unless it is kept.
///
/// LLVM's `TempFile` and `writeToOutput` will not do: they take over the
/// program's signals for good, even ignored ones, and read a `%` in the
/// folder's name as a wildcard.
class StagedFile {
public:
  explicit StagedFile(std::string destination)
      : destination(std::move(destination)) {}
  StagedFile(const StagedFile &) = delete;
  ~StagedFile();

  /// `mode` is narrowed by the umask.
  std::error_code create(unsigned mode);
  int descriptor() const { return opened; }
  std::error_code writeAndClose(llvm::ArrayRef<llvm::StringRef> parts);
  /// Renames the file to its destination.
  std::error_code keep();

private:
  TerminationDelay delay;
  std::string destination, temporary;
  llvm::FileRemover remover;
  int opened = -1;
};

std::error_code writeAll(int descriptor, llvm::ArrayRef<llvm::StringRef> parts);
llvm::Error cannotWrite(const llvm::Twine &path, std::error_code cause);

/// Writes a file of our own, which only its owner can read.
llvm::Error writeFile(const llvm::Twine &path,
                      llvm::ArrayRef<llvm::StringRef> parts);
llvm::Expected<std::string> readFile(const llvm::Twine &path);

/// An unused name under `TMPDIR`.
std::string temporaryPath(llvm::StringRef prefix, llvm::StringRef suffix = {});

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
  ScratchFolder() = default;

  TerminationDelay delay;
  std::string root;
};

} // namespace tilewright
