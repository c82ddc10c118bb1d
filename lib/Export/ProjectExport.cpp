// Writes a CANN project, with one launch and its simulated results saved in it.

#include "Export/ProjectSources.h"
#include "Launch/HostArray.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <list>

using namespace llvm;
using namespace tilewright;

namespace {

/// A copy of the memory that one or more overlapping arguments cover.
struct Buffer {
  std::string name;
  const char *original = nullptr;
  HostArray copy;
  bool isWritten = false;
};

char *beginOf(const Argument &array) { return static_cast<char *>(array.data); }

/// Text that the checking program reads back as the same value.
std::string spell(const Argument &scalar) {
  APInt bits(8 * sizeOf(scalar.dtype), scalar.bits);
  SmallString<32> text;
  if (isFloat(scalar.dtype))
    APFloat(infoOf(scalar.dtype).semantics(), bits).toString(text);
  else
    bits.toString(text, 10, isSignedInteger(scalar.dtype));
  return std::string(text);
}

class SavedLaunch {
public:
  SavedLaunch(ArrayRef<Parameter> parameters, ArrayRef<Argument> given)
      : parameters(parameters), names(projectNamesOf(parameters)),
        arguments(given), words(given.size()) {}

  /// Points `arguments` at copies that overlap just as the originals do.
  Error copyArrays() {
    SmallVector<size_t> order;
    for (auto [index, argument] : enumerate(arguments)) {
      if (argument.isArray)
        order.push_back(index);
      else
        words[index] = spell(argument);
    }
    sort(order, [&](size_t a, size_t b) {
      return std::pair(arguments[a].data, a) < std::pair(arguments[b].data, b);
    });
    for (ArrayRef<size_t> rest = order; !rest.empty();) {
      char *end = beginOf(arguments[rest[0]]) + arguments[rest[0]].bytes;
      size_t count = 1;
      for (; count < rest.size() && beginOf(arguments[rest[count]]) < end;
           ++count)
        end = std::max(end, beginOf(arguments[rest[count]]) +
                                arguments[rest[count]].bytes);
      if (Error error = copyGroup(rest.take_front(count), end))
        return error;
      rest = rest.drop_front(count);
    }
    return Error::success();
  }

  /// The results are whatever the copies hold when the files are committed.
  Error addTo(OutputFiles &files, const std::string &folder, int64_t blocks) {
    std::string text =
        formatv("--blocks {0}\n{1}\n", blocks, join(words, "\n"));
    if (Error error = files.add(folder + "/arguments.txt", {text}))
      return error;
    for (const Buffer &buffer : buffers) {
      std::string name = buffer.name + ".npy";
      Argument after = buffer.copy.argument(), before = after;
      before.data = const_cast<char *>(buffer.original);
      if (Error error = addNpy(files, folder + "/" + name, before))
        return error;
      if (buffer.isWritten)
        if (Error error = addNpy(files, folder + "/expected/" + name, after))
          return error;
    }
    return Error::success();
  }

  ArrayRef<Argument> copies() const { return arguments; }

private:
  Error copyGroup(ArrayRef<size_t> group, char *end) {
    const Argument first = arguments[group.front()];
    int64_t width = sizeOf(first.dtype), count = (end - beginOf(first)) / width;
    ArrayRef<int64_t> shape = first.shape;
    if (product_of(shape, int64_t{1}) != count)
      shape = count;
    Buffer &buffer = buffers.emplace_back();
    buffer.name = names[group.front()];
    buffer.original = beginOf(first);
    if (Error error =
            HostArray::zeros(first.dtype, shape).moveInto(buffer.copy))
      return error;
    std::copy_n(beginOf(first), count * width, buffer.copy.bytes().data());

    for (size_t index : group) {
      Argument &argument = arguments[index];
      if (argument.dtype != first.dtype)
        return makeError(ErrorKind::Usage,
                         "cannot save '" + parameters[index].name +
                             "', which overlaps an array of another dtype");
      int64_t offset = beginOf(argument) - beginOf(first);
      words[index] = buffer.name + ".npy" +
                     (offset ? "@" + std::to_string(offset / width) : "");
      argument.data = buffer.copy.bytes().data() + offset;
      argument.isWritable = true;
      buffer.isWritten |= parameters[index].isWritten;
    }
    return Error::success();
  }

  ArrayRef<Parameter> parameters;
  std::vector<std::string> names;
  std::vector<Argument> arguments;
  std::vector<std::string> words;
  std::list<Buffer> buffers;
};

} // namespace

Error tilewright::checkSavable(ArrayRef<Parameter> parameters,
                               const Aliasing &aliasing,
                               std::vector<Argument> arguments) {
  // Only copies are written.
  for (Argument &argument : arguments)
    argument.isWritable = true;
  if (Error error = checkArguments(parameters, arguments))
    return error;
  Aliasing actual = Aliasing::of(arguments);
  for (auto [index, parameter] : enumerate(parameters))
    if (aliasing.isUnaliased(index) && !actual.isUnaliased(index))
      return makeError(ErrorKind::Usage,
                       "'" + parameter.name +
                           "' overlaps another array, but is declared not to");
  return Error::success();
}

Error tilewright::writeProject(OutputFiles &files, StringRef folder,
                               const Project &project,
                               const LaunchToSave &launch,
                               const std::atomic<bool> *cancel) {
  if (Error error = addProjectSources(files, folder, project))
    return error;

  std::string data = (folder + "/data").str();
  if (launch.arguments.empty()) {
    // A launch saved by an earlier export may not suit this kernel.
    if (Error error = files.remove(data + "/arguments.txt"))
      return error;
    return files.commit(cancel);
  }
  SavedLaunch saved(project.kernel.parameters, launch.arguments);
  if (Error error = saved.copyArrays())
    return error;
  if (Error error = saved.addTo(files, data, launch.blocks))
    return error;
  if (Error error = launch.run(saved.copies()))
    return error;
  return files.commit(cancel);
}
