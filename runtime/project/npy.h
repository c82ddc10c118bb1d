// NumPy's `.npy` format: a magic string, a version, the length of the header, a
// Python dictionary that describes the array, then its bytes. Tilewright reads
// and writes with this too. A file that is refused throws the reason.

#pragma once

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tilewright_project::npy {

inline constexpr std::string_view kMagic = "\x93NUMPY";
inline constexpr bool kIsLittleEndian =
    __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;

struct Header {
  /// The descriptor without its byte order, such as `f4`.
  std::string code() const {
    return descriptor.substr(descriptor.find_first_of("<>|=") == 0);
  }

  std::string descriptor;
  bool isFortranOrder = false;
  std::vector<int64_t> shape;
};

inline void require(bool holds,
                    const std::string &why = "its header is malformed") {
  if (!holds)
    throw std::runtime_error(why);
}

class HeaderParser {
public:
  explicit HeaderParser(std::string_view text) : rest(text) {}

  Header parse() {
    Header header;
    bool hasOrder = false, hasShape = false;
    for (require(consume("{")); !consume("}"); consume(",")) {
      std::string_view key = parseString();
      require(consume(":"));
      if (key == "descr") {
        require(!consume("["),
                "its dtype is structured; a kernel takes plain numbers");
        header.descriptor = parseString();
      } else if (key == "fortran_order") {
        header.isFortranOrder = consume("True");
        hasOrder = header.isFortranOrder || consume("False");
      } else {
        hasShape = key == "shape" && consume("(");
        require(hasShape);
        header.shape = parseSizes();
      }
    }
    require(!header.descriptor.empty() && hasOrder && hasShape);
    return header;
  }

private:
  bool consume(std::string_view token) {
    rest.remove_prefix(
        std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
    bool isNext = rest.substr(0, token.size()) == token;
    rest.remove_prefix(isNext ? token.size() : 0);
    return isNext;
  }

  std::string_view parseString() {
    size_t end = consume("'")    ? rest.find('\'')
                 : consume("\"") ? rest.find('"')
                                 : rest.npos;
    require(end != rest.npos);
    std::string_view text = rest.substr(0, end);
    rest.remove_prefix(end + 1);
    return text;
  }

  std::vector<int64_t> parseSizes() {
    std::vector<int64_t> sizes;
    for (; !consume(")"); consume(",")) {
      int64_t &size = sizes.emplace_back(-1);
      const char *end =
          std::from_chars(rest.data(), rest.data() + rest.size(), size).ptr;
      require(size >= 0);
      rest.remove_prefix(end - rest.data());
      consume("L"); // Python 2 wrote long integers so.
    }
    return sizes;
  }

  std::string_view rest;
};

inline void requireWhole(std::FILE *file, const std::string &part, size_t count,
                         size_t bytes) {
  require(!std::ferror(file), std::strerror(errno));
  require(count == bytes, "it is truncated: its " + part + " has " +
                              std::to_string(count) + " of " +
                              std::to_string(bytes) + " bytes");
}

inline std::string readPartOfHeader(std::FILE *file, size_t bytes) {
  std::string text(bytes, '\0');
  requireWhole(file, "header", std::fread(text.data(), 1, bytes, file), bytes);
  return text;
}

/// Reads formats 1 to 3.
inline Header readHeader(std::FILE *file) {
  constexpr size_t kMaxHeaderBytes = 1 << 20;
  char start[8];
  size_t count = std::fread(start, 1, sizeof start, file);
  std::string_view magic(start, std::min(count, kMagic.size()));
  require(magic.substr(0, 2) != "PK",
          "it is a .npz archive; save each array with numpy.save");
  require(magic == kMagic.substr(0, count), "it is not a .npy file");
  requireWhole(file, "signature", count, sizeof start);
  int major = uint8_t(start[6]);
  require(major >= 1 && major <= 3, "its format version, " +
                                        std::to_string(major) +
                                        ", is not 1, 2 or 3");

  std::string length = readPartOfHeader(file, major == 1 ? 2 : 4);
  size_t bytes = 0;
  for (size_t i = 0; i < length.size(); ++i)
    bytes |= size_t(uint8_t(length[i])) << 8 * i;
  require(bytes > 0 && bytes <= kMaxHeaderBytes);
  std::string text = readPartOfHeader(file, bytes);
  // The line feed that ends the header has become two bytes, and the data
  // moved.
  require(text.back() != '\r',
          "its line ends were converted as if it were text; copy it "
          "again as a binary file");
  return HeaderParser(text).parse();
}

/// Fills `data`, whose `bytes` span the shape, in row-major order and the
/// host's byte order. An element has `width` bytes.
inline void readData(std::FILE *file, const Header &header, size_t width,
                     char *data, size_t bytes) {
  size_t count = header.isFortranOrder ? 0 : std::fread(data, 1, bytes, file);
  // In Fortran's order the first index varies fastest.
  for (size_t element = 0;
       header.isFortranOrder && count < bytes && count == element * width;
       ++element) {
    size_t to = 0, rest = element;
    for (size_t size : header.shape) {
      to = to * size + rest % size;
      rest /= size;
    }
    count += std::fread(data + to * width, 1, width, file);
  }
  requireWhole(file, "data", count, bytes);
  if (header.descriptor[0] == (kIsLittleEndian ? '>' : '<'))
    for (size_t at = 0; at < bytes; at += width)
      std::reverse(data + at, data + at + width);
}

/// `numpy.load` refuses the code that `numpy.save` gives float8_e5m2.
inline std::string loadable(const std::string &code) {
  return code == "f1" ? "V1" : code;
}

inline bool mayHold(const std::string &fileCode, const std::string &code) {
  return fileCode == code || fileCode == loadable(code);
}

/// All that comes before the bytes of a row-major array.
inline std::string headerFor(const std::string &code, size_t width,
                             const std::vector<int64_t> &shape) {
  constexpr size_t kPrefixBytes = 10, kDataAlignment = 64;
  char order = width == 1 ? '|' : kIsLittleEndian ? '<' : '>';
  std::string text = "{'descr': '" + (order + loadable(code)) +
                     "', 'fortran_order': False, 'shape': (";
  for (size_t axis = 0; axis < shape.size(); ++axis)
    text += (axis ? ", " : "") + std::to_string(shape[axis]);
  text += shape.size() == 1 ? ",), }" : "), }";
  text.append(
      kDataAlignment - 1 - (kPrefixBytes + text.size()) % kDataAlignment, ' ');
  text += '\n';
  return std::string(kMagic) + '\1' + '\0' + char(text.size() % 256) +
         char(text.size() / 256) + text;
}

} // namespace tilewright_project::npy
