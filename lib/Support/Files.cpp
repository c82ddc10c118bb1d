// Whole-or-absent files, and scratch folders.

#include "Support/Files.h"

#include "tilewright/Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tilewright;

Error tilewright::cannotWrite(const Twine &path, std::error_code cause) {
  return makeError(ErrorKind::Environment,
                   "cannot write '" + path + "': " + cause.message());
}

std::error_code tilewright::writeAll(int descriptor,
                                     ArrayRef<StringRef> parts) {
  raw_fd_ostream os(descriptor, /*shouldClose=*/false, /*unbuffered=*/true);
  for (StringRef part : parts)
    os << part;
  // A stream that is destroyed with an error aborts.
  std::error_code error = os.error();
  os.clear_error();
  return error;
}

/// LLVM would read a `%` in the folder as part of the pattern.
static std::string uniquePath(StringRef folder, const Twine &prefix,
                              StringRef suffix) {
  SmallString<256> path(folder), random;
  sys::fs::createUniquePath("%%%%%%%%%%%%%%%%", random, /*MakeAbsolute=*/false);
  sys::path::append(path, prefix + random + suffix);
  return std::string(path);
}

std::string tilewright::temporaryPath(StringRef prefix, StringRef suffix) {
  SmallString<256> folder;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, folder);
  (void)sys::fs::make_absolute(folder);
  return uniquePath(folder, prefix, suffix);
}

StagedFile::~StagedFile() {
  if (opened >= 0)
    (void)sys::fs::closeFile(opened);
}

std::error_code StagedFile::create(unsigned mode) {
  // It starts as its destination does, so that the cache prunes one that a
  // killed writer has left.
  constexpr size_t kMaxPrefix = 32;
  StringRef prefix = sys::path::filename(destination)
                         .take_front(kMaxPrefix)
                         .take_while([](char c) { return isASCII(c); });
  temporary =
      uniquePath(sys::path::parent_path(destination), prefix + "-", ".tmp");
  std::error_code error = sys::fs::openFileForWrite(
      temporary, opened, sys::fs::CD_CreateNew, sys::fs::OF_None, mode);
  if (!error)
    remover.setFile(temporary);
  return error;
}

std::error_code StagedFile::writeAndClose(ArrayRef<StringRef> parts) {
  std::error_code error = writeAll(opened, parts);
  return error ? error : sys::fs::closeFile(opened);
}

std::error_code StagedFile::keep() {
  std::error_code error = sys::fs::rename(temporary, destination);
  if (!error)
    remover.releaseFile();
  return error;
}

Error tilewright::writeFile(const Twine &path, ArrayRef<StringRef> parts) {
  StagedFile file(path.str());
  std::error_code error =
      file.create(sys::fs::owner_read | sys::fs::owner_write);
  if (!error)
    error = file.writeAndClose(parts);
  if (!error)
    error = file.keep();
  return error ? cannotWrite(path, error) : Error::success();
}

Expected<std::string> tilewright::readFile(const Twine &path) {
  // Read, not mapped: another process may cut the file short.
  auto buffer = MemoryBuffer::getFile(path, /*IsText=*/false,
                                      /*RequiresNullTerminator=*/true,
                                      /*IsVolatile=*/true);
  if (!buffer)
    return makeError(ErrorKind::Environment, "cannot read '" + path + "': " +
                                                 buffer.getError().message());
  return (*buffer)->getBuffer().str();
}

Expected<ScratchFolder> ScratchFolder::create() {
  ScratchFolder folder;
  std::string path = temporaryPath("tilewright-");
  if (std::error_code error = sys::fs::create_directory(
          path, /*IgnoreExisting=*/false, sys::fs::owner_all))
    return makeError(ErrorKind::Environment,
                     "cannot make the scratch folder '" + path + "': " +
                         error.message() + "; set TMPDIR to a writable folder");
  folder.root = path;
  return folder;
}

ScratchFolder::~ScratchFolder() {
  if (!root.empty())
    (void)sys::fs::remove_directories(root);
}
