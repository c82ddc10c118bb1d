// `tilewright targets`: lists the targets, and how each runs here.

#include "Command.h"

#include "Driver/Backends.h"
#include "Target/Chip.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace llvm;
using namespace tilewright;
using namespace tilewright::cli;

static void printSizes(raw_ostream &os, const Chip &chip) {
  os << formatv("  {0} cube and {1} vector cores\n  ", chip.cubeCores,
                chip.cubeCores * chip.vectorCoresPerCube);
  ListSeparator comma;
  for (const MemorySpec &spec : chip.memories)
    os << comma << stringifyMemory(spec.memory) << ' ' << spec.bytes / 1024
       << " KiB";
  os << '\n';
}

static void printParts(raw_ostream &os, const Chip &chip) {
  constexpr size_t kPerLine = 3;
  std::map<int, SmallVector<StringRef>, std::greater<>> byCores;
  for (const Chip &part : Chip::parts())
    if (part.arch == chip.arch)
      byCores[part.cubeCores].push_back(part.name);
  for (const auto &[cores, names] : byCores) {
    os << formatv("  parts with {0} cube cores:", cores);
    for (auto [index, name] : enumerate(names))
      os << (index % kPerLine ? " " : "\n    ") << name;
    os << '\n';
  }
}

Error cli::listTargets(const CommandLine &line) {
  if (!line.operands.empty())
    return usageError("'targets' takes no operands");
  std::string text;
  raw_string_ostream os(text);
  for (const Target &target : Target::all()) {
    os << target.name << (&target == Target::all().begin() ? " (default)" : "")
       << "\n  " << backendOf(target).describe(target) << '\n';
    if (target.chip) {
      printSizes(os, *target.chip);
      printParts(os, *target.chip);
    }
  }
  return writeToStandardOutput(text);
}
