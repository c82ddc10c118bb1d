// Asks an array for its memory through DLPack.

#pragma once

#include "Bindings.h"

#include <nanobind/ndarray.h>

namespace tilewright::python {

struct DLPackArray {
  /// Throws `nb::python_error` if the array gives no capsule, and gives none if
  /// that is of an unknown kind.
  static std::optional<DLPackArray> of(nb::handle array);

  /// `tensor` is valid for as long as this is held.
  nb::object capsule;
  const nb::dlpack::dltensor *tensor = nullptr;
  bool isReadOnly = false;
  /// Whether the memory is not the array's own, so that writes would be lost.
  bool isCopy = false;
};

} // namespace tilewright::python
