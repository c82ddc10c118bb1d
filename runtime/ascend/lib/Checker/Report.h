// The wording that faults share.

#pragma once

#include "ascendc/Api.h"
#include "tilewright/sim/Launch.h"
#include "tilewright/sim/Observer.h"

#include <cstdarg>

namespace tilewright::sim {

[[gnu::format(printf, 1, 2)]] std::string text(const char *format, ...);
std::string textFrom(const char *format, va_list arguments);

inline FaultNote noteAt(Site site, std::string message) {
  return {site.file, site.line, std::move(message)};
}
[[gnu::format(printf, 2, 3)]] FaultNote noteAt(Site site, const char *format,
                                               ...);

/// The fault of a launch that cannot start.
inline Fault refusal(std::string why) {
  return {FaultKind::InvalidArgument, noteAt({}, std::move(why))};
}

/// "reads", "writes" and so on.
const char *verbOf(AccessMode mode);

/// Such as "MTE2_V".
std::string nameOf(AscendC::HardEvent event);

/// Two cores that write into one line of the scalar cache, around `place`.
Fault falseSharing(const std::string &place, Site later, Site earlier,
                   const std::string &earlierCore);

} // namespace tilewright::sim
