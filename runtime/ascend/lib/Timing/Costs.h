// What one instruction costs its pipe, apart from global memory.

#pragma once

#include "tilewright/sim/Timing.h"

namespace tilewright::sim::timing {

struct Cost {
  /// Until the pipe can start its next instruction.
  double cycles = 0;
  /// The part of `cycles` that is arithmetic at the peak rate, and the part
  /// lost to UB bank conflicts.
  double peakCycles = 0;
  double conflictCycles = 0;
  /// Multiply-adds, or elements of vector primitives.
  double operations = 0;
};

Cost costOf(const Instruction &instruction, const TimingConstants &chip);

} // namespace tilewright::sim::timing
