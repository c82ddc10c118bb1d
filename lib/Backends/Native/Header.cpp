// Writes the C header that goes with a kernel's object file.

#include "Analysis/BoundsAnalysis.h"
#include "Backends/Native/Launcher.h"
#include "Native/Passes.h"
#include "Support/Try.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilewright;
using namespace tilewright::native;

/// The index keeps it distinct, and from being a keyword or a macro.
static std::string identifierOf(const Parameter &parameter, size_t index) {
  std::string name = "a" + std::to_string(index) + "_";
  copy_if(parameter.name, std::back_inserter(name),
          [](char letter) { return isAlnum(letter) || letter == '_'; });
  return name;
}

constexpr const char *kWrapper = R"(
#ifndef {0}_h
#define {0}_h

#ifdef __cplusplus
extern "C"
#endif
TilewrightEntry {0};

/// Runs every block of the kernel, and returns 0, or non-zero after a fault.
/// Each array is followed by {1}. There may be up to {8} blocks.
static inline int64_t {2}(
    int32_t blocks{3}) {{
  if (blocks > {8})
    return TILEWRIGHT_NO_RESOURCES;
  uint64_t words[{4}] = {{0};
{5}  TilewrightLaunch launch = tilewrightLaunch({0}, words, blocks, {6});
  uint64_t callers = tilewrightSwapFloatMode(TILEWRIGHT_DEFAULT_FLOAT_MODE);
  int64_t fault = {7};
  tilewrightSwapFloatMode(callers);
  return fault;
}

#endif
)";

Expected<std::string> native::writeHeader(const Kernel &kernel) {
  std::string header;
  for (StringRef part : {"Launch.h", "Format.h", "Blocks.h", "FloatMode.h"}) {
    std::string text = TW_TRY(readRuntimeSource(part));
    header += text;
  }

  const NativeDetails &details = kernel.native;
  std::string parameters, body;
  size_t word = 0;
  auto setWord = [&](const std::string &value) {
    body += formatv("  words[{0}] = {1};\n", word++, value);
  };
  for (auto [index, parameter] : enumerate(kernel.parameters)) {
    std::string name = identifierOf(parameter, index);
    StringRef type = infoOf(inMemory(parameter.dtype)).cType;
    if (!parameter.isArray) {
      parameters += formatv(",\n    {0} {1}", type, name);
      body +=
          formatv("  memcpy(&words[{0}], &{1}, sizeof {1});\n", word++, name);
      continue;
    }
    parameters += formatv(",\n    {0}{1} *{2}",
                          parameter.isWritten ? "" : "const ", type, name);
    std::vector<int64_t> shape{-1};
    if (details.isRanked && parameter.shape)
      shape = *parameter.shape;
    std::vector<std::string> sizes;
    for (auto [axis, size] : enumerate(shape)) {
      sizes.push_back(size >= 0          ? std::to_string(size)
                      : details.isRanked ? name + "_size" + std::to_string(axis)
                                         : name + "_size");
      if (size < 0)
        parameters += ", int64_t " + sizes.back();
    }
    setWord("(uintptr_t)" + name);
    setWord("(uintptr_t)" + name);
    setWord("0");
    for_each(sizes, setWord);
    for (size_t axis = 1; axis <= sizes.size(); ++axis)
      setWord(axis == sizes.size()
                  ? "1"
                  : "(uint64_t)" +
                        join(ArrayRef(sizes).drop_front(axis), " * "));
  }

  std::string entry = entryNameOf(kernel.name);
  StringRef wrapper = StringRef(entry).drop_back(std::size("_block") - 1);
  return header + formatv(kWrapper, entry,
                          details.isRanked ? "its dynamic sizes"
                                           : "its length in elements",
                          wrapper.str() + "_launch", parameters, word + 1, body,
                          details.scratchBytes,
                          details.hasBarrier ? "tilewrightRunTogether(&launch)"
                          : details.polls ? "tilewrightRunWaiting(&launch, 1)"
                                          : "tilewrightRunInTurn(&launch)",
                          kMaxBlocks)
                      .str();
}
