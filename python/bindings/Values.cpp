// Reads Python's arrays and numbers as the arguments of a launch, with no copy.

#include "Values.h"

#include "PyTorch.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <nanobind/stl/string.h>

#include <cstring>

using namespace tilewright;
using namespace tilewright::python;

namespace {

/// What NumPy's `__array_struct__` points to. Unlike the buffer protocol and
/// DLPack, it serves bfloat16 too, and it is the fastest of the three.
struct ArrayInterface {
  int two;
  int rank;
  char kind;
  int itemSize;
  int flags;
  Py_intptr_t *shape;
  Py_intptr_t *strides;
  void *data;
};
constexpr int kNativeByteOrder = 0x200;
constexpr int kWritable = 0x400;

std::optional<DType> dtypeOf(const ArrayInterface &array, nb::handle value) {
  // The dtypes that other packages add to NumPy differ only in their names.
  auto isNamed = [&](llvm::StringRef name) {
    nb::object type = value.attr("dtype").attr("type");
    return llvm::StringRef(
               reinterpret_cast<PyTypeObject *>(type.ptr())->tp_name)
        .ends_with(name);
  };
  return findDType([&](const DTypeInfo &row) {
    char kind = row.npyCode.front();
    return static_cast<int>(sizeOf(row.dtype)) == array.itemSize &&
           (kind == 'V' ? isNamed(row.numpyName) : kind == array.kind);
  });
}

/// What a class of array that is written in Python means beyond its bytes.
const char *findHiddenMeaning(nb::handle value) {
  if (nb::hasattr(value, "mask"))
    return "is a masked array, whose mask a kernel cannot see; pass "
           ".filled(), or .data to ignore the mask";
  nb::object ufunc = nb::getattr(value.type(), "__array_ufunc__", nb::none());
  if (!ufunc.is_none() && !ufunc.type().is(nb::handle(&PyMethodDescr_Type)))
    return "has arithmetic of its own, such as units, which a kernel cannot "
           "follow; pass numpy.asarray of it";
  return nullptr;
}

template <typename Items>
nb::tuple tupleOf(const Items &items) {
  nb::list list;
  for (auto item : items)
    list.append(item);
  return nb::tuple(list);
}

} // namespace

std::string Passed::read(nb::handle value) {
  PyObject *object = value.ptr();
  if (PyBool_Check(object))
    return readScalar(Argument::integer(DType::I1, object == Py_True));
  if (PyLong_Check(object)) {
    int overflow = 0;
    int64_t number = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (uint64_t natural = 0; overflow)
      return nb::try_cast(value, natural)
                 ? readScalar(Argument::integer(DType::UI64, int64_t(natural)))
                 : "is an int that does not fit 64 bits";
    return readScalar(Argument::integer(
        llvm::isInt<32>(number) ? DType::I32 : DType::I64, number));
  }
  // NumPy's float64 is a `float` too, and keeps its own dtype.
  if (!PyFloat_CheckExact(object)) {
    static PyObject *name = PyUnicode_InternFromString("__array_struct__");
    nb::object interface = nb::getattr(value, name, nb::handle());
    if (interface.is_valid() && PyCapsule_IsValid(interface.ptr(), nullptr))
      return readNumPy(value, interface);
  }
  if (PyFloat_Check(object))
    return readScalar(Argument::real(DType::F32, PyFloat_AS_DOUBLE(object)));
  if (nb::hasattr(value, "__dlpack__"))
    return readForeign(value);
  return "is neither an array nor a number; to pass it at compile time, "
         "annotate the parameter with ConstExpr";
}

std::string Passed::readScalar(Argument scalar) {
  argument = scalar;
  dtype = scalar.dtype;
  return {};
}

std::string Passed::readNumPy(nb::handle value, nb::handle interface) {
  const auto &array = *static_cast<ArrayInterface *>(
      PyCapsule_GetPointer(interface.ptr(), nullptr));
  if (PyType_HasFeature(Py_TYPE(value.ptr()), Py_TPFLAGS_HEAPTYPE)) {
    if (const char *meaning = findHiddenMeaning(value))
      return meaning;
    // It may describe an array that nothing else holds.
    owner = nb::borrow(interface);
  }
  std::optional<DType> element = dtypeOf(array, value);
  if (element && !(array.flags & kNativeByteOrder))
    return "is byte-swapped; convert it with .astype(x.dtype.newbyteorder())";
  shape.append(array.shape, array.shape + array.rank);
  strides.append(array.strides, array.strides + array.rank);
  // A NumPy scalar describes a copy of itself.
  hasAddress = array.rank > 0 || PySequence_Check(value.ptr());
  return readArray(element, array.data, (array.flags & kWritable) != 0);
}

std::string Passed::readForeign(nb::handle value) {
  hasAddress = true;
  try {
    if (!isTorchTensor(value))
      return readDLPack(value);
    tensor = value;
    nb::object exportable = askPyTorch("exportable", value);
    std::string problem;
    return nb::try_cast(exportable, problem) ? problem : readDLPack(exportable);
  } catch (nb::python_error &error) {
    if (!error.matches(PyExc_Exception))
      throw;
    return "cannot be exported through DLPack: " +
           std::string(nb::str(error.value()).c_str());
  }
}

