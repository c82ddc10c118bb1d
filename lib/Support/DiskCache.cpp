// An entry holds a checksum of its key and value, then the value.

#include "Support/DiskCache.h"

#include "Support/Environment.h"
#include "Support/Files.h"
#include "Support/Fork.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;
using namespace tilewright;

namespace {

/// `pruneCache` removes only files that start like this.
constexpr StringLiteral kEntryPrefix = "llvmcache-";
constexpr size_t kDigestBytes = 20;
constexpr size_t kKeyLength = 2 * kDigestBytes;
/// Bounds the scan of the folder that follows each store.
constexpr size_t kMaxEntries = 4096;

bool canOthersWrite(const sys::fs::file_status &status) {
  return (status.getUser() != geteuid() && status.getUser() != 0) ||
         status.permissions() & (sys::fs::group_write | sys::fs::others_write);
}

void warnOnce(const std::string &folder) {
  static auto &warned = *new StringSet<>;
  if (std::unique_lock lock = lockAgainstFork(); !warned.insert(folder).second)
    return;
  std::fprintf(stderr,
               "tilewright: warning: the cache '%s' is not used, since other "
               "users can write to it; own it and `chmod go-w` it, or set "
               "TILEWRIGHT_CACHE_DIR to a folder of your own\n",
               folder.c_str());
}

/// Judges the file that it has opened, which a rename cannot change.
std::optional<std::string> readTrusted(const std::string &path) {
  int file = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (file < 0)
    return std::nullopt;
  sys::fs::file_status status;
  SmallString<0> contents;
  bool isRead = !sys::fs::status(file, status) && is_regular_file(status) &&
                !canOthersWrite(status) &&
                !errorToBool(sys::fs::readNativeFileToEOF(file, contents));
  // Marks it as used, even where the file system notes no reads.
  futimens(file, nullptr);
  close(file);
  return isRead ? std::optional(std::string(contents)) : std::nullopt;
}

} // namespace

DiskCache DiskCache::fromEnvironment() {
  return {environment::cacheFolder(), environment::cacheBytes()};
}

std::string DiskCache::keyOf(ArrayRef<StringRef> parts) {
  BLAKE3 hash;
  for (StringRef part : parts) {
    hash.update(utostr(part.size()) + ":");
    hash.update(part);
  }
  return toHex(hash.final<kDigestBytes>(), /*LowerCase=*/true);
}

std::string DiskCache::pathOf(StringRef key) const {
  return (folder + "/" + kEntryPrefix + key).str();
}

bool DiskCache::isUsable() const {
  sys::fs::file_status status;
  if (sys::fs::status(folder, status) || !is_directory(status))
    return false;
  if (!canOthersWrite(status))
    return true;
  warnOnce(folder);
  return false;
}

std::optional<std::string> DiskCache::get(StringRef key) const {
  std::optional<std::string> entry =
      isUsable() ? readTrusted(pathOf(key)) : std::nullopt;
  if (!entry)
    return std::nullopt;
  StringRef value = StringRef(*entry).substr(kKeyLength);
  if (StringRef(*entry).take_front(kKeyLength) != keyOf({key, value}))
    return std::nullopt;
  return value.str();
}

void DiskCache::put(StringRef key, StringRef value) const {
  if (folder.empty() || value.size() + kKeyLength > maxBytes)
    return;
  if (sys::fs::create_directories(folder, /*IgnoreExisting=*/true,
                                  sys::fs::owner_all) ||
      !isUsable())
    return;
  consumeError(writeFile(pathOf(key), {keyOf({key, value}), value}));
  prune();
}

void DiskCache::prune() const {
  CachePruningPolicy policy;
  policy.Interval = policy.Expiration = std::chrono::seconds(0);
  policy.MaxSizeBytes = maxBytes;
  policy.MaxSizeFiles = kMaxEntries;
  // LLVM aborts if the path goes away under it, which a descriptor's cannot.
  int held = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (held < 0)
    return;
  pruneCache("/proc/self/fd/" + std::to_string(held), policy);
  close(held);
}
