// Launches from Python, and raises the driver's errors as exceptions.

#include "Launch.h"

#include "Calls.h"

#include <nanobind/stl/string.h>

using namespace tilewright;
using namespace tilewright::python;

namespace {

nb::object decode(llvm::StringRef text, const char *errors = "replace") {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), text.size(), errors));
}

/// Python knows the source of notebook cells too.
std::optional<std::string> readPythonSource(llvm::StringRef file) {
  try {
    nb::object name = nb::module_::import_("os").attr("fsdecode")(
        nb::bytes(file.data(), file.size()));
    nb::object lines = nb::module_::import_("linecache").attr("getlines")(name);
    return nb::cast<std::string>(nb::str("").attr("join")(lines));
  } catch (const std::exception &) {
    return std::nullopt;
  }
}

const char *nameOf(ErrorKind kind) {
  switch (kind) {
  case ErrorKind::Refused:
    return "refused";
  case ErrorKind::MemoryOverflow:
    return "overflow";
  case ErrorKind::KernelFault:
    return "fault";
  case ErrorKind::Usage:
    return "usage";
  case ErrorKind::Cancelled:
    return "cancelled";
  default:
    return "environment";
  }
}

} // namespace

nb::object python::toPython(const Message &message) {
  nb::module_ errors = nb::module_::import_("tilewright._errors");
  nb::list chain, notes;
  for (const SourceRange &range : message.where)
    chain.append(errors.attr("Span")(decode(range.file, "surrogateescape"),
                                     range.line, range.column, range.endLine,
                                     range.endColumn));
  for (const Message &note : message.notes)
    notes.append(toPython(note));
  return errors.attr("Message")(decode(message.text), chain, notes);
}

void python::raiseError(llvm::Error error) {
  DriverError failure = DriverError::take(std::move(error));
  // A signal that is waiting is the cause.
  if (PyErr_CheckSignals() != 0)
    throw nb::python_error();
  nb::list messages;
  for (const Message &message : failure.messages)
    messages.append(toPython(message));
  nb::object exception =
      nb::module_::import_("tilewright._errors")
          .attr("from_driver")(::nameOf(failure.kind), messages);
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
  throw nb::python_error();
}

void python::launch(Program &program, const PassedValues &values,
                    const Grid &grid, Profile *profile) {
  values.announceWrites(program.parameters());
  auto arguments = values.argumentsFor(program.parameters(), grid);
  DriverCall call;
  auto print = [&](llvm::StringRef text) {
    call.callBack([&] {
      nb::builtins()["print"](decode(text), nb::arg("end") = "",
                              nb::arg("flush") = true);
    });
  };
  if (profile)
    profile->readSource = [&](llvm::StringRef file) {
      std::optional<std::string> text;
      call.callBack([&] { text = readPythonSource(file); });
      return text;
    };
  auto work = [&](const std::atomic<bool> *cancel) {
    return program.launch(arguments, {grid[0], cancel, profile, print});
  };
  bool mayBeTiny =
      program.target().kind == Target::CPU && program.isLoaded(arguments);
  check(call.run(work, mayBeTiny));
}
