// The path of a repeat launch: binds the arguments, finds the program that was
// built for them and runs it, all without running Python code. Anything else,
// mistakes included, goes back to Python, which has the words for it.
//
// All state is in Python objects, where the garbage collector sees it.

#include "Launch.h"
#include "PyTorch.h"

#include "Support/Environment.h"

#include "llvm/ADT/SmallString.h"

#include <nanobind/stl/string.h>

using namespace tilewright;
using namespace tilewright::python;

namespace {

/// The fields of `LaunchSite` in `_runtime/jit.py`.
enum SiteField : uint8_t {
  kNames,
  kPositionalCount,
  kDefaults,
  kIsStatic,
  kConversions,
  kReadsLayout,
  kSpecializations,
  kIdentify,
  kLaunchSlowly,
  kConstExpr,
  kProfile,
};

/// The fields of `Specialization` there.
enum SpecializationField : uint8_t {
  kProgram,
  kBindings,
  kMissing,
  kUnchanged
};

nb::handle field(nb::handle tuple, size_t index) {
  return PyTuple_GET_ITEM(tuple.ptr(), index);
}

std::string chosenTarget;

llvm::StringRef defaultTarget() {
  return chosenTarget.empty() ? environment::target() : chosenTarget;
}

/// One call's run-time arguments, and a key that is equal for two calls only if
/// the same program serves both.
class Call {
public:
  explicit Call(nb::handle site) : site(site) { addText(defaultTarget()); }

  bool addParameter(size_t index, nb::handle value) {
    if (value.type().is(field(site, kConstExpr))) {
      addStatic(value.attr("value"));
      return true;
    }
    if (value.is_none() || field(field(site, kIsStatic), index).is(Py_True)) {
      addStatic(value);
      return true;
    }
    nb::object converted = nb::borrow(value);
    nb::handle conversion = field(field(site, kConversions), index);
    if (!conversion.is_none() && !value.type().is(field(conversion, 0)))
      converted = field(conversion, 1)(value);
    Passed &passed = list.emplace_back();
    if (!passed.read(converted).empty())
      return false;
    const Argument &argument = passed.argument;
    add('a', std::array<int8_t, 6>{
                 static_cast<int8_t>(passed.dtype), argument.isArray,
                 argument.isArray && argument.isWritable, passed.isStrided,
                 passed.closestAxis, passed.closestStride});
    if (PyByteArray_AS_STRING(field(site, kReadsLayout).ptr())[index])
      add('r', std::array<size_t, 4>{passed.shape.size(), passed.isWide(),
                                     passed.hasAddress, argument.isWritable});
    return true;
  }

  void addOption(nb::handle name, nb::handle value) {
    addStatic(name);
    addStatic(value);
  }

  nb::bytes key() const { return nb::bytes(bytes.data(), bytes.size()); }
  const PassedValues &values() const { return list; }

private:
  static constexpr int kMaxDepth = 4;

  template <typename T>
  void add(char tag, const T &value) {
    bytes.push_back(tag);
    bytes.append({reinterpret_cast<const char *>(&value), sizeof(T)});
  }

  void addText(llvm::StringRef text) {
    add('s', text.size());
    bytes.append(text);
  }

  void addStatic(nb::handle value, int depth = 0) {
    PyObject *object = value.ptr();
    if (value.is_none() || PyBool_Check(object))
      return add('c', object);
    if (PyFloat_CheckExact(object))
      return add('f', PyFloat_AS_DOUBLE(object));
    if (PyLong_CheckExact(object)) {
      int overflow = 0;
      int64_t number = PyLong_AsLongLongAndOverflow(object, &overflow);
      if (!overflow)
        return add('i', number);
    }
    if (PyUnicode_CheckExact(object) && PyUnicode_IS_ASCII(object))
      return addText({static_cast<const char *>(PyUnicode_DATA(object)),
                      static_cast<size_t>(PyUnicode_GET_LENGTH(object))});
    bool isList = PyList_CheckExact(object);
    if ((isList || PyTuple_CheckExact(object)) && depth < kMaxDepth) {
      add(isList ? 'l' : 't', nb::len(value));
      for (nb::handle item : value)
        addStatic(item, depth + 1);
      return;
    }
    add('o', nb::cast<int64_t>(field(site, kIdentify)(value)));
  }

