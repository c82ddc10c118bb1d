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

std::string Passed::readDLPack(nb::handle value) {
  owner = capsuleOf(value, isCopy);
  const auto *plain = contentOf<nb::dlpack::dltensor>(owner, "dltensor");
  const auto *versioned =
      contentOf<VersionedTensor>(owner, "dltensor_versioned");
  if (!plain && (!versioned || versioned->major != 1))
    return "gives a DLPack capsule that cannot be read";
  const nb::dlpack::dltensor &array = plain ? *plain : versioned->tensor;
  uint64_t flags = plain ? 0 : versioned->flags;
  // Writes to memory that is not the array's own would be lost.
  isCopy |= (flags & kIsCopied) != 0;
  if (array.device.device_type != nb::device::cpu::value)
    return "is not in the CPU's memory";

  shape.append(array.shape, array.shape + array.ndim);
  for (int axis = 0; axis < array.ndim; ++axis) {
    int64_t stride =
        array.strides
            ? array.strides[axis]
            : llvm::product_of(llvm::drop_begin(shape, axis + 1), int64_t(1));
    strides.push_back(stride * (array.dtype.bits / 8));
  }
  auto *data = static_cast<char *>(array.data);
  return readArray(dtypeOf(array.dtype),
                   data ? data + array.byte_offset : nullptr,
                   !(flags & kReadOnly) && !isCopy);
}
