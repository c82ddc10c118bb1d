// The timing model's rules, each on a few instructions given to it directly.

#include "tilewright/sim/Timing.h"

#include <gtest/gtest.h>

using namespace tilewright::sim;

namespace {

constexpr int64_t kKiB = 1024, kMiB = kKiB * kKiB;
/// The model never follows a pointer, so the array need not exist.
constexpr int64_t kArrayAddress = (int64_t(1) << 40) + 48;

Access local(int64_t offset, int64_t bytes, AccessMode mode,
             Memory memory = Memory::UB) {
  return {{offset, bytes}, memory, mode, false, 0};
}

class Core {
public:
  explicit Core(std::unique_ptr<CoreObserver> observer)
      : observer(std::move(observer)) {}

  Core &call(Priced price, pipe_t pipe, std::array<int64_t, 3> amounts,
             std::vector<Access> accesses = {}, DType type = DType::F32) {
    observer->issue({.api = price->api,
                     .site = {"kernel", ++line},
                     .pipe = pipe,
                     .price = price,
                     .type = type,
                     .sourceType = type,
                     .amounts = {amounts[0], amounts[1], amounts[2]},
                     .accesses = accesses});
    return *this;
  }
  /// 64 repeats, from address 0 and from `second`.
  Core &add(int64_t second = 0x10100, int64_t result = 0x20000) {
    return call("Add", PIPE_V, {64, 4096},
                {local(result, 16 * kKiB, AccessMode::Write),
                 local(0, 16 * kKiB, AccessMode::Read),
                 local(second, 16 * kKiB, AccessMode::Read)});
  }
  Core &load(int64_t offset, int64_t bytes) {
    return call(
        "DataCopy", PIPE_MTE2, {1, bytes},
        {local(kArrayAddress + offset, bytes, AccessMode::Read, Memory::GM)});
  }
  Core &mmad(DType type = DType::F16) {
    return call("Mmad", PIPE_M, {128, 256, 64}, {}, type);
  }
  Core &order(pipe_t from, pipe_t to) {
    return call("SetFlag", from, {from, to}).call("WaitFlag", to, {from, to});
  }

private:
  std::unique_ptr<CoreObserver> observer;
  int line = 0;
};

class Model {
public:
  explicit Model(KernelKind kind = {}, int arch = 2201)
      : chip(TimingConstants::of(arch)), kind(kind) {
    LaunchOptions options;
    options.arrays.push_back(
        {reinterpret_cast<void *>(kArrayAddress), size_t(1024 * kMiB), "x"});
    timer = Timer::create({kAbiVersion, arch, kind, 0, nullptr}, options, chip,
                          /*keepsSpans=*/true);
  }

  Core vector(int64_t block = 0, int subBlock = 0) {
    return Core(timer->watch({block, 0, false, subBlock, kind.vectorCores}));
  }
  Core cube() { return Core(timer->watch({0, 0, true, 0, 1})); }
  Timing finish() { return timer->finish(); }
  double cyclesAfterLaunch() { return finish().cycles - chip.launchCycles; }

