// Checks each output when it is added, so that a long run is not lost to a bad
// path, and again at the commit, since the folder may have changed meanwhile.

#include "Support/OutputFiles.h"

#include "Support/Files.h"
#include "Support/OutputRecord.h"
#include "Support/Try.h"
#include "tilewright/Support/Error.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <filesystem>
#include <unistd.h>

using namespace llvm;
using namespace tilewright;

namespace {

using Path = std::filesystem::path;
using Status = struct stat;

std::optional<Status> statusOf(const Path &path) {
  Status status;
  return stat(path.c_str(), &status) ? std::nullopt : std::optional(status);
}

bool isSameFile(const std::optional<Status> &a,
                const std::optional<Status> &b) {
  return a && b && a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/// Where a path leads, through its links.
struct Destination {
  static ErrorOr<Destination> of(const Path &given);

  bool isStream() const {
    return descriptor || (status && !S_ISREG(status->st_mode));
  }

  Path path;
  /// What is there now.
  std::optional<Status> status;
  /// Set for `/dev/stdout` and its kin. Even if that leads to a file, others
  /// are writing it too, so it cannot be replaced.
  std::optional<int> descriptor;
};

ErrorOr<Destination> Destination::of(const Path &given) {
  constexpr int kMaxLinks = 40;
  std::error_code error, ignored;
  const Path descriptors = std::filesystem::canonical("/proc/self/fd", ignored);
  Path path = std::filesystem::absolute(given, error);
  for (int links = 0; !error; ++links) {
    Path folder = std::filesystem::weakly_canonical(path.parent_path(), error);
    if (error)
      break;
    path = folder / path.filename();
    int descriptor = 0;
    if (folder == descriptors &&
        !StringRef(path.filename().native()).getAsInteger(10, descriptor))
      return Destination{path, statusOf(path), descriptor};
    if (!std::filesystem::is_symlink(path, ignored))
      return Destination{path, statusOf(path), std::nullopt};
    if (links == kMaxLinks)
      return std::errc::too_many_symbolic_link_levels;
    path = folder / std::filesystem::read_symlink(path, error);
  }
  return error;
}

/// Why writing there would fail, as far as that can be told without trying.
std::error_code findObstacle(const Destination &to) {
  auto denial = [](const Path &path, int access) {
    return faccessat(AT_FDCWD, path.c_str(), access, AT_EACCESS)
               ? errnoAsErrorCode()
               : std::error_code();
  };
  if (to.descriptor)
    return to.status ? std::error_code()
                     : std::make_error_code(std::errc::bad_file_descriptor);
  if (!to.path.has_filename() || (to.status && S_ISDIR(to.status->st_mode)))
    return std::make_error_code(std::errc::is_a_directory);
  if (to.isStream())
    return denial(to.path, W_OK);

  Path folder = to.path;
  size_t longestName = 0;
  do {
    longestName = std::max(longestName, folder.filename().native().size());
    folder = folder.parent_path();
  } while (folder.has_relative_path() && !statusOf(folder));
  if (!sys::fs::is_directory(folder.native()))
    return std::make_error_code(std::errc::not_a_directory);
  if (longestName > size_t(pathconf(folder.c_str(), _PC_NAME_MAX)))
    return std::make_error_code(std::errc::filename_too_long);
  return denial(folder, W_OK | X_OK);
}

bool isWithin(const Path &inner, const Path &outer) {
  return std::ranges::mismatch(inner, outer).in2 == outer.end();
}

/// The most that a file of `group` may grant, if no one is to gain an access
/// that `source` denies. Reading a program implies running it.
mode_t widestModeFrom(const Status &source, gid_t group) {
  mode_t others = source.st_mode & S_IRWXO;
  mode_t members =
      source.st_gid == group ? source.st_mode & S_IRWXG : others << 3;
  mode_t mode = S_IRWXU | members | others;
  return mode | (mode & 0444) >> 2;
}

} // namespace

struct OutputFiles::Output {
  SmallVector<StringRef, 2> parts() const {
    return {later ? *later : text, borrowed};
  }
  StringRef nameIn(StringRef folder) const {
    StringRef name = path;
    name.consume_front(folder);
    return name.ltrim('/');
  }
  std::error_code writeStream() const;

