// Whole-or-absent output files, and scratch folders.

#include "tilewright/Driver/Files.h"

#include "tilewright/Driver/Error.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tilewright;

static Error cannotWrite(const Twine &path, std::error_code cause) {
  return makeError(ErrorKind::Environment,
                   "cannot write '" + path + "': " + cause.message());
}

static std::error_code writeAndClose(int descriptor,
                                     ArrayRef<StringRef> parts) {
  raw_fd_ostream os(descriptor, /*shouldClose=*/true, /*unbuffered=*/true);
  for (StringRef part : parts)
    os << part;
  os.close();
  // A stream that is destroyed with an error aborts.
  std::error_code error = os.error();
  os.clear_error();
  return error;
}

OutputFiles::~OutputFiles() {
  for (const Staged &file : staged)
    (void)sys::fs::remove(file.temporary);
  for (const std::string &folder : reverse(newFolders))
    (void)sys::fs::remove(folder);
}

std::error_code OutputFiles::makeFolder(StringRef folder) {
  if (folder.empty() || sys::fs::exists(folder))
    return {};
  if (std::error_code error = makeFolder(sys::path::parent_path(folder)))
    return error;
  newFolders.push_back(folder.str());
  return sys::fs::create_directory(folder, /*IgnoreExisting=*/true,
                                   sys::fs::all_all);
}

Error OutputFiles::add(const Twine &path, ArrayRef<StringRef> parts) {
  int descriptor = -1;
  if (sys::fs::exists(path) && !sys::fs::is_regular_file(path)) {
    std::error_code error = sys::fs::openFileForWrite(path, descriptor);
    if (!error)
      error = writeAndClose(descriptor, parts);
    return error ? cannotWrite(path, error) : Error::success();
  }

  // Write through a symbolic link, not over it.
  SmallString<256> destination;
  if (sys::fs::real_path(path, destination))
    destination = path.str();
  StringRef folder = sys::path::parent_path(destination);
  if (std::error_code error = makeFolder(folder))
    return cannotWrite(path, error);

  // Only the name is a model: a `%` in the folder must stay.
  SmallString<64> name;
  sys::fs::createUniquePath(".tilewright-%%%%%%%%%%%%%%%%.tmp", name,
                            /*MakeAbsolute=*/false);
  SmallString<256> temporary(folder);
  sys::path::append(temporary, name);
  if (std::error_code error = sys::fs::openFileForWrite(temporary, descriptor,
                                                        sys::fs::CD_CreateNew))
    return cannotWrite(path, error);
  staged.push_back({std::string(temporary), std::string(destination)});
  if (std::error_code error = writeAndClose(descriptor, parts))
    return cannotWrite(path, error);
  return Error::success();
}

Error OutputFiles::commit() {
  for (const Staged &file : staged)
    if (std::error_code error =
            sys::fs::rename(file.temporary, file.destination))
      return cannotWrite(file.destination, error);
  staged.clear();
  newFolders.clear();
  return Error::success();
}

Error tilewright::writeFile(const Twine &path, ArrayRef<StringRef> parts) {
  OutputFiles files;
  if (Error error = files.add(path, parts))
    return error;
  return files.commit();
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
  SmallString<256> path;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, path);
  SmallString<64> name;
  sys::fs::createUniquePath("tilewright-%%%%%%%%%%%%%%%%", name,
                            /*MakeAbsolute=*/false);
  sys::path::append(path, name);
  (void)sys::fs::make_absolute(path);
  if (std::error_code error = sys::fs::create_directory(
          path, /*IgnoreExisting=*/false, sys::fs::owner_all))
    return makeError(ErrorKind::Environment,
                     "cannot make the scratch folder '" + path + "': " +
                         error.message() + "; set TMPDIR to a writable folder");
  return ScratchFolder(std::string(path));
}

ScratchFolder::~ScratchFolder() {
  if (!root.empty())
    (void)sys::fs::remove_directories(root);
}
