// NumPy's `.npy` format: a magic string, a version, the length of the header, a
// Python dictionary that describes the array, then its bytes.

#include "Launch/HostArray.h"
#include "tilewright/Support/Error.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tilewright;

namespace {

constexpr StringLiteral kMagic = "\x93NUMPY";
constexpr size_t kMaxHeaderBytes = 1 << 20;
constexpr size_t kDataAlignment = 64;

Error refuse(const Twine &why) { return makeError(ErrorKind::Refused, why); }

struct Header {
  DType dtype = DType::I8;
  bool isSwapped = false;
  bool isFortranOrder = false;
  SmallVector<int64_t> shape;
};

class HeaderParser {
public:
  explicit HeaderParser(StringRef text) : rest(text) {}

  Expected<Header> parse() {
    std::optional<StringRef> descriptor;
    bool hasOrder = false, hasShape = false;
    if (!consume("{"))
      return malformed();
    while (!consume("}")) {
      std::optional<StringRef> key = parseString();
      if (!key || !consume(":"))
        return malformed();
      if (*key == "descr" && consume("["))
        return refuse("its dtype is structured; a kernel takes plain numbers");
      bool isRead = (*key == "descr" && (descriptor = parseString())) ||
                    (*key == "fortran_order" && (hasOrder = parseOrder())) ||
                    (*key == "shape" && (hasShape = parseShape()));
      if (!isRead)
        return malformed();
      consume(",");
    }
    if (!descriptor || !hasOrder || !hasShape)
      return malformed();
    if (Error error = readDescriptor(*descriptor))
      return error;
    return header;
  }

private:
  static Error malformed() { return refuse("its header is malformed"); }

