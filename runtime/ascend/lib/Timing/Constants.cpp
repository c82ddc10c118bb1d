// The constants of the timing model, from their table.

#include "tilewright/sim/Timing.h"

#include "Machine/Parts.h"

namespace tilewright::sim {

TimingConstants TimingConstants::of(int arch, std::string_view partName) {
  TimingConstants constants = {
#define CONSTANT(name, first, second, ...)                                     \
  arch == kChips[0].arch ? double(first) : double(second),
#include "tilewright/sim/TimingConstants.def"
  };
  if (const Part *part = findPart(arch, partName); part && part->isVendors()) {
    constants.cubeCores = part->cubeCores;
    constants.gigahertz = part->megahertz / 1000.0;
    constants.l2Megabytes = part->l2Megabytes;
  }
  return constants;
}

std::span<const ConstantInfo> timingConstantInfo() {
  static constexpr ConstantInfo kInfo[] = {
#define CONSTANT(name, first, second, origin, meaning, source)                 \
  {&TimingConstants::name, #name, #origin, meaning, source},
#include "tilewright/sim/TimingConstants.def"
  };
  return kInfo;
}

const char *timedPipeName(int pipe) {
  static constexpr const char *kNames[] = {
      "S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX", "another core"};
  return kNames[pipe];
}

} // namespace tilewright::sim
