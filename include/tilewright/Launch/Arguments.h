// A kernel's parameters, and the arguments that a launch gives them.

#pragma once

#include "tilewright/Target/DType.h"

#include "llvm/Support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace tilewright {

struct Parameter {
  /// The argument's `NameLoc`, or its name in the IR text, or `arg0`.
  std::string name;
  DType dtype = DType::I32;
  bool isArray = false;
  /// Whether the kernel may store to the array.
  bool isWritten = false;
  /// The shape of a ranked memref, with -1 for a dynamic size.
  std::optional<std::vector<int64_t>> shape = std::nullopt;
};

struct Argument {
  DType dtype = DType::I32;
  bool isArray = false;
  bool isWritable = false;
  /// An array's first element, and the bytes that a kernel may reach from it.
  void *data = nullptr;
  size_t bytes = 0;
  /// An array's shape, for a ranked memref parameter or for `strides`.
  llvm::ArrayRef<int64_t> shape = {};
  /// A scalar in its own format, in the low bytes.
  uint64_t bits = 0;
  /// In elements, and none negative, if the array is not dense. It is then a
  /// fault to touch the memory between its elements.
  llvm::ArrayRef<int64_t> strides = {};

  static Argument array(DType dtype, void *data, size_t bytes, bool isWritable,
                        llvm::ArrayRef<int64_t> shape = {}) {
    return {dtype, true, isWritable, data, bytes, shape};
  }
  /// An integer of type `dtype`, wrapped to it, or the nearest such float.
  static Argument integer(DType dtype, int64_t value);
  /// The nearest float of type `dtype`, which must be a float type.
  static Argument real(DType dtype, double value);
  /// Reads a number for a parameter of type `dtype`, refusing one that an
  /// integer type cannot hold.
  static llvm::Expected<Argument> parseScalar(DType dtype,
                                              llvm::StringRef text);
};

/// Whether the last two parameters are `grid.y` and `grid.z`: the block counts
/// along the later axes of the launch's grid.
bool takesGrid(llvm::ArrayRef<Parameter> parameters);

/// What a parameter named like `x.shape.0` or `x.strides.1` stands for.
struct ArrayAxis {
  /// The place of `x` among the parameters.
  size_t array;
  size_t index;
  bool isStride;
};
std::optional<ArrayAxis> axisOf(llvm::ArrayRef<Parameter> parameters,
                                size_t at);

llvm::Error checkArgumentCount(llvm::ArrayRef<Parameter> parameters,
                               size_t count);

/// Fails with a usage error unless the count, kinds, dtypes, shapes and
/// writability of `arguments` suit `parameters`.
llvm::Error checkArguments(llvm::ArrayRef<Parameter> parameters,
                           llvm::ArrayRef<Argument> arguments);

} // namespace tilewright
