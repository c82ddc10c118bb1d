// The constants of the timing model, from their table.

#include "tilewright/sim/Timing.h"

#include "Machine/Chip.h"

namespace tilewright::sim {

TimingConstants TimingConstants::of(int arch, std::string_view partName) {
  const Part *largest = findPart(arch, {});
  if (!largest)
    return {};
  TimingConstants constants = {
#define CONSTANT(name, first, second, ...)                                     \
  std::array<double, 2>{first, second}[largest->chip.timingColumn],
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
  return pipe == Stall::kOtherCore ? "another core"
                                   : nameOf(static_cast<pipe_t>(pipe));
}

} // namespace tilewright::sim
