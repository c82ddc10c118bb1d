// Flags and barriers, for the calls that are built on them.

#pragma once

#include "Machine/Grid.h"

namespace tilewright::sim {

inline constexpr int kEventIds = 8, kUnreservedEventIds = 6;

bool hasEvent(const Core &core, AscendC::HardEvent event);
std::string nameOf(AscendC::HardEvent event);

/// SetFlag and WaitFlag, without the checks of event and id.
void raiseFlag(Core &core, const char *api, AscendC::HardEvent event, int id,
               Site site);
void awaitFlag(Core &core, const char *api, AscendC::HardEvent event, int id,
               Site site);

/// PipeBarrier<PIPE_ALL>.
void drainCore(Core &core, const char *api, Site site);

} // namespace tilewright::sim
