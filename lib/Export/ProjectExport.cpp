// Writes a CANN project, with one launch and its simulated results saved in it.

#include "Export/Project.h"
#include "Launch/Layout.h"
#include "Support/Try.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilewright;

namespace {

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

/// Each group of arrays is one file. Its expected results are whatever `copies`
/// hold when the files are committed.
Error addLaunch(OutputFiles &files, const std::string &folder,
                ArrayRef<Parameter> parameters, const LaunchToSave &launch,
                ArrayRef<Argument> copies) {
  ArrayRef<Argument> arguments = launch.arguments;
  std::vector<std::string> names = projectNamesOf(parameters), words;
  for (const Argument &argument : arguments)
    words.push_back(argument.isArray ? "" : spell(argument));

  for (const ArrayGroup &group : groupArrays(parameters, arguments)) {
    size_t first = group.indices.front();
    std::string name = names[first] + ".npy";
    Argument before = arguments[first], after = copies[first];
    before.bytes = after.bytes = group.bytes;
    for (size_t index : group.indices) {
      if (arguments[index].dtype != before.dtype)
        return makeError(ErrorKind::Usage,
                         "cannot save '" + parameters[index].name +
                             "', which overlaps an array of another dtype");
      size_t offset = group.offsetOf(arguments[index]) / sizeOf(before.dtype);
      words[index] = name + (offset ? "@" + std::to_string(offset) : "");
    }
    TW_TRY(addNpy(files, folder + "/" + name, before));
    if (group.isWritten)
      TW_TRY(addNpy(files, folder + "/expected/" + name, after));
  }
  std::string text =
      formatv("--blocks {0}\n{1}\n", launch.blocks, join(words, "\n"));
  return files.add(folder + "/arguments.txt", {text});
}

} // namespace

Error tilewright::checkSavable(ArrayRef<Parameter> parameters,
                               const Aliasing &aliasing,
                               std::vector<Argument> arguments) {
  // Only copies are written.
  for (Argument &argument : arguments)
    argument.isWritable = true;
  TW_TRY(checkArguments(parameters, arguments));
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
  TW_TRY(addProjectSources(files, folder, project));

  std::string data = (folder + "/data").str();
  if (launch.arguments.empty()) {
    // A launch saved by an earlier export may not suit this kernel.
    TW_TRY(files.remove(data + "/arguments.txt"));
    return files.commit(cancel);
  }
  ArrayRef<Parameter> parameters = project.kernel.parameters;
  ArgumentCopies copies =
      TW_TRY(ArgumentCopies::of(parameters, launch.arguments));
  TW_TRY(addLaunch(files, data, parameters, launch, copies.arguments));
  TW_TRY(launch.run(copies.arguments));
  return files.commit(cancel);
}
