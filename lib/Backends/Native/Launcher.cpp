// What every launch on `cpu` or `sme` does, wherever the code then runs.

#include "Backends/Native/Launcher.h"

#include "Launch/Layout.h"
#include "Native/Passes.h"
#include "Support/Files.h"
#include "Support/Installation.h"
#include "Support/Try.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::native;
using llvm::Error;

void native::recordDetails(ModuleOp lowered, const Options &options,
                           Kernel &kernel) {
  auto scratch = lowered->getAttrOfType<IntegerAttr>(kScratchBytes);
  StringRef source = kernel.source;
  kernel.native = {.isRanked = !scratch,
                   .hasBarrier = lowered->hasAttr(kHasBarrier),
                   .polls = lowered->hasAttr(kPolls),
                   .prints = lowered->hasAttr(kPrints),
                   .hasIntegerProducts =
                       source.contains("@llvm.aarch64.sme.smopa") ||
                       source.contains("@llvm.aarch64.sme.umopa"),
                   .scratchBytes = scratch ? scratch.getInt() : 0,
                   .processor = options.mcpu};
  kernel.memory = {{"scratch", kernel.native.scratchBytes}};
  auto messageOf = [](DictionaryAttr entry, Severity severity) {
    return Message{severity, entry.getAs<StringAttr>("text").str(),
                   callChainOf(entry.getAs<LocationAttr>("loc"))};
  };
  if (auto list = lowered->getAttrOfType<ArrayAttr>(kChecks))
    for (DictionaryAttr entry : list.getAsRange<DictionaryAttr>()) {
      RunTimeCheck &check = kernel.native.checks.emplace_back();
      check.fault = messageOf(entry, Severity::Error);
      if (auto note = entry.getAs<DictionaryAttr>(kNote))
        check.fault.notes.push_back(messageOf(note, Severity::Note));
      if (auto index = entry.getAs<IntegerAttr>("argument"))
        check.array = index.getValue().uge(kernel.parameters.size())
                          ? "an array"
                          : "'" + kernel.parameters[index.getInt()].name + "'";
      check.isOfGaps = entry.contains("gap");
    }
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
                         Twine(kernel.native.scratchBytes) +
                         " bytes of scratch memory");
  if (context.fault == TILEWRIGHT_DEADLOCK)
    return makeError(
        ErrorKind::KernelFault,
        "deadlock: block " + Twine(block) +
            " waits at a barrier that another block never reaches");
  size_t index = context.fault - 1;
  if (index >= kernel.native.checks.size())
    return makeError(ErrorKind::Internal,
                     "the kernel reported an unknown fault");
  const RunTimeCheck &check = kernel.native.checks[index];
  Message message = check.fault;
  if (check.array.empty())
    message.text += " in block " + std::to_string(block);
  else
    message.text = llvm::formatv(
        "out of bounds: block {0} {1} element {2} of {3}, which {4}", block,
        check.fault.text, context.faultIndex, check.array,
        check.isOfGaps
            ? "is between the elements of that view; check the kernel's strides"
            : "has " + std::to_string(context.faultExtent));
  return llvm::make_error<DriverError>(ErrorKind::KernelFault,
                                       std::vector{std::move(message)});
}

Error native::checkBlockCount(const NativeDetails &details, int64_t blocks) {
  constexpr int64_t kMostThreads = TILEWRIGHT_MOST_THREADS;
  if (!details.hasBarrier || blocks <= kMostThreads)
    return Error::success();
  return makeError(ErrorKind::Usage,
                   "a kernel with sync_all runs at most " +
                       Twine(kMostThreads) +
                       " blocks, since all of them must be alive at once");
}

llvm::Expected<std::string> native::readRuntimeSource(StringRef name) {
  std::string path =
      TW_TRY(findRuntimeFile("share/tilewright/native/" + name.str()));
  return readFile(path);
}
