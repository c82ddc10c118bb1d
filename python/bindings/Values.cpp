// Reads Python's arrays and numbers as the arguments of a launch, with no copy.

#include "Values.h"

#include "PyTorch.h"

#include "tilewright/Driver/Program.h"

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

} // namespace

const char *ArgumentList::append(nb::handle value) {
  isCopy = isBoolArray = false;
  PyObject *object = value.ptr();
  if (PyBool_Check(object)) {
    list.push_back(Argument::integer(DType::I1, object == Py_True));
    return nullptr;
  }
  if (PyLong_Check(object)) {
    int overflow = 0;
    int64_t number = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (overflow)
      return "is an int that does not fit 64 bits";
    DType dtype = llvm::isInt<32>(number) ? DType::I32 : DType::I64;
    list.push_back(Argument::integer(dtype, number));
    return nullptr;
  }
  // NumPy's float64 is a `float` too, and keeps its own dtype.
  if (!PyFloat_CheckExact(object)) {
    static PyObject *name = PyUnicode_InternFromString("__array_struct__");
    nb::object interface = nb::getattr(value, name, nb::handle());
    if (interface.is_valid() && PyCapsule_IsValid(interface.ptr(), nullptr))
      return appendNumPy(value, interface);
  }
  if (PyFloat_Check(object)) {
    list.push_back(Argument::real(DType::F32, PyFloat_AS_DOUBLE(object)));
    return nullptr;
  }
  if (nb::hasattr(value, "__dlpack__"))
    return appendForeign(value);
  return "is neither an array nor a number; to pass it at compile time, "
         "annotate the parameter with ConstExpr";
}

const char *ArgumentList::appendNumPy(nb::handle value, nb::handle interface) {
  const auto &array = *static_cast<ArrayInterface *>(
      PyCapsule_GetPointer(interface.ptr(), nullptr));
  if (PyType_HasFeature(Py_TYPE(value.ptr()), Py_TPFLAGS_HEAPTYPE)) {
    if (const char *meaning = findHiddenMeaning(value))
      return meaning;
    // It may describe an array that nothing else holds.
    held.push_back(nb::borrow(interface));
  }
  Layout layout{dtypeOf(array, value), array.data,
                (array.flags & kWritable) != 0};
  if (layout.dtype && !(array.flags & kNativeByteOrder))
    return "is byte-swapped; convert it with .astype(x.dtype.newbyteorder())";
  layout.shape.append(array.shape, array.shape + array.rank);
  layout.strides.append(array.strides, array.strides + array.rank);
  return appendArray(layout);
}

const char *ArgumentList::appendForeign(nb::handle value) {
  try {
    if (!isTorchTensor(value))
      return appendDLPack(value);
    nb::object exportable = askPyTorch("exportable", value);
    if (!nb::try_cast(exportable, problem)) {
      tensors.emplace_back(list.size(), value);
      return appendDLPack(exportable);
    }
  } catch (nb::python_error &error) {
    if (!error.matches(PyExc_Exception))
      throw;
    problem = "cannot be exported through DLPack: " +
              std::string(nb::str(error.value()).c_str());
  }
  return problem.c_str();
}

const char *ArgumentList::appendArray(const Layout &layout) {
  if (!layout.dtype) {
    problem = "has a dtype that kernels lack; they take bool, " +
              listDTypes(&DTypeInfo::numpyName);
    return problem.c_str();
  }
  int64_t itemSize = sizeOf(*layout.dtype);
  bool isEmpty = llvm::is_contained(layout.shape, 0), isStrided = false;
  if (!layout.data && !isEmpty)
    return "has no memory for its elements";
  if (layout.shape.empty()) {
    Argument &scalar = list.emplace_back();
    scalar.dtype = *layout.dtype;
    std::memcpy(&scalar.bits, layout.data, itemSize);
    return nullptr;
  }

  int64_t bytes = isEmpty ? 0 : itemSize;
  for (size_t axis = layout.shape.size(); !isEmpty && axis-- > 0;) {
    int64_t size = layout.shape[axis], stride = layout.strides[axis];
    if (size == 1)
      continue;
    if (stride < 0)
      return "has a negative stride; pass a contiguous copy";
    if (axis + 1 == layout.shape.size() && stride != itemSize)
      return "is not contiguous along its last axis, like a transposed or "
             "Fortran-ordered array; pass a C-contiguous copy";
    if (stride % itemSize != 0)
      return "has a stride that is no multiple of its element size; pass a "
             "contiguous copy";
    isStrided |= stride != bytes;
    bytes += (size - 1) * stride;
  }
  if (!isEmpty && reinterpret_cast<uintptr_t>(layout.data) % itemSize != 0)
    return "is not aligned to its element size; pass a copy";
  isBoolArray = layout.dtype == DType::I1;
  list.push_back(Argument::array(inMemory(*layout.dtype), layout.data, bytes,
                                 layout.isWritable));
  if (isStrided) {
    list.back().shape = axes.emplace_front(layout.shape);
    for (int64_t &stride : axes.emplace_front(layout.strides))
      stride /= itemSize;
    list.back().strides = axes.front();
  }
  return nullptr;
}

void ArgumentList::appendGrid(int64_t y, int64_t z) {
  for (int64_t count : {y, z})
    list.push_back(Argument::integer(DType::I32, count));
}

void ArgumentList::announceWrites(llvm::ArrayRef<Parameter> parameters) const {
  if (tensors.empty())
    return;
  nb::list written;
  for (auto [index, tensor] : tensors)
    if (index < parameters.size() && parameters[index].isWritten)
      written.append(tensor);
  if (!written.empty())
    askPyTorch("before_writing", written);
}

ArgumentList ArgumentList::of(nb::handle values) {
  ArgumentList result;
  for (nb::handle value : values)
    if (const char *problem = result.append(value))
      throw nb::type_error(problem);
  return result;
}

void python::bindValues(nb::module_ &module) {
  struct Description : Argument {
    bool isStrided, isCopy;
    /// Keeps the address valid, which may be that of a copy.
    ArgumentList owner;
  };
  nb::class_<Description>(module, "Argument")
      .def_prop_ro("dtype",
                   [](Description &self) { return nameOf(self.dtype).str(); })
      .def_prop_ro("address",
                   [](Description &self) {
                     return reinterpret_cast<uintptr_t>(self.data);
                   })
      .def_ro("size", &Description::bytes)
      .def_ro("is_array", &Description::isArray)
      .def_ro("is_strided", &Description::isStrided)
      .def_ro("is_copy", &Description::isCopy)
      .def_ro("is_writable", &Description::isWritable);
  module.def(
      "describe",
      [](nb::handle value) {
        ArgumentList read = ArgumentList::of(nb::make_tuple(value));
        Argument argument = read.arguments().front();
        argument.dtype = read.lastDType();
        return Description{argument, !argument.strides.empty(),
                           read.lastIsCopy(), std::move(read)};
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
  module.def("announce_writes", [](Program &program, nb::handle values) {
    ArgumentList::of(values).announceWrites(program.parameters());
  });
  module.def("takes_grid",
             [](Program &program) { return takesGrid(program.parameters()); });
}
