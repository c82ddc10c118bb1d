// The wording that faults share.

#include "Checker/Report.h"

#include "Machine/Chip.h"

#include <cstdio>

namespace tilewright::sim {

std::string textFrom(const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  std::string result(std::max(0, std::vsnprintf(nullptr, 0, format, arguments)),
                     '\0');
  std::vsnprintf(result.data(), result.size() + 1, format, again);
  va_end(again);
  return result;
}

std::string text(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  std::string result = textFrom(format, arguments);
  va_end(arguments);
  return result;
}

FaultNote noteAt(Site site, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  FaultNote note = noteAt(site, textFrom(format, arguments));
  va_end(arguments);
  return note;
}

const char *verbOf(AccessMode mode) {
  static constexpr const char *kVerbs[] = {"reads", "writes",
                                           "atomically updates", "writes back"};
  return kVerbs[static_cast<int>(mode)];
}

std::string nameOf(AscendC::HardEvent event) {
  return text("%s_%s", nameOf(sourceOf(event)), nameOf(targetOf(event)));
}

Fault falseSharing(const std::string &place, Site later, Site earlier,
                   const std::string &earlierCore) {
  return {FaultKind::Cache,
          noteAt(later, "two cores write into one 64-byte cache line, around " +
                            place +
                            "; a scalar store writes the whole line back, so "
                            "one can undo the other"),
          {noteAt(earlier, earlierCore +
                               " writes into it here; give each core lines of "
                               "its own, or store with DataCopyPad")}};
}

std::string_view nameOf(FaultKind kind) {
  static constexpr std::string_view kNames[] = {"race",
                                                "deadlock",
                                                "out of bounds",
                                                "misaligned",
                                                "uninitialised data",
                                                "flag misuse",
                                                "invalid argument",
                                                "buffer misuse",
                                                "cache incoherence",
                                                "wrong layout",
                                                "leftover state",
                                                "NaN",
                                                "overwritten result",
                                                "assertion failed",
                                                "unsupported",
                                                "cancelled"};
  static_assert(std::size(kNames) ==
                static_cast<size_t>(FaultKind::Cancelled) + 1);
  return kNames[static_cast<int>(kind)];
}

std::string Fault::format() const {
  auto place = [](const FaultNote &note) {
    return note.line == 0 ? std::string()
                          : text("%s:%d: ", note.file.c_str(), note.line);
  };
  std::string result = place(error) + "error: " + std::string(nameOf(kind)) +
                       ": " + error.text + "\n";
  for (const FaultNote &note : notes)
    result += place(note) + "note: " + note.text + "\n";
  return result;
}

} // namespace tilewright::sim
