// Reads Python's arrays and numbers as the arguments of a launch, with no copy.

#pragma once

#include "Bindings.h"

#include "tilewright/Launch/Arguments.h"

#include "llvm/ADT/SmallVector.h"

#include <forward_list>

namespace tilewright::python {

/// The arguments of one launch. The Python values must outlive it.
class ArgumentList {
public:
  /// Reads one more value. Gives null, or else what is wrong with the value.
  const char *append(nb::handle value);
  /// Reads every value, raising `TypeError` if one cannot be passed.
  static ArgumentList of(nb::handle values);

  llvm::ArrayRef<Argument> arguments() const { return list; }
  /// Whether the last value gave a copy of its memory.
  bool lastIsCopy() const { return isCopy; }
  /// The last value's dtype in the language. To tile IR a bool array is bytes.
  DType lastDType() const {
    return isBoolArray ? DType::I1 : list.back().dtype;
  }
  /// Adds the block counts along the later axes, for a kernel that takes them.
  void appendGrid(int64_t y, int64_t z);
  /// Lets PyTorch know which of its tensors a launch is about to write.
  void announceWrites(llvm::ArrayRef<Parameter> parameters) const;

private:
  struct Layout {
    std::optional<DType> dtype;
    void *data;
    bool isWritable;
    llvm::SmallVector<int64_t, 6> shape = {};
    /// In bytes.
    llvm::SmallVector<int64_t, 6> strides = {};
  };

  const char *appendArray(const Layout &layout);
  const char *appendNumPy(nb::handle value, nb::handle interface);
  const char *appendForeign(nb::handle value);
  const char *appendDLPack(nb::handle value);

  llvm::SmallVector<Argument, 12> list;
  /// The capsules that keep memory alive.
  llvm::SmallVector<nb::object, 0> held;
  /// The shapes and strides that `list` refers to.
  std::forward_list<llvm::SmallVector<int64_t, 6>> axes;
  /// PyTorch's tensors, with their places in `list`.
  llvm::SmallVector<std::pair<size_t, nb::handle>, 0> tensors;
  std::string problem;
  bool isCopy = false;
  bool isBoolArray = false;
};

} // namespace tilewright::python
