// The list of targets.

#include "tilewright/Target/Target.h"

#include "Target/Chip.h"
#include "tilewright/Support/Error.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace tilewright;

/// Those of `all`, and then the vendor's parts.
static ArrayRef<Target> targetsAndParts() {
  static const std::vector<Target> targets = [] {
    std::vector<Target> list;
    for (const Chip &chip : Chip::all())
      list.push_back({chip.name, Target::Ascend, &chip});
    list.insert(list.end(), {{"sme", Target::SME}, {"cpu", Target::CPU}});
    for (const Chip &part : Chip::parts())
      list.push_back({part.name, Target::Ascend, &part});
    return list;
  }();
  return targets;
}

ArrayRef<Target> Target::all() {
  return targetsAndParts().drop_back(Chip::parts().size());
}

Expected<const Target &> Target::lookup(StringRef name) {
  const Chip *chip = Chip::lookup(name);
  for (const Target &target : targetsAndParts())
    if (chip ? target.chip == chip : name.equals_insensitive(target.name))
      return target;
  auto names =
      map_range(all(), [](const Target &target) { return target.name; });
  return makeError(
      ErrorKind::Usage,
      "unknown target '" + name + "'; the targets are " + join(names, ", ") +
          ", and the Ascend parts that 'tilewright targets' lists");
}
