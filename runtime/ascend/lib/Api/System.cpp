// A core's identity and its control register.

#include "Api/Operation.h"

namespace tilewright::sim {

const CoreId &coreId() { return Core::current().id; }

void stopIfCancelled() { Core::current().stopIfCancelled({}); }

static uint64_t bitsBetween(int first, int last) {
  return ~uint64_t(0) >> (63 - last) >> first << first;
}

uint64_t controlBits(int first, int last) {
  return (Core::current().registers.control & bitsBetween(first, last)) >>
         first;
}

void setControlBits(int first, int last, uint64_t value, Site site) {
  constexpr uint64_t kModelled = uint64_t(1) << Registers::kKeepsInfinity |
                                 uint64_t(1) << Registers::kWrapsCasts;
  uint64_t &control = Core::current().registers.control;
  const uint64_t changed =
      (control ^ value << first) & bitsBetween(first, last);
  if (changed & ~kModelled)
    unsupported("the bits of the control register other than 48 and 59", site);
  control ^= changed;
}

void resetControlBits(int first, int last, Site site) {
  setControlBits(first, last, Registers::kDefaultControl >> first, site);
}

uint64_t castScalar(uint64_t word, DType from, DType to,
                    AscendC::RoundMode mode) {
  uint64_t result = 0;
  convert(&result, to, &word, from, 1, mode);
  return result;
}

} // namespace tilewright::sim

int64_t AscendC::GetSystemCycle() {
  return ++sim::Core::current().instructions;
}

void AscendC::InitSocState() {
  sim::Registers &registers = sim::Core::current().registers;
  registers.atomic = sim::AtomicMode::None;
  registers.maskIsSet = true;
  registers.maskCounts = false;
  registers.maskBits[0] = registers.maskBits[1] = ~uint64_t(0);
}
