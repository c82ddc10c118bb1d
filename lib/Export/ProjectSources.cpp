// Writes a kernel's launcher, and fills in the templates of runtime/project.

#include "Export/Project.h"

#include "Support/Files.h"
#include "Support/Installation.h"
#include "Support/Try.h"
#include "Target/Chip.h"
#include "tilewright/sim/Launch.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilewright;

namespace {

constexpr StringLiteral kTemplates[] = {"CMakeLists.txt.in",
                                        "README.md.in",
                                        "blocks.h",
                                        "check.h",
                                        "dtypes.def",
                                        "extents.h",
                                        "float16.h",
                                        "npy.h",
                                        "refusals.h",
                                        "signature.h",
                                        "torch/CMakeLists.txt.in",
                                        "torch/binding.cpp.in"};

/// The words of Python and of PyTorch's schemas, and our own last parameter.
constexpr StringLiteral kReservedNames =
    "False None NoneType Ellipsis True and as assert async await blocks break "
    "class continue def del elif else except finally for from global if import "
    "in is lambda nonlocal not or pass raise return self try while with yield";

constexpr size_t kMaxNameLength = 64;

class ProjectWriter {
public:
  ProjectWriter(const Kernel &kernel, const Aliasing &aliasing)
      : kernel(kernel), aliasing(aliasing), symbol(kernel.ascend.symbol),
        names(projectNamesOf(kernel.parameters)) {}

