// Fills in what a launch measured.

#pragma once

#include "tilewright/Launch/Kernel.h"

namespace tilewright::sim {
struct Timing;
} // namespace tilewright::sim

namespace tilewright::profile {

/// The entries that the report has on every target.
llvm::json::Object startReport(const Kernel &kernel, int64_t blocks);

/// Adds the modelled entries to `profile.report`, and the trace and the page if
/// they are wanted.
void fillProfile(Profile &profile, const Kernel &kernel,
                 const sim::Timing &timing);

} // namespace tilewright::profile
