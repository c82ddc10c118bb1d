// Flags and barriers, for the calls that are built on them.

#pragma once

#include "Api/Operation.h"

namespace tilewright::sim {

inline constexpr int kEventIds = 8, kUnreservedEventIds = 6;

bool hasEvent(const Core &core, AscendC::HardEvent event);

/// SetFlag and WaitFlag, without the checks of event and id.
void raiseFlag(const Context &call, AscendC::HardEvent event, int id);
void awaitFlag(const Context &call, AscendC::HardEvent event, int id);

/// PipeBarrier<PIPE_ALL>.
void drainCore(const Context &call);

} // namespace tilewright::sim
