// Asks an array for its memory through DLPack. The capsule is never consumed,
// so it frees the tensor itself. nanobind's reader would hide its flags.

#include "Values.h"

#include <nanobind/ndarray.h>

using namespace tilewright;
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

std::optional<DType> dtypeOf(nb::dlpack::dtype dtype) {
  return findDType([&](const DTypeInfo &row) {
    return row.dlpackCode == dtype.code &&
           8 * sizeOf(row.dtype) == dtype.bits && dtype.lanes == 1;
  });
}

} // namespace

const char *ArgumentList::appendDLPack(nb::handle value) {
  nb::object capsule = capsuleOf(value, isCopy);
  const auto *plain = contentOf<nb::dlpack::dltensor>(capsule, "dltensor");
  const auto *versioned =
      contentOf<VersionedTensor>(capsule, "dltensor_versioned");
  if (!plain && (!versioned || versioned->major != 1))
    return "gives a DLPack capsule that cannot be read";
  const nb::dlpack::dltensor &tensor = plain ? *plain : versioned->tensor;
  uint64_t flags = plain ? 0 : versioned->flags;
  // Writes to memory that is not the array's own would be lost.
  isCopy |= (flags & kIsCopied) != 0;
  if (tensor.device.device_type != nb::device::cpu::value)
    return "is not in the CPU's memory";

  Layout layout{dtypeOf(tensor.dtype),
                tensor.data
                    ? static_cast<char *>(tensor.data) + tensor.byte_offset
                    : nullptr,
                !(flags & kReadOnly) && !isCopy};
  layout.shape.append(tensor.shape, tensor.shape + tensor.ndim);
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    int64_t stride =
        tensor.strides
            ? tensor.strides[axis]
            : llvm::product_of(llvm::drop_begin(layout.shape, axis + 1),
                               int64_t(1));
    layout.strides.push_back(stride * (tensor.dtype.bits / 8));
  }
  held.push_back(std::move(capsule));
  return appendArray(layout);
}
