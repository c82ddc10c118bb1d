// A bounded store of compiled kernels that processes share.

#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace tilewright {

/// An entry is a file that is renamed into place and carries a checksum, so no
/// lock is needed and a damaged entry is a miss. No failure is an error: a
/// cache that cannot be written only costs time. Entries are code that will
/// run, so a folder that other users can write is not used, with a warning.
class DiskCache {
public:
  /// An empty `folder` stores nothing.
  DiskCache(std::string folder, uint64_t maxBytes)
      : folder(std::move(folder)), maxBytes(maxBytes) {}

  /// The cache at `TILEWRIGHT_CACHE_DIR` or the XDG default, bounded by
  /// `TILEWRIGHT_CACHE_MB`.
  static DiskCache fromEnvironment();

  /// A name for the entry that depends on exactly these parts.
  static std::string keyOf(llvm::ArrayRef<llvm::StringRef> parts);

  std::optional<std::string> get(llvm::StringRef key) const;
  /// Stores `value`, then drops the least recently used entries to fit.
  void put(llvm::StringRef key, llvm::StringRef value) const;

private:
  std::string pathOf(llvm::StringRef key) const;
  bool isUsable() const;
  void prune() const;

  std::string folder;
  uint64_t maxBytes;
};

} // namespace tilewright
