// Runs a hand-scheduled kernel in the simulator, and prints its modelled time
// as JSON. It is built once for each chip, and driven by
// benchmarks/calibration.py.
//
//   handwritten-CHIP KERNEL BLOCKS WORD...
//   handwritten-CHIP constants
//
// A word is a number; `zeros:BYTES`; `file:PATH`, an array that is updated in
// place; or NAME=VALUE, which replaces a constant of the model. Without a file,
// the arithmetic is skipped.

#include "tilewright/sim/Timing.h"

#include <algorithm>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <map>
#include <utility>

#include <fcntl.h>
#include <sys/mman.h>

#include "Add.h"
#include "Copy.h"
#include "Matmul.h"

namespace {

namespace sim = tilewright::sim;

const std::map<std::string_view, sim::Kernel> kKernels = {
    {"add", sim::entry::describe<addVectors>(__NPU_ARCH__, {0, 1, false})},
    {"copy-to-ub", sim::entry::describe<copyToUB>(__NPU_ARCH__, {0, 1, false})},
    {"copy-to-l1", sim::entry::describe<copyToL1>(__NPU_ARCH__, {1, 0, false})},
    {"matmul", sim::entry::describe<matmul>(__NPU_ARCH__, {1, 0, false})},
    {"matmul-gelu",
     sim::entry::describe<matmulGelu>(__NPU_ARCH__, {1, 2, true})},
};

void addArray(sim::LaunchOptions &options, size_t bytes, int file) {
  void *data =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
           file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, file, 0);
  if (data == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(),
                            "cannot map an array");
  options.arguments.push_back(reinterpret_cast<uintptr_t>(data));
  options.arrays.push_back(
      {data, bytes, "argument " + std::to_string(options.arguments.size())});
}

void apply(const std::string &word, sim::LaunchOptions &options,
           sim::TimingConstants &constants) {
  std::string tail = word.substr(word.find_first_of(":=") + 1);
  if (word.starts_with("zeros:"))
    return addArray(options, std::stoull(tail), -1);
  if (word.starts_with("file:")) {
    options.skipArithmetic = false;
    int file = open(tail.c_str(), O_RDWR);
    if (file < 0)
      throw std::system_error(errno, std::generic_category(), tail);
    return addArray(options, std::filesystem::file_size(tail), file);
  }
  for (const sim::ConstantInfo &info : sim::timingConstantInfo())
    if (word.starts_with(std::string(info.name) + "=")) {
      constants.*info.member = std::stod(tail);
      return;
    }
  options.arguments.push_back(std::stoll(word));
}

void printConstants(const sim::TimingConstants &constants) {
  const char *separator = "{";
  for (const sim::ConstantInfo &info : sim::timingConstantInfo())
    std::cout << std::exchange(separator, ",\n") << std::quoted(info.name)
              << R"(: {"value": )" << constants.*info.member
              << R"(, "origin": )" << std::quoted(info.origin)
              << R"(, "meaning": )" << std::quoted(info.meaning)
              << R"(, "source": )" << std::quoted(info.source) << "}";
  std::cout << "}\n";
}

/// Like the vendor's profiler, it gives each pipe's mean over the cores.
void printTiming(const sim::Timing &timing) {
  std::cout << R"({"microseconds": )" << timing.microseconds()
            << R"(, "pipes": )";
  const char *separator = "{";
  for (int pipe = 0; pipe < sim::kTimedPipes; ++pipe) {
    bool onCube = timing.cores[0].isCube && pipe != PIPE_V && pipe != PIPE_MTE3;
    double busy = 0, cores = 0;
    for (const sim::CoreTiming &core : timing.cores)
      if (core.isCube == onCube) {
        busy += core.busy[pipe];
        ++cores;
      }
    std::cout << std::exchange(separator, ", ")
              << std::quoted(sim::timedPipeName(pipe)) << ": "
              << busy / std::max(cores, 1.0) / timing.cycles *
                     timing.microseconds();
  }
  std::cout << "}}\n";
}

void run(std::span<char *> words) {
  sim::TimingConstants constants = sim::TimingConstants::of(__NPU_ARCH__);
  if (words.size() == 1 && std::string_view(words[0]) == "constants")
    return printConstants(constants);
  if (words.size() < 2 || !kKernels.contains(words[0]))
    throw std::invalid_argument(
        "expected KERNEL BLOCKS WORD..., or 'constants'");
  const sim::Kernel &kernel = kKernels.at(words[0]);
  sim::LaunchOptions options;
  options.blocks = std::stoll(words[1]);
  options.skipArithmetic = true;
  for (const char *word : words.subspan(2))
    apply(word, options, constants);

  std::unique_ptr<sim::Timer> timer =
      sim::Timer::create(kernel, options, constants, /*keepsSpans=*/false);
  options.observer = timer.get();
  if (std::optional<sim::Fault> fault = sim::launch(kernel, options).fault)
    throw std::runtime_error(fault->format());
  printTiming(timer->finish());
}

} // namespace

int main(int argc, char **argv) {
  try {
    run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception &error) {
    std::cerr << argv[0] << ": " << error.what() << "\n";
    return 1;
  }
}
