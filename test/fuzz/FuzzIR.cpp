// Parses and verifies any text as IR, and prints what it accepts.

#include "Launch/Source.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace tilewright;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  auto source = expectedToOptional(
      Source::fromText(toStringRef(ArrayRef(data, size)), "input"));
  if (!source)
    return 0;
  if (auto parsed = expectedToOptional(source->parse()))
    printForReading(*(*parsed)->module);
  return 0;
}
