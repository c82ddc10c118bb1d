// How many threads a launch takes when it is not told.

#pragma once

#include <optional>
#include <string>

namespace tilewright::runtime {

/// `TILEWRIGHT_THREADS`, or else the least of `OMP_NUM_THREADS`, the processors
/// that this process may run on and its CPU quota.
int defaultThreadCount();

/// What is wrong with `TILEWRIGHT_THREADS`, if anything.
std::optional<std::string> findThreadsMistake();

/// The tightest quota of this process's cgroups, v1 or v2, in processors and
/// rounded up. `/proc` and the mounts are looked for under `root`.
std::optional<int> cpuQuota(const std::string &root = "");

} // namespace tilewright::runtime
