// Reads each variable when it is needed, since a program may change it.

#include "Support/Environment.h"

#include "tilewright/Support/Error.h"
#include "tilewright/runtime/Threads.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <cstdlib>

using namespace llvm;
using namespace tilewright;

static constexpr const char *kCacheSizeVariable = "TILEWRIGHT_CACHE_MB";
static constexpr uint32_t kDefaultCacheMegabytes = 512;

static environment::Setting settingOf(const char *variable) {
  return {variable, std::getenv(variable)};
}

static std::optional<uint32_t> cacheMegabytes() {
  StringRef text = settingOf(kCacheSizeVariable).value;
  uint32_t megabytes = kDefaultCacheMegabytes;
  if (!text.empty() && text.getAsInteger(10, megabytes))
    return std::nullopt;
  return megabytes;
}

Error environment::check() {
  if (std::optional<std::string> mistake = runtime::findThreadsMistake())
    return makeError(ErrorKind::Usage, *mistake);
  if (!cacheMegabytes())
    return makeError(ErrorKind::Usage,
                     Twine(kCacheSizeVariable) +
                         " takes a whole number of megabytes, such as 1024, "
                         "but is '" +
                         settingOf(kCacheSizeVariable).value + "'");
  return Error::success();
}

std::string environment::cacheFolder() {
  SmallString<256> folder;
  if (StringRef given = settingOf("TILEWRIGHT_CACHE_DIR").value; !given.empty())
    sys::fs::expand_tilde(given, folder);
  else if (sys::path::cache_directory(folder) && sys::path::is_absolute(folder))
    sys::path::append(folder, "tilewright");
  else
    folder.clear();
  return std::string(folder);
}

uint64_t environment::cacheBytes() {
  return uint64_t{cacheMegabytes().value_or(kDefaultCacheMegabytes)} << 20;
}

int environment::threads() { return runtime::defaultThreadCount(); }

StringRef environment::target() { return settingOf("TILEWRIGHT_TARGET").value; }

environment::Setting environment::compiler() {
  Setting ours = settingOf("TILEWRIGHT_CXX");
  return ours.value.empty() ? settingOf("CXX") : ours;
}

environment::Setting environment::emulator() {
  return settingOf("TILEWRIGHT_QEMU");
}
