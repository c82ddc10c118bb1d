// Reads Python's arrays and numbers as the arguments of a launch, with no copy.

#pragma once

#include "Bindings.h"

#include "tilewright/Driver/Arguments.h"

#include "llvm/ADT/SmallVector.h"

#include <nanobind/ndarray.h>

namespace tilewright::python {

/// The arguments of one launch. The Python values must outlive it.
class ArgumentList {
public:
  /// Reads one more value. Gives null, or else what is wrong with the value.
  const char *append(nb::handle value);
  /// Reads every value, raising `TypeError` if one cannot be passed.
  static ArgumentList of(nb::handle values);

  llvm::ArrayRef<Argument> arguments() const { return list; }
  /// Whether the last value is a view with gaps between its rows.
  bool lastIsStrided() const { return isStrided; }
  /// The last value's dtype in the language. To tile IR a bool array is bytes.
  DType lastDType() const {
    return isBoolArray ? DType::I1 : list.back().dtype;
  }

private:
  struct Layout;
  const char *appendArray(const Layout &layout);
  const char *appendNumPy(nb::handle value, nb::handle interface);
  const char *appendDLPack(nb::handle value);

  llvm::SmallVector<Argument, 12> list;
  /// A DLPack tensor is valid only while it is held.
  llvm::SmallVector<nb::ndarray<nb::ro>, 0> borrowed;
  bool isStrided = false;
  bool isBoolArray = false;
};

} // namespace tilewright::python