  TimingConstants chip;

private:
  KernelKind kind;
  std::unique_ptr<Timer> timer;
};

double vectorCycles(int64_t second, int64_t result) {
  Model model;
  model.vector().add(second, result);
  return model.finish().cores[0].busy[PIPE_V];
}

TEST(Timing, BankConflictsFollowThePublishedCases) {
  EXPECT_EQ(vectorCycles(0x10100, 0x20000), 22 + 64);
  EXPECT_EQ(vectorCycles(0x4000, 0x10000), 22 + 128);
  EXPECT_EQ(vectorCycles(0x10000, 0x14100), 22 + 128);
  EXPECT_EQ(vectorCycles(0x10100, 0x4000), 22 + 64);
  EXPECT_EQ(vectorCycles(0x10100, 0x4020), 22 + 128);
  EXPECT_EQ(vectorCycles(0x10100, 0x10100), 22 + 64);
}

TEST(Timing, PipesOverlapUnlessAFlagOrdersThem) {
  Model free, ordered;
  free.vector().load(0, 8 * kKiB).add();
  ordered.vector().load(0, 8 * kKiB).order(PIPE_MTE2, PIPE_V).add();
  Timing timing = ordered.finish();
  EXPECT_NEAR(timing.cycles - free.finish().cycles, 86, 0.01);
  ASSERT_EQ(timing.stalls.size(), 1U);
  EXPECT_EQ(timing.sites[timing.stalls[0].site].api, "Add");
  EXPECT_EQ(timing.stalls[0].cause, PIPE_MTE2);
}

TEST(Timing, AFullQueueHoldsBackLaterIssue) {
  auto startOfLoad = [](int products) {
    Model model({1, 0});
    Core core = model.cube();
    for (int i = 0; i < products; ++i)
      core.mmad();
    core.load(0, 512);
    for (const Span &span : model.finish().spans)
      if (span.pipe == PIPE_MTE2)
        return span.start;
    return -1.0;
  };
  EXPECT_LT(startOfLoad(30), 200);
  EXPECT_NEAR(startOfLoad(40), 7 * 522, 20);
}

TEST(Timing, TheCubeRateDependsOnTheTypeAndTheChip) {
  auto work = [](int arch, DType type) {
    Model model({1, 0}, arch);
    model.cube().mmad(type);
    return model.finish().cores[0].work[PIPE_M] - model.chip.mmadGapCycles;
  };
  EXPECT_EQ(work(2201, DType::F16), 512);
  EXPECT_EQ(work(2201, DType::I8), 256);
  EXPECT_EQ(work(2201, DType::F32), 2048);
  EXPECT_EQ(work(3510, DType::F32), 8192);
}

template <auto name>
constexpr bool kHasPrice =
    requires { typename std::bool_constant<(Priced(name()), true)>; };

TEST(Timing, ACallWithoutAPriceDoesNotCompile) {
  EXPECT_TRUE(kHasPrice<[] { return "Add"; }>);
  EXPECT_FALSE(kHasPrice<[] { return "Xor"; }>);
}

TEST(Timing, CallsCostTheirPublishedRates) {
  // The cycles that 4,096 elements take, at 64 a repeat.
  auto peak = [](int arch, Priced price, DType type = DType::F32) {
    Model model({}, arch);
    model.vector().call(price, PIPE_V, {64, 4096}, {}, type);
    return model.finish().cores[0].work[PIPE_V] - model.chip.vectorStartCycles;
  };
  EXPECT_EQ(peak(2201, "Adds", DType::I32), 4096 / 64);
  EXPECT_EQ(peak(3510, "Adds", DType::I32), 4096 / 32);
  EXPECT_EQ(peak(3510, "Maxs", DType::I32), 4096 / 64);
  EXPECT_EQ(peak(2201, "MulAddDst"), 4096 / 32);
  EXPECT_EQ(peak(3510, "MulAddDst"), 4096 / 64);
  EXPECT_EQ(peak(2201, "GatherMask"), 4096 / 32);
  EXPECT_EQ(peak(3510, "Truncate"), 4096 / 32);
  EXPECT_EQ(peak(2201, "Exp"), 4096 / 32);
  EXPECT_EQ(peak(3510, "Exp"), 4096 / 16);
  EXPECT_EQ(peak(2201, "Sort32"), 4096 / 2);
  EXPECT_EQ(peak(3510, "MrgSort"), 4096 / 2);
}

TEST(Timing, OnlyThe910BRoundsHalvesThroughF32) {
  auto passes = [](int arch, DType type) {
    Model model({}, arch);
    model.vector().call("Floor", PIPE_V, {1, 4096}, {}, type);
    return model.finish().cores[0].work[PIPE_V];
  };
  EXPECT_EQ(passes(2201, DType::F32), 22 + 4096 / 64);
  EXPECT_EQ(passes(2201, DType::F16), 3 * (22 + 4096 / 64));
  EXPECT_EQ(passes(3510, DType::F32), 31 + 4096 / 32);
  EXPECT_EQ(passes(3510, DType::F16), 31 + 4096 / 64);
}

TEST(Timing, CoresShareGlobalMemory) {
  Model model;
  for (int block = 0; block < 48; ++block)
    model.vector(block).load(block * kMiB, kMiB);
  double bytesPerCycle =
      model.chip.globalTerabytes * 1000 / model.chip.gigahertz;
  EXPECT_NEAR(model.cyclesAfterLaunch() * bytesPerCycle / (48 * kMiB), 1, 0.02);
}

TEST(Timing, L2KeepsWhatFitsIt) {
  auto fetched = [](int64_t bytes) {
    Model model;
    model.vector().load(0, bytes).load(0, bytes);
    return model.finish().globalBytes;
  };
  EXPECT_EQ(fetched(8 * kMiB), 8 * kMiB);
  EXPECT_EQ(fetched(200 * kMiB), 400 * kMiB);
}

TEST(Timing, BlocksBeyondTheCoresWaitTheirTurn) {
  auto cycles = [](int blocks) {
    Model model;
    for (int block = 0; block < blocks; ++block)
      model.vector(block).add();
    return model.cyclesAfterLaunch();
  };
  EXPECT_EQ(cycles(48), cycles(1));
  EXPECT_EQ(cycles(49), 2 * cycles(1));
}

TEST(Timing, TheCubeWaitsForBothVectorCores) {
  Model model({1, 2, true});
  model.cube().call("CrossCoreWaitFlag", PIPE_S, {2, 3}).mmad();
  model.vector(0, 0).call("CrossCoreSetFlag", PIPE_V, {2, 3});
  model.vector(0, 1).add().add().call("CrossCoreSetFlag", PIPE_V, {2, 3});
  Timing timing = model.finish();
  EXPECT_NEAR(timing.spans.back().start, 2 * 86 + model.chip.crossCoreCycles,
              10);
  EXPECT_EQ(timing.crossCoreWaits, 1);
  EXPECT_EQ(timing.stalls[0].cause, Stall::kOtherCore);
}

TEST(Timing, SyncAllWaitsForTheSlowestBlock) {
  Model model({0, 1, true});
  model.vector(0).call("SyncAll", PIPE_S, {1}).add();
  model.vector(1).add().add().call("SyncAll", PIPE_S, {1});
  EXPECT_NEAR(model.cyclesAfterLaunch(), 3 * 86 + model.chip.crossCoreCycles,
              10);
}

} // namespace
