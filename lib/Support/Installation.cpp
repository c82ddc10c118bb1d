// Finds the files that were installed beside the loaded library.

#include "Support/Installation.h"

#include "tilewright/Support/Error.h"

#include "mlir/IR/Verifier.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>

using namespace llvm;
using namespace tilewright;

template <typename Function>
static std::string libraryOf(Function *function) {
  Dl_info info{};
  SmallString<256> path;
  if (!dladdr(reinterpret_cast<void *>(function), &info) || !info.dli_fname ||
      sys::fs::real_path(info.dli_fname, path))
    return {};
  return std::string(path);
}

// Both are taken at load time: the process may later change directory, and a
// rebuild may replace the files under it.
static const std::string libraryPath = libraryOf(&version);
static const std::string buildFingerprint =
    fingerprintOf(libraryPath) + fingerprintOf(libraryOf(&mlir::verify)) +
    fingerprintOf(libraryOf(&sys::fs::real_path));

StringRef tilewright::version() { return TILEWRIGHT_VERSION; }

Expected<std::string> tilewright::findRuntimeFile(StringRef relative) {
  SmallString<256> path(
      sys::path::parent_path(sys::path::parent_path(libraryPath)));
  sys::path::append(path, relative);
  if (!sys::fs::exists(path))
    return makeError(ErrorKind::Environment,
                     "this installation of Tilewright lacks '" + path + "'");
  return std::string(path);
}

std::string tilewright::fingerprintOf(StringRef path) {
  sys::fs::file_status status;
  if (sys::fs::status(path, status))
    return path.str();
  return formatv("{0}:{1}:{2};", path, status.getSize(),
                 status.getLastModificationTime().time_since_epoch().count());
}

StringRef tilewright::compilerFingerprint() { return buildFingerprint; }
