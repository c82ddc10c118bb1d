// Reads the limits that a user, a scheduler or a container puts on threads.

#include "tilewright/runtime/Threads.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <pthread.h>
#include <sched.h>
#include <sstream>

using namespace tilewright;

namespace {

constexpr int kMaxThreads = 1024;
constexpr const char *kThreadsVariable = "TILEWRIGHT_THREADS";

/// 0 if there is no text, and nothing if it is not a count.
std::optional<int> parseCount(std::string_view text) {
  uint64_t count = 0;
  const char *end = text.data() + text.size();
  auto [stop, error] = std::from_chars(text.data(), end, count);
  if (!text.empty() && (stop != end || error != std::errc()))
    return std::nullopt;
  return std::min<uint64_t>(count, kMaxThreads);
}

std::string_view valueOf(const char *variable) {
  const char *value = std::getenv(variable);
  return value ? value : "";
}

bool listsCpu(const std::string &controllers) {
  return ("," + controllers + ",").find(",cpu,") != std::string::npos;
}

/// This process's group, from lines like `4:cpu,cpuacct:/path` and `0::/path`.
std::string ownGroup(const std::string &root, bool isV2) {
  std::ifstream file(root + "/proc/self/cgroup");
  std::string id, controllers, path;
  while (getline(file, id, ':') && getline(file, controllers, ':') &&
         getline(file, path))
    if (isV2 ? controllers.empty() : listsCpu(controllers))
      return path;
  return {};
}

/// With no limit, v1 has a quota of -1, and v2 the word `max`.
int64_t quotaOf(const std::string &group, bool isV2) {
  int64_t quota = 0, period = 0;
  if (isV2) {
    std::ifstream(group + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(group + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(group + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? (quota + period - 1) / period : INT32_MAX;
}

int countProcessors() {
  // One set holds only 1,024 processors.
  cpu_set_t allowed[8];
  int count = sched_getaffinity(0, sizeof allowed, allowed) == 0
                  ? CPU_COUNT_S(sizeof allowed, allowed)
                  : 1;
  return std::min({count, runtime::cpuQuota().value_or(count), kMaxThreads});
}

/// Counted once for each process: a forked worker is often given its own cores.
std::atomic<int> processors = 0;
[[maybe_unused]] const int forkHook =
    pthread_atfork(nullptr, nullptr, [] { processors = 0; });

} // namespace

std::optional<int> runtime::cpuQuota(const std::string &root) {
  int64_t least = INT32_MAX;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  // A line is: id parent device top folder options... - type source options
  for (std::string line; getline(mounts, line);) {
    std::string skipped, top, folder, type, options;
    std::istringstream fields(line);
    fields >> skipped >> skipped >> skipped >> top >> folder;
    while (fields >> skipped && skipped != "-") {
    }
    fields >> type >> skipped >> options;
    bool isV2 = type == "cgroup2";
    if (!isV2 && !(type == "cgroup" && listsCpu(options)))
      continue;
    // A container sees only the part of the tree from `top` down.
    std::string group = ownGroup(root, isV2) + "/";
    if (top != "/")
      group = group.starts_with(top + "/") ? group.substr(top.size()) : "/";
    for (size_t end = 0; end != std::string::npos;
         end = group.find('/', end + 1))
      least =
          std::min(least, quotaOf(root + folder + group.substr(0, end), isV2));
  }
  return least < INT32_MAX ? std::optional<int>(least) : std::nullopt;
}

int runtime::defaultThreadCount() {
  if (int given = parseCount(valueOf(kThreadsVariable)).value_or(0))
    return given;
  int count = processors;
  if (count == 0)
    processors = count = countProcessors();
  // OpenMP takes a list, whose first entry is for the outermost level.
  std::string_view list = valueOf("OMP_NUM_THREADS");
  int most = parseCount(list.substr(0, list.find(','))).value_or(0);
  return most ? std::min(most, count) : count;
}

std::optional<std::string> runtime::findThreadsMistake() {
  std::string_view text = valueOf(kThreadsVariable);
  if (parseCount(text))
    return std::nullopt;
  return std::string(kThreadsVariable) +
         " takes a number of threads, but is '" + std::string(text) + "'";
}
