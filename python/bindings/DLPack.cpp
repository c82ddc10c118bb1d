// Asks an array for its memory through DLPack. The capsule is never consumed,
// so it frees the tensor itself. nanobind's reader would hide its flags.

#include "DLPack.h"

using namespace tilewright::python;

namespace {

/// `DLManagedTensorVersioned`. The older kind starts with its tensor.
struct VersionedTensor {
  uint32_t major, minor;
  void *manager;
  void *deleter;
  uint64_t flags;
  nb::dlpack::dltensor tensor;
};
constexpr uint64_t kReadOnly = 1, kIsCopied = 2;

/// Older producers know neither keyword, or only the first.
nb::object capsuleOf(nb::handle array, bool &isCopy) {
  nb::object exporter = array.attr("__dlpack__");
  nb::tuple version = nb::make_tuple(1, 0);
  try {
    return exporter(nb::arg("max_version") = version, nb::arg("copy") = false);
  } catch (nb::python_error &error) {
    if (!error.matches(PyExc_Exception))
      throw;
    // A copy is still good for reading.
    isCopy = !error.matches(PyExc_TypeError);
  }
  try {
    return exporter(nb::arg("max_version") = version);
  } catch (nb::python_error &error) {
    if (!error.matches(PyExc_TypeError))
      throw;
  }
  return exporter();
}

template <typename T>
const T *contentOf(nb::handle capsule, const char *name) {
  return PyCapsule_IsValid(capsule.ptr(), name)
             ? static_cast<T *>(PyCapsule_GetPointer(capsule.ptr(), name))
             : nullptr;
}

} // namespace

std::optional<DLPackArray> DLPackArray::of(nb::handle array) {
  DLPackArray result;
  result.capsule = capsuleOf(array, result.isCopy);
  result.tensor = contentOf<nb::dlpack::dltensor>(result.capsule, "dltensor");
  if (result.tensor)
    return result;
  const auto *versioned =
      contentOf<VersionedTensor>(result.capsule, "dltensor_versioned");
  if (!versioned || versioned->major != 1)
    return std::nullopt;
  result.tensor = &versioned->tensor;
  result.isReadOnly = versioned->flags & kReadOnly;
  result.isCopy |= (versioned->flags & kIsCopied) != 0;
  return result;
}
