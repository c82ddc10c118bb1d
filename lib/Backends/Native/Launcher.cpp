// What every launch on `cpu` or `sme` does, wherever the code then runs.

#include "Backends/Native/Launcher.h"

#include "Launch/Layout.h"
#include "Native/Passes.h"
#include "Support/Files.h"
#include "Support/Installation.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::native;
using llvm::Error;

Details Details::of(const Kernel &kernel) {
  auto flag = [&](StringRef name) {
    return kernel.details.getBoolean(name).value_or(false);
  };
  return {flag("ranked"),
          flag("barrier"),
          flag("polls"),
          flag("prints"),
          flag("integer_products"),
          kernel.details.getInteger("scratch_bytes").value_or(0),
          kernel.details.getString("processor").value_or("").str()};
}

void native::recordDetails(ModuleOp lowered, const Options &options,
                           Kernel &kernel) {
  auto scratch = lowered->getAttrOfType<IntegerAttr>(kScratchBytes);
  StringRef source = kernel.source;
  llvm::json::Array checks;
  // The line map holds the places of the checks, since LLVM IR has no other use
  // for it.
  auto describe = [&](DictionaryAttr message) {
    kernel.lineMap.push_back(callChainOf(message.getAs<LocationAttr>("loc")));
    return llvm::json::Object{
        {"text", llvm::json::fixUTF8(message.getAs<StringAttr>("text"))},
        {"line", int64_t(kernel.lineMap.size() - 1)}};
  };
  if (auto list = lowered->getAttrOfType<ArrayAttr>(kChecks))
    for (DictionaryAttr check : list.getAsRange<DictionaryAttr>()) {
      llvm::json::Object entry = describe(check);
      if (auto argument = check.getAs<IntegerAttr>("argument"))
        entry["argument"] = argument.getInt();
      if (check.contains("gap"))
        entry["gap"] = true;
      if (auto note = check.getAs<DictionaryAttr>(kNote))
        entry["note"] = describe(note);
      checks.push_back(std::move(entry));
    }
  kernel.details = llvm::json::Object{
      {"ranked", !scratch},
      {"barrier", lowered->hasAttr(kHasBarrier)},
      {"polls", lowered->hasAttr(kPolls)},
      {"prints", lowered->hasAttr(kPrints)},
      {"integer_products", source.contains("@llvm.aarch64.sme.smopa") ||
                               source.contains("@llvm.aarch64.sme.umopa")},
      {"scratch_bytes", scratch ? scratch.getInt() : 0},
      {"processor", options.mcpu},
      {"checks", std::move(checks)}};
  kernel.memory = {{"scratch", scratch ? scratch.getInt() : 0}};
}

Words native::packArguments(ArrayRef<Argument> arguments, bool isRanked,
                            SmallVectorImpl<size_t> &starts) {
  Words words;
  for (const Argument &argument : arguments) {
    starts.push_back(words.size());
    if (!argument.isArray) {
      words.push_back(argument.bits);
      continue;
    }
    auto address = reinterpret_cast<uintptr_t>(argument.data);
    int64_t count = argument.bytes / sizeOf(argument.dtype);
    ArrayRef<int64_t> shape = isRanked ? argument.shape : ArrayRef(count);
    words.append({address, address, 0});
    words.append(shape.begin(), shape.end());
    for (size_t axis = 0; axis < shape.size(); ++axis)
      words.push_back(llvm::product_of(shape.drop_front(axis + 1), int64_t(1)));
  }
  starts.push_back(words.size());
  for (auto [argument, start] : llvm::zip(arguments, starts)) {
    if (argument.strides.empty())
      continue;
    std::vector<int64_t> layout = layoutOf(argument);
    words.append({words.size() - start, layout.size() + 2});
    words.append(layout.begin(), layout.end());
  }
  words.push_back(0);
  return words;
}

Error native::explainFault(const Kernel &kernel,
                           const TilewrightContext &context, int64_t block) {
  if (context.fault == 0)
    return Error::success();
  if (context.fault == TILEWRIGHT_NO_RESOURCES)
    return makeError(ErrorKind::Environment,
                     "cannot get a thread with " +
                         Twine(Details::of(kernel).scratchBytes) +
                         " bytes of scratch memory");
  if (context.fault == TILEWRIGHT_DEADLOCK)
    return makeError(
        ErrorKind::KernelFault,
        "deadlock: block " + Twine(block) +
            " waits at a barrier that another block never reaches");
  size_t index = context.fault - 1;
  const llvm::json::Array *checks = kernel.details.getArray("checks");
  if (!checks || index >= checks->size())
    return makeError(ErrorKind::Internal,
                     "the kernel reported an unknown fault");
  const llvm::json::Object &check = *(*checks)[index].getAsObject();
  StringRef what = check.getString("text").value_or("");
  std::string text = llvm::formatv("{0} in block {1}", what, block);
  if (std::optional<int64_t> argument = check.getInteger("argument"))
    text = llvm::formatv(
        "out of bounds: block {0} {1} element {2} of {3}, which {4}", block,
        what, context.faultIndex,
        *argument < 0 ? "an array"
                      : "'" + kernel.parameters[*argument].name + "'",
        check.get("gap")
            ? "is between the rows of that view; check the kernel's strides"
            : "has " + std::to_string(context.faultExtent));
  Message message{Severity::Error, text,
                  kernel.lineMap[*check.getInteger("line")]};
  if (const llvm::json::Object *note = check.getObject("note"))
    message.notes.push_back({Severity::Note, note->getString("text")->str(),
                             kernel.lineMap[*note->getInteger("line")]});
  return llvm::make_error<DriverError>(ErrorKind::KernelFault,
                                       std::vector{std::move(message)});
}

Error native::checkBlockCount(const Details &details, int64_t blocks) {
  constexpr int64_t kMostThreads = TILEWRIGHT_MOST_THREADS;
  if (!details.hasBarrier || blocks <= kMostThreads)
    return Error::success();
  return makeError(ErrorKind::Usage,
                   "a kernel with sync_all runs at most " +
                       Twine(kMostThreads) +
                       " blocks, since all of them must be alive at once");
}

void native::printOutput(const Launch &launch, StringRef text) {
  if (text.empty())
    return;
  if (launch.print)
    return launch.print(text);
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

llvm::Expected<std::string> native::readRuntimeSource(StringRef name) {
  llvm::Expected<std::string> path =
      findRuntimeFile("share/tilewright/native/" + name.str());
  if (!path)
    return path.takeError();
  return readFile(*path);
}
