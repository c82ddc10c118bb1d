// A line is `DIGEST NAME`, with the name escaped so that it stays one line.

#include "Support/OutputRecord.h"

#include "Support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>

using namespace llvm;
using namespace tilewright;

static constexpr size_t kDigestBytes = 16;
/// Past this many lines about earlier contents, the record is written anew.
static constexpr size_t kMaxOutdatedLines = 256;

static std::string lineFor(StringRef name, StringRef digest) {
  std::string line = (digest + " ").str();
  raw_string_ostream os(line);
  printEscapedString(name, os);
  return line;
}

static StringRef nameIn(StringRef line) { return line.split(' ').second; }

static std::string finish(BLAKE3 &hash) {
  return toHex(hash.final<kDigestBytes>(), /*LowerCase=*/true);
}

OutputRecord::OutputRecord(StringRef folder) {
  SmallString<256> joined(folder);
  sys::path::append(joined, kFileName);
  path = joined.str();
  if (!sys::fs::is_regular_file(path))
    return;
  std::string text = expectedToOptional(readFile(path)).value_or("");
  for (StringRef line : split(text, '\n'))
    if (!line.empty())
      lines.push_back(line.rtrim('\r').str());
  savedLines = lines.size();
}

std::string OutputRecord::digestOf(ArrayRef<StringRef> parts) {
  BLAKE3 hash;
  for (StringRef part : parts)
    hash.update(part);
  return finish(hash);
}

std::optional<std::string> OutputRecord::digestOfFile(StringRef path) {
  auto file = expectedToOptional(sys::fs::openNativeFileForRead(path));
  if (!file)
    return std::nullopt;
  BLAKE3 hash;
  std::vector<char> chunk(1 << 16);
  std::optional<size_t> count;
  while ((count = expectedToOptional(sys::fs::readNativeFile(*file, chunk))) &&
         *count > 0)
    hash.update(StringRef(chunk.data(), *count));
  (void)sys::fs::closeFile(*file);
  return count ? std::optional(finish(hash)) : std::nullopt;
}

const std::string *OutputRecord::latestLineOf(StringRef name) const {
  std::string wanted = lineFor(name, "");
  for (const std::string &line : reverse(lines))
    if (nameIn(line) == nameIn(wanted))
      return &line;
  return nullptr;
}

bool OutputRecord::has(StringRef name, StringRef digest) const {
  return is_contained(lines, lineFor(name, digest));
}

void OutputRecord::add(StringRef name, StringRef digest) {
  // An earlier line will not do, since only the latest is sure to be kept.
  const std::string *latest = latestLineOf(name);
  if (!latest || *latest != lineFor(name, digest))
    lines.push_back(lineFor(name, digest));
}

std::error_code OutputRecord::save(unsigned mode) {
  ArrayRef<std::string> added = ArrayRef(lines).drop_front(savedLines);
  if (added.empty())
    return {};
  StringSet<> names;
  SmallVector<StringRef> latest;
  for (StringRef line : reverse(lines))
    if (names.insert(nameIn(line)).second)
      latest.push_back(line);
  bool startsAnew = lines.size() - latest.size() > kMaxOutdatedLines;
  std::string text =
      (startsAnew ? join(latest, "\n") : join(added, "\n")) + "\n";

  int flags = O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC;
  int file = open(path.c_str(), flags | (startsAnew ? O_TRUNC : 0), mode);
  if (file < 0)
    return errnoAsErrorCode();
  std::error_code error = writeAll(file, {text});
  (void)sys::fs::closeFile(file);
  return error;
}
