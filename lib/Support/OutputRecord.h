// Tells the files that we wrote into a folder from the user's own.

#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <system_error>
#include <vector>

namespace tilewright {

/// A hidden file, with a line for each file that was written: the digest of its
/// contents, and its name. Lines are appended, so writers need no lock.
class OutputRecord {
public:
  static constexpr llvm::StringLiteral kFileName = ".tilewright-outputs";

  explicit OutputRecord(llvm::StringRef folder);

  static std::string digestOf(llvm::ArrayRef<llvm::StringRef> parts);
  /// Nothing if the file cannot be read.
  static std::optional<std::string> digestOfFile(llvm::StringRef path);

  bool has(llvm::StringRef name) const { return latestLineOf(name); }
  bool has(llvm::StringRef name, llvm::StringRef digest) const;
  void add(llvm::StringRef name, llvm::StringRef digest);
  /// `mode` is for a new record.
  std::error_code save(unsigned mode);

private:
  const std::string *latestLineOf(llvm::StringRef name) const;

  std::string path;
  std::vector<std::string> lines;
  size_t savedLines = 0;
};

} // namespace tilewright