std::string Passed::readArray(std::optional<DType> element, void *data,
                              bool isWritable) {
  if (!element)
    return "has a dtype that kernels lack; they take bool, " +
           listDTypes(&DTypeInfo::numpyName);
  dtype = *element;
  int64_t itemSize = sizeOf(dtype), span = 1;
  bool isEmpty = llvm::is_contained(shape, 0);
  if (!data && !isEmpty)
    return "has no memory for its elements";
  // An element's size is a power of two, and a division is slow.
  int shift = llvm::countr_zero<uint64_t>(itemSize);
  for (size_t axis = shape.size(); axis-- > 0;) {
    int64_t &stride = strides[axis];
    // Producers give any stride to an axis that is never stepped along.
    if (isEmpty || shape[axis] == 1)
      stride = span * itemSize;
    if (stride < 0)
      return "has a negative stride, as a reversed view does; pass it the "
             "right way round and `flip` the tiles, or pass a contiguous copy";
    if (stride & (itemSize - 1))
      return "has a stride that is no multiple of its element size; pass a "
             "contiguous copy";
    stride >>= shift;
    isStrided |= stride != span;
    span += (shape[axis] - 1) * stride;
  }
  if (isStrided && strides.back() != 1) {
    constexpr int8_t kLongestFixedStride = 4;
    closestAxis = closestStride = 0;
    for (auto [axis, stride] : llvm::enumerate(strides))
      if (shape[axis] > 1 && stride > 0 &&
          stride <= (closestStride ? closestStride : kLongestFixedStride)) {
        closestAxis = int8_t(axis + 1 == shape.size() ? -1 : axis);
        closestStride = int8_t(stride);
      }
  }
  argument =
      Argument::array(inMemory(dtype), data, span * itemSize, isWritable);
  if (shape.empty()) {
    argument.dtype = dtype;
    argument.isArray = false;
    std::memcpy(&argument.bits, data, itemSize);
  } else if (!isEmpty && reinterpret_cast<uintptr_t>(data) & (itemSize - 1)) {
    return "is not aligned to its element size; pass a copy";
  }
  return {};
}

bool Passed::isWide() const {
  return !llvm::all_of(llvm::concat<const int64_t>(shape, strides),
                       llvm::isInt<32>);
}

PassedValues PassedValues::of(nb::handle values) {
  PassedValues result;
  for (nb::handle value : values)
    if (std::string problem = result.emplace_back().read(value);
        !problem.empty())
      throw nb::type_error(problem.c_str());
  return result;
}

llvm::SmallVector<Argument, 16>
PassedValues::argumentsFor(llvm::ArrayRef<Parameter> parameters,
                           const Grid &grid) const {
  llvm::SmallVector<Argument, 16> arguments;
  for (auto [value, parameter] : llvm::zip(*this, parameters)) {
    Argument &argument = arguments.emplace_back(value.argument);
    if (value.shape.empty() && value.hasAddress && parameter.isArray) {
      argument.dtype = inMemory(value.dtype);
      argument.isArray = true;
    }
    if (value.isStrided) {
      argument.shape = value.shape;
      argument.strides = value.strides;
    }
  }
  while (std::optional<ArrayAxis> axis = axisOf(parameters, arguments.size())) {
    const Passed &array = (*this)[axis->array];
    if (axis->index >= array.shape.size())
      throw nb::value_error("an array's rank has changed since the compile");
    arguments.push_back(Argument::integer(
        parameters[arguments.size()].dtype,
        (axis->isStride ? array.strides : array.shape)[axis->index]));
  }
  if (arguments.size() < parameters.size())
    for (int64_t count : llvm::drop_begin(grid))
      arguments.push_back(Argument::integer(DType::I32, count));
  return arguments;
}

void PassedValues::announceWrites(llvm::ArrayRef<Parameter> parameters) const {
  llvm::SmallVector<nb::handle> written;
  for (auto [value, parameter] : llvm::zip(*this, parameters))
    if (value.tensor && parameter.isWritten)
      written.push_back(value.tensor);
  if (!written.empty())
    askPyTorch("before_writing", tupleOf(written));
}

void python::bindValues(nb::module_ &module) {
  nb::class_<Passed>(module, "Argument")
      .def_prop_ro("dtype",
                   [](Passed &self) { return nameOf(self.dtype).str(); })
      .def_prop_ro("address",
                   [](Passed &self) {
                     return reinterpret_cast<uintptr_t>(self.argument.data);
                   })
      .def_prop_ro("size", [](Passed &self) { return self.argument.bytes; })
      .def_prop_ro("is_writable",
                   [](Passed &self) { return self.argument.isWritable; })
      .def_prop_ro("shape", [](Passed &self) { return tupleOf(self.shape); })
      .def_prop_ro("strides",
                   [](Passed &self) { return tupleOf(self.strides); })
      .def_prop_ro("is_wide", &Passed::isWide)
      .def_ro("has_address", &Passed::hasAddress)
      .def_ro("is_strided", &Passed::isStrided)
      .def_ro("closest_axis", &Passed::closestAxis)
      .def_ro("closest_stride", &Passed::closestStride)
      .def_ro("is_copy", &Passed::isCopy);
  module.def(
      "describe",
      [](nb::handle value) {
        return PassedValues::of(nb::make_tuple(value)).pop_back_val();
      },
      nb::arg().none());
  module.def("dtypes", [] {
    constexpr const char *kKinds[] = {"boolean", "signed", "unsigned", "float"};
    nb::list rows;
    for (const DTypeInfo &row : allDTypes())
      rows.append(nb::make_tuple(row.numpyName.data(), row.name.data(),
                                 kKinds[row.kind], row.bits, row.fractionBits,
                                 nameOf(row.computedIn).data()));
    return rows;
  });
}