  nb::handle site;
  PassedValues list;
  llvm::SmallString<256> bytes;
};

/// Whether all that the kernel captured is as it was when it was compiled.
bool isCurrent(nb::handle specialization) {
  nb::handle bindings = field(specialization, kBindings);
  for (size_t index = 0, count = nb::len(bindings); index < count; ++index) {
    nb::handle binding = field(bindings, index);
    PyObject *holder = field(binding, 0).ptr();
    PyObject *value = PyCell_Check(holder)
                          ? PyCell_GET(holder)
                          : PyDict_GetItem(holder, field(binding, 1).ptr());
    if (!field(binding, 2).is(value ? value : field(specialization, kMissing)))
      return false;
  }
  nb::handle unchanged = field(specialization, kUnchanged);
  return unchanged.is_none() || unchanged().is(Py_True);
}

/// The position of a keyword among the parameters, or their count.
size_t parameterNamed(nb::handle names, nb::handle keyword) {
  size_t count = nb::len(names);
  for (size_t index = 0; index < count; ++index)
    if (field(names, index).is(keyword))
      return index;
  for (size_t index = 0; index < count; ++index)
    if (PyUnicode_Compare(field(names, index).ptr(), keyword.ptr()) == 0)
      return index;
  return count;
}

bool bind(Call &call, nb::handle site, const nb::args &args,
          const nb::kwargs &kwargs) {
  nb::handle names = field(site, kNames);
  size_t count = nb::len(names);
  if (args.size() > nb::cast<size_t>(field(site, kPositionalCount)))
    return false;
  llvm::SmallVector<nb::handle, 16> values(count);
  for (size_t index = 0; index < args.size(); ++index)
    values[index] = field(args, index);
  for (auto [keyword, value] : kwargs) {
    size_t index = parameterNamed(names, keyword);
    if (index == count)
      call.addOption(keyword, value);
    else if (std::exchange(values[index], value).is_valid())
      return false;
  }
  for (auto [index, value] : llvm::enumerate(values)) {
    if (!value.is_valid())
      value = PyDict_GetItem(field(site, kDefaults).ptr(),
                             field(names, index).ptr());
    if (!value.is_valid() || !call.addParameter(index, value))
      return false;
  }
  return true;
}

bool isProfiling(nb::handle site) {
  PyObject *profile = nullptr;
  if (PyContextVar_Get(field(site, kProfile).ptr(), nullptr, &profile) != 0)
    throw nb::python_error();
  return profile && !nb::steal(profile).is_none();
}

/// Takes only None and plain, positive counts.
std::optional<Grid> readGrid(nb::handle given) {
  Grid grid = {given.is_none() ? 0 : 1, 1, 1};
  if (given.is_none())
    return grid;
  bool isTuple = PyTuple_CheckExact(given.ptr());
  size_t rank = isTuple ? nb::len(given) : 1;
  if (rank == 0 || rank > grid.size())
    return std::nullopt;
  for (size_t axis = 0; axis < rank; ++axis) {
    nb::handle item = isTuple ? field(given, axis) : given;
    int32_t count = 0;
    if (!PyLong_CheckExact(item.ptr()) || !nb::try_cast(item, count) ||
        count < 1 || grid[0] * count > INT32_MAX)
      return std::nullopt;
    grid[0] *= count;
    if (axis > 0)
      grid[axis] = count;
  }
  return grid;
}

bool tryLaunch(nb::handle site, nb::handle blocks, const nb::args &args,
               const nb::kwargs &kwargs) {
  std::optional<Grid> grid = readGrid(blocks);
  Call call(site);
  if (!grid || isProfiling(site) || !bind(call, site, args, kwargs))
    return false;
  // Held, since another thread may replace the entry while the kernel runs.
  nb::object specialization = nb::borrow(
      PyDict_GetItem(field(site, kSpecializations).ptr(), call.key().ptr()));
  if (!specialization.is_valid() || !isCurrent(specialization))
    return false;
  launch(nb::cast<Program &>(field(specialization, kProgram)), call.values(),
         *grid);
  return true;
}

void dispatch(nb::handle site, nb::handle blocks, const nb::args &args,
              const nb::kwargs &kwargs) {
  if (!tryLaunch(site, blocks, args, kwargs))
    eagerCaller()(field(site, kLaunchSlowly), blocks, args, kwargs);
}

nb::object keyOf(nb::handle site, const nb::args &args,
                 const nb::kwargs &kwargs) {
  Call call(site);
  return bind(call, site, args, kwargs) ? nb::object(call.key()) : nb::none();
}

} // namespace

void python::bindDispatch(nb::module_ &module) {
  module.def("dispatch", dispatch, nb::arg(), nb::arg().none(), nb::arg(),
             nb::arg());
  module.def("call_eagerly",
             [](const nb::args &args, const nb::kwargs &kwargs) {
               return eagerCaller()(*args, **kwargs);
             });
  module.def("key_of", keyOf);
  module.def("is_current", isCurrent);
  module.def("default_target", [] { return defaultTarget().str(); });
  module.def("set_default_target",
             [](std::string target) { chosenTarget = std::move(target); });
}
