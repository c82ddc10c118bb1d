// Reads `x.npy`, `name:128x64xf32` and numbers as a kernel's arguments.

#include "Command.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tilewright;
using namespace tilewright::cli;

namespace {

using Array = KernelArguments::Array;

Expected<Array> makeArray(StringRef word) {
  bool isFile = word.ends_with_insensitive(".npy") || sys::fs::exists(word);
  auto [name, type] = word.rsplit(':');
  if (!isFile && (name.empty() || type.empty() || name.contains('/')))
    return usageError("'" + word +
                      "' is neither a .npy file nor a new array like "
                      "out:128x64xf32");
  HostArray contents = TW_TRY(isFile ? readNpy(word) : HostArray::zeros(type));
  return Array{word, (isFile ? sys::path::stem(word) : name).str(),
               isFile ? word.str() : "", std::move(contents)};
}

Expected<Array &> findOrAdd(std::list<Array> &arrays, StringRef word) {
  for (Array &array : arrays)
    if (array.word == word || sys::fs::equivalent(array.path, word))
      return array;
  Array made = TW_TRY(makeArray(word));
  for (const Array &array : arrays)
    if (array.name == made.name)
      return usageError("'" + array.word + "' and '" + word +
                        "' would both be saved as '" + array.name + ".npy'");
  return arrays.emplace_back(std::move(made));
}

Expected<Argument> parseArgument(StringRef word, const Parameter &parameter,
                                 std::list<Array> &arrays) {
  if (!parameter.isArray)
    return Argument::parseScalar(parameter.dtype, word);
  Expected<Array &> array = findOrAdd(arrays, word);
  if (!array)
    return array.takeError();
  array->isWritten |= parameter.isWritten;
  // A file of plain bytes does not say which 8-bit float they are.
  if (DType &dtype = array->contents.dtype; !array->path.empty() &&
                                            dtype == DType::F8E4M3FN &&
                                            parameter.dtype == DType::F8E5M2)
    dtype = parameter.dtype;
  return array->contents.argument();
}

} // namespace

Expected<KernelArguments>
KernelArguments::parse(ArrayRef<StringRef> words,
                       ArrayRef<Parameter> parameters) {
  TW_TRY(checkArgumentCount(parameters, words.size()));
  KernelArguments result;
  for (auto [word, parameter] : zip(words, parameters)) {
    Expected<Argument> argument = parseArgument(word, parameter, result.arrays);
    if (!argument) {
      DriverError cause = DriverError::take(argument.takeError());
      return makeError(cause.kind, "parameter '" + parameter.name +
                                       "': " + cause.messages[0].text);
    }
    result.arguments.push_back(*argument);
  }
  TW_TRY(checkArguments(parameters, result.arguments));
  return result;
}

std::vector<std::string> cli::inputsOf(const CommandLine &line,
                                       const KernelArguments &given) {
  StringRef kernel = line.operands.front();
  std::vector<std::string> paths{kernel == "-" ? "/dev/stdin" : kernel.str()};
  for (const Array &array : given.arrays)
    if (!array.path.empty())
      paths.push_back(array.path);
  return paths;
}
