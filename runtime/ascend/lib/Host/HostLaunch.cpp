// A launch from a hand-written program.

#include "tilewright/sim/HostLaunch.h"

#include "Checker/Report.h"
#include "Host/Device.h"
#include "Machine/Chip.h"
#include "tilewright/runtime/Threads.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <unistd.h>

namespace tilewright::sim {

namespace {

constexpr int kFaultStatus = 3;
constexpr int kFatalSignals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

void reportSignal(int number) {
  const std::string_view message =
      number == SIGFPE    ? "error: the kernel divided an integer by zero\n"
      : number == SIGABRT ? "error: the kernel aborted\n"
      : number == SIGILL
          ? "error: the kernel ran off the end of a function\n"
          : "error: out of bounds: the kernel followed a pointer outside its "
            "memory\n";
  [[maybe_unused]] const auto written =
      write(STDERR_FILENO, message.data(), message.size());
  _exit(kFaultStatus);
}

/// While it lives, a crash of the kernel's own C++ ends the program as a fault.
class SignalGuard {
public:
  SignalGuard() {
    struct sigaction action = {};
    action.sa_handler = reportSignal;
    for (size_t i = 0; i < std::size(kFatalSignals); ++i)
      sigaction(kFatalSignals[i], &action, &previous[i]);
  }
  ~SignalGuard() {
    for (size_t i = 0; i < std::size(kFatalSignals); ++i)
      sigaction(kFatalSignals[i], &previous[i], nullptr);
  }

private:
  struct sigaction previous[std::size(kFatalSignals)];
};

/// An allocation takes the name of the first argument that points into it.
std::string nameFor(const Array &array, const HostLaunch &launch) {
  const auto begin = reinterpret_cast<uintptr_t>(array.data);
  for (size_t i = 0; i < launch.argumentCount; ++i)
    if (reinterpret_cast<uintptr_t>(launch.pointers[i]) - begin < array.bytes)
      return launch.spellings[i + 1];
  return text("an allocation of %zu bytes", array.bytes);
}

/// Returns what is wrong with the environment's settings, if anything.
std::optional<std::string> readEnvironment(LaunchOptions &options) {
  for (auto [variable, isOn] :
       {std::pair{"TILEWRIGHT_KEEP_GOING", &options.keepGoing},
        std::pair{"TILEWRIGHT_CHECK_OVERWRITES", &options.checkOverwrites}}) {
    const char *given = std::getenv(variable);
    const std::string_view value = given && *given ? given : "0";
    if (value != "0" && value != "1")
      return text("%s takes 0 or 1, but is '%s'", variable, given);
    *isOn = value == "1";
  }
  return runtime::findThreadsMistake();
}

std::optional<Fault> run(const HostLaunch &launch) {
  if (launch.blocks < 1)
    return refusal(text("a launch needs blocks, but got %ld", launch.blocks));
  LaunchOptions options;
  options.part = launch.part;
  options.blocks = launch.blocks;
  options.assumeAutoSync = launch.assumeAutoSync;
  options.flagBytes = kCacheLine;
  if (std::optional<std::string> mistake = readEnvironment(options))
    return refusal(*mistake);
  options.arguments = {reinterpret_cast<uintptr_t>(launch.closure)};
  options.arrays = deviceArrays();
  for (Array &array : options.arrays)
    array.name = nameFor(array, launch);

  // One device runs one kernel at a time.
  static std::mutex device;
  const std::scoped_lock lock(device);
  std::fflush(stdout);
  std::optional<SignalGuard> guard;
  if (launch.exitOnFault)
    guard.emplace();
  const LaunchResult result = sim::launch(launch.kernel, options);
  if (result.tolerated)
    std::fprintf(stderr, "%snote: going on, since TILEWRIGHT_KEEP_GOING is 1\n",
                 result.tolerated->format().c_str());
  return result.fault;
}

} // namespace

void launchFromHost(const HostLaunch &launch) {
  const std::optional<Fault> fault = run(launch);
  if (!fault)
    return;
  std::string report = fault->format() +
                       text("note: in a launch of `%s`\n", launch.spellings[0]);
  std::fputs(report.c_str(), stderr);
  if (launch.exitOnFault)
    std::exit(kFaultStatus);
  deferDeviceError(std::move(report));
}

} // namespace tilewright::sim
