// Calls the driver from Python: without the GIL, open to Ctrl-C, and with its
// errors raised as exceptions.

#include "Launch.h"

#include <array>
#include <csignal>

using namespace tilewright;
using namespace tilewright::python;

namespace {

/// Python's own handler only notes a signal for later, so while any launch runs
/// ours stands before it. Construct and destroy this with the GIL held.
class InterruptScope {
public:
  InterruptScope() {
    // A launch that starts after a Ctrl-C takes a fresh flag.
    if (flags[current].load()) {
      size_t next = (current + 1) % flags.size();
      flags[next] = false;
      current = next;
    }
    flag = &flags[current];
    if (launches++ > 0)
      return;
    struct sigaction ours = {};
    ours.sa_sigaction = handle;
    ours.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGINT, &ours, &previous);
  }

  ~InterruptScope() {
    if (--launches > 0)
      return;
    struct sigaction replaced = {};
    sigaction(SIGINT, &previous, &replaced);
    // Another thread has set a handler of its own in the meantime.
    if (replaced.sa_sigaction != handle)
      sigaction(SIGINT, &replaced, nullptr);
  }

  const std::atomic<bool> *flag;

private:
  static void handle(int number, siginfo_t *info, void *context) {
    if (previous.sa_handler == SIG_IGN)
      return;
    flags[current] = true;
    if (previous.sa_handler == SIG_DFL) {
      std::signal(number, SIG_DFL);
      std::raise(number);
    } else if (previous.sa_flags & SA_SIGINFO) {
      previous.sa_sigaction(number, info, context);
    } else {
      previous.sa_handler(number);
    }
  }

  static inline std::array<std::atomic<bool>, 64> flags;
  static inline std::atomic<size_t> current;
  static inline struct sigaction previous;
  static inline size_t launches;
};

nb::object decode(llvm::StringRef text, const char *errors = "replace") {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), text.size(), errors));
}

void printToPython(llvm::StringRef text) {
  nb::gil_scoped_acquire gil;
  try {
    nb::print(decode(text), nb::str(""));
  } catch (nb::python_error &error) {
    // The signal has stopped the launch, which raises it again.
    if (!error.matches(PyExc_KeyboardInterrupt))
      error.discard_as_unraisable("device_print");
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
  // Ctrl-C also kills a host compiler that is running, which is not the cause.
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

void python::launch(Program &program, llvm::ArrayRef<Argument> arguments,
                    int64_t blocks, Profile *profile) {
  check([&] {
    InterruptScope interrupt;
    nb::gil_scoped_release unlocked;
    return program.launch(arguments,
                          {blocks, interrupt.flag, profile, printToPython});
  }());
}
