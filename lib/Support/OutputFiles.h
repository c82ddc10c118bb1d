// The one way in which results reach a user's files.

#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Error.h"

#include <atomic>
#include <list>
#include <string>
#include <sys/stat.h>

namespace tilewright {

class StagedFile;

/// A plan of files, each checked as it is added. Nothing is written before
/// `commit`, and then the files appear together and whole.
///
/// A path that the user named may replace a file. One that we name replaces
/// only what we wrote ourselves, unchanged since, which a record in the folder
/// tells. No output replaces an input or another output, or can be read by more
/// users than an input, or than the file that it replaces. A symbolic link is
/// written through. A device, a pipe or `/dev/stdout` is written in place,
/// last.
class OutputFiles {
public:
  /// The paths that we name are under `folder`.
  explicit OutputFiles(llvm::StringRef folder = {},
                       llvm::ArrayRef<std::string> inputs = {});
  OutputFiles(const OutputFiles &) = delete;
  ~OutputFiles();

  /// A file that we name, which holds `parts` and then `borrowed`. The bytes of
  /// that are not copied, and are read at `commit`.
  llvm::Error add(const llvm::Twine &path,
                  llvm::ArrayRef<llvm::StringRef> parts,
                  llvm::StringRef borrowed = {});
  /// A file that we name, which holds what `contents` does at `commit`.
  llvm::Error addLater(const llvm::Twine &path, const std::string &contents);
  /// The same, for a file that the user named.
  llvm::Error addNamed(const llvm::Twine &path, const std::string &contents,
                       bool isProgram = false);
  /// A file of an earlier run that must not outlast this one.
  llvm::Error remove(const llvm::Twine &path);

  llvm::Error commit(const std::atomic<bool> *cancel = nullptr);

  /// Whether `path` is written in place, and so has no folder for others.
  static bool isStream(llvm::StringRef path);

private:
  struct Output;

  llvm::Error plan(Output output);
  llvm::Error check(Output &output) const;
  llvm::Error checkIsOurs(const Output &output) const;
  llvm::Error replaceFiles(const std::atomic<bool> *cancel);
  std::error_code stage(const Output &output, StagedFile &file) const;
  llvm::Error record() const;
  /// `mode`, less what an input denies to a file of `group`, or of its own.
  mode_t narrowToInputs(mode_t mode, std::optional<gid_t> group = {}) const;

  std::string folder;
  std::vector<struct stat> inputs;
  std::list<Output> outputs;
};

} // namespace tilewright
