// One list of fields drives both directions of MessagePack. JSON would not do,
// since file names and source text need not be UTF-8.

#include "Launch/KernelCodec.h"

#include "llvm/BinaryFormat/MsgPackReader.h"
#include "llvm/BinaryFormat/MsgPackWriter.h"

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
  else if constexpr (std::is_same_v<Plain, AscendDetails>)
    fields(value.symbol, value.fullBlocks, value.loopsOverBlocks,
           value.isSteeredByData, value.omitsDebugOps);
  else if constexpr (std::is_same_v<Plain, RunTimeCheck>)
    fields(value.fault, value.array, value.isOfGaps);
  else if constexpr (std::is_same_v<Plain, NativeDetails>)
    fields(value.isRanked, value.hasBarrier, value.polls, value.prints,
           value.hasIntegerProducts, value.checksWrite, value.scratchBytes,
           value.processor, value.checks);
  else
    fields(value.source, value.lineMap, value.memory,
           value.workspaceBytesPerBlock, value.remarks, value.ascend,
           value.native);
}

struct Encoder {
  void operator()(const auto &record) { visitFields(*this, record); }
  void operator()(const Number auto &number) { out.write(uint64_t(number)); }
  void operator()(const std::string &text) { out.write(text); }
  template <typename T>
  void operator()(const std::vector<T> &list) {
    out.writeArraySize(list.size());
    for (const T &element : list)
      (*this)(element);
  }

  msgpack::Writer out;
};

struct Decoder {
  void operator()(auto &record) { visitFields(*this, record); }
  template <Number T>
  void operator()(T &number) {
    number = T(read(msgpack::Type::UInt) ? item.UInt : 0);
  }
  void operator()(std::string &text) {
    text = read(msgpack::Type::String) ? item.Raw : "";
  }
  template <typename T>
  void operator()(std::vector<T> &list) {
    size_t length = read(msgpack::Type::Array) ? item.Length : 0;
    while (isGood && list.size() < length)
      (*this)(list.emplace_back());
  }
  bool read(msgpack::Type kind) {
    return isGood &=
           expectedToOptional(in.read(item)) == true && item.Kind == kind;
  }

  msgpack::Reader in;
  msgpack::Object item = {};
  bool isGood = true;
};

} // namespace

std::string tilewright::encodeKernel(const Kernel &kernel) {
  std::string bytes;
  raw_string_ostream os(bytes);
  Encoder{os}(kernel);
  return bytes;
}

bool tilewright::decodeKernel(StringRef bytes, Kernel &kernel) {
  Decoder decoder{bytes};
  decoder(kernel);
  return decoder.isGood;
}
