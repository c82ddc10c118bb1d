// The list of targets.

#include "tilewright/Target/Target.h"

#include "Target/Chip.h"
#include "tilewright/Support/Error.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace tilewright;

ArrayRef<Target> Target::all() {
  static const std::vector<Target> targets = [] {
    std::vector<Target> list;
    for (const Chip &chip : Chip::all())
      list.push_back({chip.name, &chip});
    list.push_back({"sme", nullptr});
    list.push_back({"cpu", nullptr});
    return list;
  }();
  return targets;
}

static ArrayRef<Target> partTargets() {
  static const auto targets = map_to_vector<0>(
      Chip::parts(), [](const Chip &part) { return Target{part.name, &part}; });
  return targets;
}

Expected<const Target &> Target::lookup(StringRef name) {
  const Chip *chip = Chip::lookup(name);
  for (const Target &target : concat<const Target>(all(), partTargets()))
    if (chip ? target.chip == chip : name.equals_insensitive(target.name))
      return target;
  auto names =
      map_range(all(), [](const Target &target) { return target.name; });
  return makeError(
      ErrorKind::Usage,
      "unknown target '" + name + "'; the targets are " + join(names, ", ") +
          ", and the Ascend parts that 'tilewright targets' lists");
}
