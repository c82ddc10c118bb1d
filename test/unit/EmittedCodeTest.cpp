// The synchronisation of the add example, as the simulator sees it.

#include "Backends/Ascend/AscendExecutable.h"
#include "Support/Files.h"
#include "tilewright/Driver/Program.h"
#include "tilewright/sim/Launch.h"

#include "llvm/ADT/StringExtras.h"

#include <gtest/gtest.h>

#include <dlfcn.h>

using namespace tilewright;
using llvm::cantFail;

namespace {

constexpr int kTiles = 6, kLength = kTiles * 4096;

class Add : public testing::TestWithParam<const char *> {
protected:
  /// Only the kernel's own `unroll_factor` may overlap its iterations.
  Kernel compile() {
    Options options;
    options.target = GetParam();
    options.alwaysCompile = true;
    options.multiBuffer = false;
    auto program = cantFail(Program::fromText(
        cantFail(readFile(TILEWRIGHT_EXAMPLES "/ir/add.mlir")), "add.mlir",
        options));
    return cantFail(program->compile(Aliasing::none(program->parameters())));
  }

  sim::LaunchResult launch(const Kernel &kernel) {
    ScratchFolder scratch = cantFail(ScratchFolder::create());
    std::string path = scratch.path("add.so");
    cantFail(writeFile(
        path, {cantFail(ascendBackend().buildBinary(kernel, nullptr))}));
    void *library = dlopen(path.c_str(), RTLD_NOW);
    sim::LaunchOptions options;
    options.recordCalls = true;
    std::vector<std::vector<float>> arrays(3, std::vector<float>(kLength, 1));
    for (std::vector<float> &array : arrays) {
      options.arrays.push_back(
          {array.data(), kLength * sizeof(float), "array"});
      options.arguments.push_back(reinterpret_cast<uintptr_t>(array.data()));
    }
    options.arguments.push_back(kLength);
    options.arguments.push_back(options.blocks);
    sim::LaunchResult result = sim::launch(
        *static_cast<sim::Kernel *>(dlsym(library, sim::kKernelSymbol)),
        options);
    dlclose(library);
    return result;
  }
};

TEST_P(Add, ALoadIsNotOrderedAfterThePreviousIteration) {
  sim::LaunchResult result = launch(compile());
  ASSERT_FALSE(result.fault) << result.fault->format();
  std::map<std::string, std::vector<sim::Call>> byPipe;
  for (const sim::Call &call : result.calls)
    byPipe[call.pipe].push_back(call);
  auto &loads = byPipe["MTE2"], &sums = byPipe["V"], &stores = byPipe["MTE3"];
  ASSERT_EQ(loads.size(), 2u * kTiles);
  ASSERT_EQ(sums.size(), 1u * kTiles);
  ASSERT_EQ(stores.size(), 1u * kTiles);
  for (size_t load = 2; load < loads.size(); ++load) {
    size_t tile = load / 2;
    EXPECT_TRUE(loads[load].happensBefore(sums[tile])) << load;
    EXPECT_FALSE(sums[tile - 1].happensBefore(loads[load])) << load;
    EXPECT_FALSE(stores[tile - 1].happensBefore(loads[load])) << load;
  }
}

TEST_P(Add, WithoutTheFlagsOfAnyPairOfPipesThereIsARace) {
  const Kernel whole = compile();
  for (std::string event : {"MTE2_V>", "V_MTE3>"}) {
    Kernel broken = whole;
    broken.source.clear();
    for (llvm::StringRef line : llvm::split(whole.source, '\n')) {
      bool isFlag = line.contains("SetFlag<") || line.contains("WaitFlag<");
      broken.source +=
          isFlag && line.contains(event) ? "\n" : line.str() + "\n";
    }
    sim::LaunchResult result = launch(broken);
    ASSERT_TRUE(result.fault) << event;
    EXPECT_EQ(result.fault->kind, sim::FaultKind::Race)
        << result.fault->format();
    EXPECT_FALSE(result.fault->notes.empty());
  }
}

INSTANTIATE_TEST_SUITE_P(Chips, Add,
                         testing::Values("ascend910b", "ascend950"));

} // namespace
