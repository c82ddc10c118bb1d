// Reads any lines as the words of a command line, and as a kernel's arguments.

#include "tilewright/Command.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;
using namespace tilewright;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  BumpPtrAllocator allocator;
  StringSaver saver(allocator);
  SmallVector<const char *> words;
  for (StringRef word : split(toStringRef(ArrayRef(data, size)), '\n'))
    words.push_back(saver.save(word).data());

  auto line =
      expectedToOptional(cli::CommandLine::parse(words, cli::ForCompile));
  if (!line)
    return 0;
  consumeError(cli::blocksOf(*line).takeError());
  for (StringRef word : line->operands) {
    consumeError(HostArray::zeros(word).takeError());
    for (DType dtype : {DType::I1, DType::I8, DType::I64, DType::F16})
      consumeError(Argument::parseScalar(dtype, word).takeError());
  }
  return 0;
}
