// The constants of the timing model, from their table.

#include "tilewright/sim/Timing.h"

namespace tilewright::sim {

TimingConstants TimingConstants::of(int arch) {
  return {
#define CONSTANT(name, on2201, on3510, ...)                                    \
  arch == 2201 ? double(on2201) : double(on3510),
#include "tilewright/sim/TimingConstants.def"
  };
}

std::span<const ConstantInfo> timingConstantInfo() {
  static constexpr ConstantInfo kInfo[] = {
#define CONSTANT(name, on2201, on3510, origin, meaning, source)                \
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