  std::string launchHeader(StringRef overrunTest) const {
    std::string table, axes, unpacked;
    for (auto [i, parameter] : enumerate(kernel.parameters)) {
      table += formatv("       {{\"{0}\", DType::{1}, {2}, {3}, {4}},\n",
                       names[i], nameOf(parameter.dtype).upper(),
                       parameter.isArray, parameter.isWritten, groupOf(i));
      if (std::optional<ArrayAxis> axis = axisOf(kernel.parameters, i))
        axes += formatv("{{{0}, {1}, {2}}, ", axis->array, axis->index,
                        axis->isStride);
      unpacked += parameter.isArray
                      ? formatv(", arguments[{0}].data", i).str()
                      : formatv(", fromBits<{1}>(arguments[{0}].bits)", i,
                                infoOf(parameter.dtype).cType)
                            .str();
    }
    return formatv(R"(// Launches the kernel from plain C++.

#pragma once

#include "extents.h"
#include "signature.h"

/// Arrays are in device memory; an f16 or bf16 scalar goes as its bits. The
/// workspace needs {3} bytes for each block. Gives ACL's error code, or 0. It
/// does not test its arguments, as `findRefusal` in refusals.h does.
{1};

namespace tilewright_project::of_{0} {{
{6}} // namespace tilewright_project::of_{0}

static inline const tilewright_project::Signature &signature_{0}() {{
  using namespace tilewright_project;
  static const Signature signature{{
      {{
{2}      },
      {{{7}},
      {5},
      {3},
      [](uint32_t blocks, void *stream, const Value *arguments, void *workspace) {{
        return launch_{0}(blocks, stream{4}, workspace);
      },
      of_{0}::findOverrun};
  return signature;
}
)",
                   symbol, launcherPrototype(), table,
                   kernel.workspaceBytesPerBlock, unpacked,
                   takesGrid(kernel.parameters), overrunTest, axes);
  }

  std::string program() const {
    SmallVector<std::string> passed;
    for (auto [parameter, name] : zip(kernel.parameters, names)) {
      std::string variable = variableFor(name);
      if (parameter.isArray)
        variable = "(uint8_t *)" + variable;
      else if (parameter.dtype == DType::F16)
        variable = "tilewright_project::fromBits<half>(" + variable + ")";
      passed.push_back(variable);
    }
    if (kernel.ascend.loopsOverBlocks)
      passed.push_back("(int32_t)blocks_");
    if (kernel.workspaceBytesPerBlock)
      passed.push_back("(uint8_t *)workspace_");
    return formatv(R"({0}
#include "blocks.h"
#include "launch.h"

#include "acl/acl.h"

{2} {{
  const uint32_t started_ = {4};
  aclrtGetLastError(ACL_RT_THREAD_LEVEL); // Clears that of an earlier call.
  {1}<<<started_, 0, stream_>>>({3});
  return aclrtGetLastError(ACL_RT_THREAD_LEVEL);
}

#ifndef TILEWRIGHT_NO_MAIN
#include "check.h"

int main(int argc, char **argv) try {{
  return tilewright_project::Check(signature_{1}()).run(argc, argv, __FILE__);
} catch (const std::runtime_error &error) {{
  tilewright_project::fail(error.what(), 2);
}
#endif
)",
                   kernel.source, symbol, launcherPrototype(),
                   join(passed, ", "), startedBlocks());
  }

  std::string fillIn(StringRef text) const {
    const StringMap<std::string> values = {
        {"NAME", symbol.str()},
        {"TARGET", kernel.target->name.str()},
        {"ARCH", std::to_string(kernel.target->chip->npuArch)},
        {"VERSION", version().str()},
        {"SCHEMA", torchSchema()}};
    std::string filled;
    SmallVector<StringRef> parts;
    text.split(parts, '@');
    for (auto [index, part] : enumerate(parts))
      filled += index % 2 ? values.lookup(part) : part.str();
    return filled;
  }

private:
  /// The prefix keeps clear of C++'s keywords and the vendor's macros.
  static std::string variableFor(const std::string &name) {
    return "arg_" + name;
  }

  std::string startedBlocks() const {
    sim::KernelKind kind =
        sim::kernelKindIn(kernel.source, symbol).value_or(sim::KernelKind());
    bool loops = kernel.ascend.loopsOverBlocks;
    std::string most =
        formatv("tilewright_project::coresOfDevice(ACL_DEV_ATTR_{0}_CORE_NUM)",
                kind.cubeCores ? "CUBE" : "VECTOR");
    if (loops && !kind.mixed)
      most = std::to_string(kMostDeviceBlocks);
    return formatv("tilewright_project::{0}(blocks_, {1})",
                   loops ? "atMost" : "allAtOnce", most);
  }

  /// An array that overlaps no other is a group by itself.
  std::string groupOf(size_t index) const {
    std::optional<int> group = aliasing.isUnaliased(index)
                                   ? std::optional<int>(index)
                                   : aliasing.groupOf(index);
    return group ? std::to_string(*group) : "kMayOverlap";
  }

  std::string launcherPrototype() const {
    std::string text =
        formatv("int launch_{0}(uint32_t blocks_, void *stream_", symbol);
    for (auto [parameter, name] : zip(kernel.parameters, names))
      text += parameter.isArray ? ", void *" + variableFor(name)
                                : ", " + infoOf(parameter.dtype).cType.str() +
                                      " " + variableFor(name);
    return text + ", void *workspace_)";
  }

  std::string torchSchema() const {
    std::string text = symbol.str() + "(";
    ArrayRef<Parameter> given = kernel.parameters;
    for (auto [i, parameter] :
         enumerate(given.drop_back(takesGrid(given) ? 2 : 0))) {
      if (axisOf(given, i))
        break;
      if (parameter.isWritten)
        text += formatv("Tensor(a{0}!)", i);
      else if (parameter.isArray)
        text += "Tensor";
      else
        text += isFloat(parameter.dtype) ? "float" : "int";
      text += " " + names[i] + ", ";
    }
    return text + "int[1] blocks=1) -> ()";
  }

  const Kernel &kernel;
  const Aliasing &aliasing;
  StringRef symbol;
  std::vector<std::string> names;
};

} // namespace

std::vector<std::string>
tilewright::projectNamesOf(ArrayRef<Parameter> parameters) {
  StringSet<> taken;
  for (StringRef word : split(kReservedNames, ' '))
    taken.insert(word.lower());
  std::vector<std::string> names;
  for (const Parameter &parameter : parameters) {
    std::string name = parameter.name.substr(0, kMaxNameLength);
    std::ranges::replace_if(name, [](char c) { return !isAlnum(c); }, '_');
    if (name.empty() || !isAlpha(name.front()))
      name.insert(0, "p");
    // Some file systems ignore case.
    while (!taken.insert(StringRef(name).lower()).second)
      name += '_';
    names.push_back(name);
  }
  return names;
}

Error tilewright::addProjectSources(OutputFiles &files, StringRef folder,
                                    const Project &project) {
  const Kernel &kernel = project.kernel;
  std::string overrunTest = TW_TRY(writeOverrunTest(project));
  ProjectWriter writer(kernel, project.aliasing);
  TW_TRY(files.add(folder + "/" + kEmittedFileName, {writer.program()}));
  TW_TRY(files.add(folder + "/launch.h", {writer.launchHeader(overrunTest)}));
  for (StringRef name : kTemplates) {
    std::string path =
        TW_TRY(findRuntimeFile(("share/tilewright/project/" + name).str()));
    std::string text = TW_TRY(readFile(path));
    if (name.consume_back(".in"))
      text = writer.fillIn(text);
    TW_TRY(files.add(folder + "/" + name, {text}));
  }
  return Error::success();
}