  /// As the caller spelled it.
  std::string path;
  bool isNamed = false, isProgram = false, isRemoved = false;
  std::string text = {};
  /// These two are not final before the commit.
  const std::string *later = nullptr;
  StringRef borrowed = {};
  Destination to = {};
};

OutputFiles::OutputFiles(StringRef folder, ArrayRef<std::string> inputPaths)
    : folder(folder) {
  for (const std::string &path : inputPaths)
    if (auto status = statusOf(path); status && S_ISREG(status->st_mode))
      inputs.push_back(*status);
}

OutputFiles::~OutputFiles() = default;

Error OutputFiles::checkIsOurs(const Output &output) const {
  std::optional<std::string> digest =
      OutputRecord::digestOfFile(output.to.path.native());
  if (!output.later && output.borrowed.empty() && !output.isRemoved &&
      digest == OutputRecord::digestOf(output.parts()))
    return Error::success();
  OutputRecord record(folder);
  if (digest && record.has(output.nameIn(folder), *digest))
    return Error::success();
  return makeError(ErrorKind::Usage,
                   "'" + output.path + "' would be lost, and " +
                       (record.has(output.nameIn(folder))
                            ? "it has changed since Tilewright wrote it"
                            : "Tilewright did not write it") +
                       "; move or delete it, or send the results elsewhere");
}

Error OutputFiles::check(Output &output) const {
  if (StringRef(output.path).contains('\0'))
    return cannotWrite(output.path,
                       std::make_error_code(std::errc::invalid_argument));
  ErrorOr<Destination> to = Destination::of(output.path);
  if (std::error_code error = to ? findObstacle(*to) : to.getError())
    return cannotWrite(output.path, error);
  output.to = *to;
  for (const Status &input : inputs)
    if (isSameFile(input, to->status))
      return makeError(ErrorKind::Usage,
                       "the results would overwrite the input '" + output.path +
                           "'; send them elsewhere");
  if (output.isNamed || !to->status || to->isStream())
    return Error::success();
  return checkIsOurs(output);
}

Error OutputFiles::plan(Output output) {
  TW_TRY(check(output));
  const Destination &to = output.to;
  // A terminal, or `/dev/null`, takes any number of outputs.
  bool isShared = to.status && S_ISCHR(to.status->st_mode);
  for (const Output &other : outputs) {
    bool isOneStream = (to.isStream() || other.to.isStream()) &&
                       isSameFile(to.status, other.to.status);
    if (!isShared && (isOneStream || isWithin(to.path, other.to.path) ||
                      isWithin(other.to.path, to.path)))
      return makeError(ErrorKind::Usage,
                       "two outputs would go to one place, '" + other.path +
                           "' and '" + output.path + "'");
  }
  outputs.push_back(std::move(output));
  return Error::success();
}

mode_t OutputFiles::narrowToInputs(mode_t mode,
                                   std::optional<gid_t> group) const {
  for (const Status &input : inputs)
    mode &= widestModeFrom(input, group.value_or(input.st_gid));
  return mode;
}

std::error_code OutputFiles::stage(const Output &output,
                                   StagedFile &file) const {
  const std::optional<Status> &replaced = output.to.status;
  mode_t mode = output.isProgram ? 0777 : 0666;
  if (replaced)
    mode = (replaced->st_mode & 0777) |
           (output.isProgram ? (replaced->st_mode & 0444) >> 2 : 0);
  // A new file is subject to the umask. Either kind is settled below.
  if (std::error_code error =
          file.create(narrowToInputs(replaced ? mode & S_IRWXU : mode)))
    return error;

  // This fails if we are not of that group, which the mode then allows for.
  if (replaced)
    std::ignore = fchown(file.descriptor(), -1, replaced->st_gid);
  Status created;
  if (fstat(file.descriptor(), &created))
    return errnoAsErrorCode();
  mode = replaced ? mode & widestModeFrom(*replaced, created.st_gid)
                  : created.st_mode & 0777;
  // Some file systems have no modes.
  (void)fchmod(file.descriptor(), narrowToInputs(mode, created.st_gid));
  return file.writeAndClose(output.parts());
}

Error OutputFiles::record() const {
  OutputRecord record(folder);
  for (const Output &output : outputs)
    if (!output.isNamed && !output.isRemoved && !output.to.isStream())
      record.add(output.nameIn(folder), OutputRecord::digestOf(output.parts()));
  if (std::error_code error = record.save(narrowToInputs(0666)))
    return cannotWrite((Path(folder) / OutputRecord::kFileName.str()).native(),
                       error);
  return Error::success();
}

/// Adds the folders that it makes to `made`, outermost first.
static std::error_code makeFolder(const Path &folder, std::vector<Path> &made) {
  if (statusOf(folder) || !folder.has_relative_path())
    return {};
  std::error_code error = makeFolder(folder.parent_path(), made);
  if (!error && std::filesystem::create_directory(folder, error))
    made.push_back(folder);
  return error;
}

Error OutputFiles::replaceFiles(const std::atomic<bool> *cancel) {
  TerminationDelay delay;
  std::vector<Path> newFolders;
  scope_exit removeIfEmpty([&] {
    for (const Path &made : reverse(newFolders))
      rmdir(made.c_str());
  });
  auto files = make_filter_range(outputs, [](const Output &output) {
    return !output.isRemoved && !output.to.isStream();
  });
  std::list<StagedFile> staged;
  for (const Output &output : files) {
    std::error_code error =
        makeFolder(output.to.path.parent_path(), newFolders);
    if (!error)
      error = stage(output, staged.emplace_back(output.to.path));
    if (error)
      return cannotWrite(output.path, error);
    if (TerminationDelay::isPending() || (cancel && *cancel))
      return makeError(ErrorKind::Cancelled, "cancelled");
  }
  // First, so that there is never a file of ours that the record lacks.
  TW_TRY(record());
  for (auto [output, file] : zip(files, staged))
    if (std::error_code error = file.keep())
      return cannotWrite(output.path, error);
  for (const Output &output : outputs)
    if (output.isRemoved && unlink(output.path.c_str()) && errno != ENOENT)
      return cannotWrite(output.path, errnoAsErrorCode());
  return Error::success();
}

std::error_code OutputFiles::Output::writeStream() const {
  if (to.descriptor) {
    std::fflush(stdout);
    return writeAll(*to.descriptor, parts());
  }
  int stream = -1;
  if (std::error_code error = sys::fs::openFileForWrite(
          to.path.native(), stream, sys::fs::CD_OpenExisting))
    return error;
  std::error_code error = writeAll(stream, parts());
  (void)sys::fs::closeFile(stream);
  return error;
}

Error OutputFiles::commit(const std::atomic<bool> *cancel) {
  for (Output &output : outputs)
    TW_TRY(check(output));
  TW_TRY(replaceFiles(cancel));
  // A pipe may block, or kill us, so by now nothing is left to clean up.
  for (const Output &output : outputs)
    if (!output.isRemoved && output.to.isStream())
      if (std::error_code error = output.writeStream())
        return cannotWrite(output.path, error);
  return Error::success();
}

Error OutputFiles::add(const Twine &path, ArrayRef<StringRef> parts,
                       StringRef borrowed) {
  return plan(
      {.path = path.str(), .text = join(parts, ""), .borrowed = borrowed});
}

Error OutputFiles::addLater(const Twine &path, const std::string &contents) {
  return plan({.path = path.str(), .later = &contents});
}

Error OutputFiles::addNamed(const Twine &path, const std::string &contents,
                            bool isProgram) {
  return plan({.path = path.str(),
               .isNamed = true,
               .isProgram = isProgram,
               .later = &contents});
}

Error OutputFiles::remove(const Twine &path) {
  if (!sys::fs::exists(path))
    return Error::success();
  return plan({.path = path.str(), .isRemoved = true});
}

bool OutputFiles::isStream(StringRef path) {
  ErrorOr<Destination> to = Destination::of(path.str());
  return to && to->isStream();
}
