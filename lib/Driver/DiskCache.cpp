// An entry is `<key>.entry`: a checksum of its key and value, then the value.

#include "tilewright/Driver/DiskCache.h"

#include "tilewright/Driver/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <cstdlib>
#include <fcntl.h>
#include <sys/stat.h>

using namespace llvm;
using namespace tilewright;

namespace {

constexpr StringLiteral kEntrySuffix = ".entry";
constexpr size_t kDigestBytes = 20;
constexpr size_t kKeyLength = 2 * kDigestBytes;
constexpr uint32_t kDefaultMegabytes = 512;
/// Bounds the scan of the folder that follows each store.
constexpr size_t kMaxEntries = 4096;
/// A temporary file this old belongs to a writer that was killed.
constexpr std::chrono::hours kAbandonedAfter{1};

bool isEntry(StringRef name) {
  return name.consume_back(kEntrySuffix) && name.size() == kKeyLength &&
         all_of(name, isHexDigit);
}

bool isTemporary(StringRef name) {
  return name.starts_with(".tilewright-") && name.ends_with(".tmp");
}

} // namespace

DiskCache DiskCache::fromEnvironment() {
  SmallString<256> folder;
  if (const char *given = std::getenv("TILEWRIGHT_CACHE_DIR"); given && *given)
    folder = given;
  else if (sys::path::cache_directory(folder) && sys::path::is_absolute(folder))
    sys::path::append(folder, "tilewright");
  else
    folder.clear();
  uint32_t megabytes = kDefaultMegabytes;
  if (const char *given = std::getenv("TILEWRIGHT_CACHE_MB"))
    to_integer(given, megabytes, 10);
  return {std::string(folder), uint64_t{megabytes} << 20};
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
  return (folder + "/" + key + kEntrySuffix).str();
}

std::optional<std::string> DiskCache::get(StringRef key) const {
  if (folder.empty())
    return std::nullopt;
  std::string path = pathOf(key);
  std::optional<std::string> entry = expectedToOptional(readFile(path));
  if (!entry)
    return std::nullopt;
  StringRef value = StringRef(*entry).substr(kKeyLength);
  if (StringRef(*entry).take_front(kKeyLength) != keyOf({key, value}))
    return std::nullopt;
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return value.str();
}

void DiskCache::put(StringRef key, StringRef value) const {
  if (folder.empty() || value.size() + kKeyLength > maxBytes)
    return;
  // Entries are code that will run, so others may not write the folder.
  if (sys::fs::create_directories(folder, /*IgnoreExisting=*/true,
                                  sys::fs::owner_all))
    return;
  consumeError(writeFile(pathOf(key), {keyOf({key, value}), value}));
  prune();
}

void DiskCache::prune() const {
  struct Entry {
    sys::TimePoint<> lastUsed;
    uint64_t bytes;
    std::string path;
  };
  std::vector<Entry> entries;
  auto abandoned = std::chrono::system_clock::now() - kAbandonedAfter;
  std::error_code error;
  for (sys::fs::directory_iterator file(folder, error), end;
       !error && file != end; file.increment(error)) {
    StringRef name = sys::path::filename(file->path());
    auto status = file->status();
    if (!status)
      continue;
    auto time = status->getLastModificationTime();
    if (isEntry(name))
      entries.push_back({time, status->getSize(), file->path()});
    else if (isTemporary(name) && time < abandoned)
      (void)sys::fs::remove(file->path());
  }
  sort(entries,
       [](const Entry &a, const Entry &b) { return a.lastUsed > b.lastUsed; });
  uint64_t bytes = 0;
  for (auto [rank, entry] : enumerate(entries)) {
    bytes += entry.bytes;
    if (bytes > maxBytes || rank >= kMaxEntries)
      (void)sys::fs::remove(entry.path);
  }
}
