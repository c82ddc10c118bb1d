// Reads and writes arrays as `.npy` files, with the code of an exported
// project.

#include "project/npy.h"
#include "Launch/HostArray.h"
#include "tilewright/Support/Error.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Errno.h"

using namespace llvm;
using namespace tilewright;
using namespace tilewright_project;

static Error refuse(const Twine &why) {
  return makeError(ErrorKind::Refused, why);
}

static Expected<HostArray> readArray(std::FILE *file) try {
  npy::Header header = npy::readHeader(file);
  std::string code = header.code();
  std::optional<DType> dtype =
      findDType([&](const DTypeInfo &row) { return row.npyCode == code; });
  if (!dtype) {
    StringRef kind = StringSwitch<StringRef>(StringRef(code).take_front())
                         .Case("c", " (complex)")
                         .Case("O", " (Python objects)")
                         .Cases({"U", "S"}, " (text)")
                         .Default("");
    return refuse("its dtype '" + header.descriptor.substr(0, 20) + "'" + kind +
                  " is none of bool, " + listDTypes(&DTypeInfo::numpyName));
  }
  Expected<HostArray> array = HostArray::zeros(inMemory(*dtype), header.shape);
  if (array)
    npy::readData(file, header, sizeOf(*dtype), array->data(), array->bytes);
  return array;
} catch (const std::runtime_error &cause) {
  return refuse(cause.what());
}

Expected<HostArray> tilewright::readNpy(std::FILE *file, StringRef name) {
  Expected<HostArray> array = readArray(file);
  if (array)
    return array;
  DriverError cause = DriverError::take(array.takeError());
  return makeError(cause.kind,
                   "cannot read '" + name + "': " + cause.messages[0].text);
}

Expected<HostArray> tilewright::readNpy(StringRef path) {
  std::FILE *file = std::fopen(path.str().c_str(), "rb");
  if (!file)
    return refuse("cannot read '" + path + "': " + sys::StrError());
  scope_exit close([&] { std::fclose(file); });
  return readNpy(file, path);
}

Error tilewright::addNpy(OutputFiles &files, const Twine &path,
                         const Argument &array) {
  int64_t count = array.bytes / sizeOf(array.dtype);
  uint64_t spanned = 1;
  for (int64_t size : array.shape)
    spanned *= size;
  ArrayRef<int64_t> shape = array.shape;
  if (spanned != uint64_t(count))
    shape = count;
  return files.add(path,
                   {npy::headerFor(infoOf(array.dtype).npyCode.str(),
                                   sizeOf(array.dtype), shape)},
                   StringRef(static_cast<char *>(array.data), array.bytes));
}
