// One list of fields drives both directions. Strings are stored with their
// length, since file names and source text need not be UTF-8.

#include "Launch/KernelCodec.h"

using namespace llvm;
using namespace tilewright;

namespace {

template <typename T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

template <typename Codec, typename T>
void visitFields(Codec &codec, T &value) {
  using Plain = std::remove_const_t<T>;
  auto fields = [&](auto &...field) { (codec(field), ...); };
  if constexpr (std::is_same_v<Plain, SourceRange>)
    fields(value.file, value.line, value.column, value.endLine,
           value.endColumn);
  else if constexpr (std::is_same_v<Plain, Message>)
    fields(value.severity, value.text, value.where, value.notes);
  else if constexpr (std::is_same_v<Plain, MemoryUse>)
    fields(value.buffer, value.bytes);
  else
    fields(value.loweredIR, value.source, value.lineMap, value.memory,
           value.workspaceBytesPerBlock, value.remarks, value.details);
}

struct Encoder {
  template <typename T>
  void operator()(const T &value) {
    if constexpr (Number<T>)
      os << static_cast<int64_t>(value) << ' ';
    else
      visitFields(*this, value);
  }
  void operator()(const std::string &text) { os << text.size() << ' ' << text; }
  void operator()(const json::Object &object) {
    (*this)(formatv("{0}", json::Value(json::Object(object))).str());
  }
  template <typename T>
  void operator()(const std::vector<T> &list) {
    (*this)(list.size());
    for (const T &element : list)
      (*this)(element);
  }

  raw_ostream &os;
};

struct Decoder {
  template <typename T>
  void operator()(T &value) {
    if constexpr (Number<T>) {
      int64_t number = 0;
      failed |= rest.consumeInteger(10, number) || !rest.consume_front(" ");
      value = static_cast<T>(number);
    } else {
      visitFields(*this, value);
    }
  }
  void operator()(std::string &text) {
    text = rest.take_front(readLength());
    rest = rest.drop_front(text.size());
  }
  void operator()(json::Object &object) {
    std::string text;
    (*this)(text);
    std::optional<json::Value> value = expectedToOptional(json::parse(text));
    if (value && value->getAsObject())
      object = std::move(*value->getAsObject());
    else
      failed = true;
  }
  template <typename T>
  void operator()(std::vector<T> &list) {
    list.resize(readLength());
    for (T &element : list)
      (*this)(element);
  }
  size_t readLength() {
    size_t length = 0;
    (*this)(length);
    failed |= length > rest.size();
    return failed ? 0 : length;
  }

  StringRef rest;
  bool failed = false;
};

} // namespace

std::string tilewright::encodeKernel(const Kernel &kernel) {
  std::string text;
  raw_string_ostream os(text);
  Encoder{os}(kernel);
  return text;
}

bool tilewright::decodeKernel(StringRef text, Kernel &kernel) {
  Decoder decoder{text};
  decoder(kernel);
  return !decoder.failed && decoder.rest.empty();
}
