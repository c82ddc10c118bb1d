// Reads Python's arrays and numbers as the arguments of a launch, with no copy.

#pragma once

#include "Bindings.h"

#include "tilewright/Launch/Arguments.h"

#include "llvm/ADT/SmallVector.h"

#include <array>

namespace tilewright::python {

/// The count of all blocks, with 0 for one on each core, and the counts along
/// axes 1 and 2. As `Grid` in `_runtime/grid.py`.
using Grid = std::array<int64_t, 3>;

/// One Python value that is passed to a kernel, and must outlive this.
struct Passed {
  /// Gives nothing, or else what is wrong with the value.
  std::string read(nb::handle value);

  /// Whether a size or a stride needs 64 bits.
  bool isWide() const;

  /// An array of rank 0 is a scalar here, and has its `data` too.
  Argument argument;
  /// In the language. To tile IR an array of bool is bytes.
  DType dtype = DType::I32;
  bool hasAddress = false, isStrided = false, isCopy = false;
  /// The axis whose elements lie closest, and its stride, for which a kernel is
  /// compiled. Both are 0 if that is over 4, and the last axis counts as -1.
  int8_t closestAxis = -1, closestStride = 1;
  /// Strides count elements.
  llvm::SmallVector<int64_t, 6> shape, strides;
  /// Null unless the value is PyTorch's.
  nb::handle tensor;

private:
  std::string readScalar(Argument scalar);
  std::string readNumPy(nb::handle value, nb::handle interface);
  std::string readForeign(nb::handle value);
  std::string readDLPack(nb::handle value);
  /// Takes `shape`, and `strides` in bytes.
  std::string readArray(std::optional<DType> element, void *data,
                        bool isWritable);

  /// The capsule that keeps the memory alive.
  nb::object owner;
};

/// The values of one launch.
struct PassedValues : llvm::SmallVector<Passed, 8> {
  /// Raises `TypeError` if one cannot be passed.
  static PassedValues of(nb::handle values);

  /// All that `parameters` take: after the values, the sizes, strides and block
  /// counts that the kernel reads.
  llvm::SmallVector<Argument, 16>
  argumentsFor(llvm::ArrayRef<Parameter> parameters, const Grid &grid) const;
  /// Lets PyTorch know which of its tensors a launch is about to write.
  void announceWrites(llvm::ArrayRef<Parameter> parameters) const;
};

} // namespace tilewright::python