  bool consume(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  std::optional<StringRef> parseString() {
    for (StringRef quote : {"'", "\""}) {
      if (consume(quote) && rest.contains(quote)) {
        StringRef text;
        std::tie(text, rest) = rest.split(quote);
        return text;
      }
    }
    return std::nullopt;
  }

  bool parseOrder() {
    header.isFortranOrder = consume("True");
    return header.isFortranOrder || consume("False");
  }

  bool parseShape() {
    header.shape.clear();
    if (!consume("("))
      return false;
    while (!consume(")")) {
      int64_t size = 0;
      if (rest.consumeInteger(10, size) || size < 0)
        return false;
      header.shape.push_back(size);
      consume("L"); // Python 2 wrote long integers so.
      consume(",");
    }
    return true;
  }

  Error readDescriptor(StringRef descriptor) {
    StringRef code = descriptor.ltrim("<>|=");
    header.isSwapped =
        descriptor.starts_with(sys::IsLittleEndianHost ? ">" : "<");
    if (std::optional<DType> dtype = findDType(
            [&](const DTypeInfo &row) { return row.npyCode == code; })) {
      header.dtype = inMemory(*dtype);
      return Error::success();
    }
    StringRef kind = StringSwitch<StringRef>(code.take_front())
                         .Case("u", " (unsigned)")
                         .Case("c", " (complex)")
                         .Case("O", " (Python objects)")
                         .Cases({"U", "S"}, " (text)")
                         .Default("");
    return refuse("its dtype '" + descriptor.take_front(20) + "'" + kind +
                  " is none of bool, " + listDTypes(&DTypeInfo::numpyName));
  }

  StringRef rest;
  Header header;
};

Error readExactly(std::FILE *file, MutableArrayRef<char> bytes,
                  StringRef part) {
  size_t count = std::fread(bytes.data(), 1, bytes.size(), file);
  if (count == bytes.size())
    return Error::success();
  if (std::ferror(file))
    return refuse(sys::StrError());
  return refuse(formatv("it is truncated: its {0} has {1} of {2} bytes", part,
                        count, bytes.size()));
}

Expected<Header> readHeader(std::FILE *file) {
  char start[8] = {};
  Error error = readExactly(file, start, "signature");
  StringRef signature(start, sizeof start);
  if (start[0] &&
      !signature.starts_with(kMagic.take_front(strnlen(start, 6)))) {
    consumeError(std::move(error));
    return refuse(signature.starts_with("PK")
                      ? "it is a .npz archive; save each array with numpy.save"
                      : "it is not a .npy file");
  }
  if (error)
    return error;
  if (!signature.starts_with(kMagic))
    return refuse("it is not a .npy file");
  int major = static_cast<unsigned char>(start[6]);
  if (major < 1 || major > 3)
    return refuse("its format version, " + Twine(major) + ", is not 1, 2 or 3");

  char length[4] = {};
  if (Error error = readExactly(file, {length, major == 1 ? 2u : 4u}, "header"))
    return error;
  size_t headerBytes = support::endian::read32le(length);
  if (headerBytes > kMaxHeaderBytes)
    return refuse("its header is malformed");
  std::string text(headerBytes, '\0');
  if (Error error = readExactly(file, {text.data(), text.size()}, "header"))
    return error;
  // The line feed that ends the header has become two bytes, and the data
  // moved.
  if (text.ends_with('\r'))
    return refuse("its line ends were converted as if it were text; copy it "
                  "again as a binary file");
  return HeaderParser(text).parse();
}

void swapBytes(const HostArray &array) {
  size_t width = sizeOf(array.dtype());
  for (char *at = array.bytes().begin(); at != array.bytes().end(); at += width)
    std::reverse(at, at + width);
}

/// `source` holds its elements with the first index varying fastest.
Expected<HostArray> toRowMajor(const HostArray &source) {
  Expected<HostArray> result = HostArray::zeros(source.dtype(), source.shape());
  if (!result || source.bytes().empty())
    return result;
  ArrayRef<int64_t> shape = source.shape();
  size_t width = sizeOf(source.dtype());
  SmallVector<int64_t> index(shape.size()), strides{int64_t(width)};
  for (int64_t size : shape)
    strides.push_back(strides.back() * size);
  int64_t from = 0;
  for (size_t to = 0; to < source.bytes().size(); to += width) {
    std::memcpy(&result->bytes()[to], &source.bytes()[from], width);
    for (size_t axis = shape.size(); axis--;) {
      from += strides[axis];
      if (++index[axis] < shape[axis])
        break;
      from -= strides[axis + 1];
      index[axis] = 0;
    }
  }
  return result;
}

Expected<HostArray> readArray(std::FILE *file) {
  Expected<Header> header = readHeader(file);
  if (!header)
    return header.takeError();
  Expected<HostArray> array = HostArray::zeros(header->dtype, header->shape);
  if (!array)
    return array;
  if (Error error = readExactly(file, array->bytes(), "data"))
    return error;
  if (header->isSwapped)
    swapBytes(*array);
  return header->isFortranOrder ? toRowMajor(*array) : std::move(array);
}

std::string headerFor(DType dtype, ArrayRef<int64_t> shape) {
  std::string text = formatv(
      "{{'descr': '{0}{1}', 'fortran_order': False, 'shape': ({2:$[, ]}{3}), }",
      sizeOf(dtype) == 1 ? '|' : (sys::IsLittleEndianHost ? '<' : '>'),
      infoOf(dtype).npyCode, make_range(shape.begin(), shape.end()),
      shape.size() == 1 ? "," : "");
  char prefix[4] = {1, 0};
  size_t before = kMagic.size() + sizeof prefix;
  text.resize(alignTo(before + text.size() + 1, kDataAlignment) - before, ' ');
  text.back() = '\n';
  support::endian::write16le(prefix + 2, text.size());
  return (kMagic + StringRef(prefix, sizeof prefix) + text).str();
}

} // namespace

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
  return files.add(path, {headerFor(array.dtype, shape)},
                   StringRef(static_cast<char *>(array.data), array.bytes));
}
