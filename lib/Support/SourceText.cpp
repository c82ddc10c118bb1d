// The one place that knows of byte order marks and line ends.

#include "Support/SourceText.h"

#include "Support/Files.h"

#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

std::optional<std::string> tilewright::decodeSource(StringRef bytes) {
  std::string text;
  ArrayRef<char> raw(bytes.data(), bytes.size());
  if (bytes.consume_front("\xEF\xBB\xBF") || !hasUTF16ByteOrderMark(raw))
    text = bytes;
  else if (raw.size() % 2 || !convertUTF16ToUTF8String(raw, text))
    return std::nullopt;
  if (!StringRef(text).contains('\n'))
    replace(text, '\r', '\n');
  return text;
}

StringRef tilewright::lineAt(StringRef text, unsigned line) {
  for (; line > 1 && !text.empty(); --line)
    text = text.split('\n').second;
  return text.split('\n').first;
}

std::string tilewright::sourceLineAt(const SourceRange &range,
                                     SourceReader read) {
  if (range.line == 0)
    return {};
  std::optional<std::string> bytes;
  if (read)
    bytes = read(range.file);
  // A location may name anything, and a pipe or a device could block.
  else if (sys::fs::is_regular_file(range.file))
    bytes = expectedToOptional(readFile(range.file));
  std::string text = decodeSource(bytes.value_or("")).value_or("");
  return lineAt(text, range.line).rtrim().str();
}
