// The simulator's launch interface, and its arithmetic on footprints.

#include "Checker/Footprint.h"
#include "kernel_operator.h"
#include "tilewright/sim/Launch.h"

#include "gtest/gtest.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>
#include <thread>

using namespace AscendC;
using sim::FaultKind;

namespace {

template <HardEvent Event>
void order() {
  SetFlag<Event>(EVENT_ID0);
  WaitFlag<Event>(EVENT_ID0);
}

GlobalTensor<float> global(float *pointer) {
  GlobalTensor<float> tensor;
  tensor.SetGlobalBuffer(pointer);
  return tensor;
}

/// Takes the roots of 8 elements a block, and stores `kept` of them.
void roots(float *x, float *y, int kept) {
  const LocalTensor<float> values(TPosition::VECCALC, 0, 8);
  DataCopy(values, global(x)[8 * GetBlockIdx()], 8);
  order<HardEvent::MTE2_V>();
  Sqrt(values, values, 8);
  order<HardEvent::V_MTE3>();
  DataCopyPad(global(y)[8 * GetBlockIdx()], values,
              {1, sim::Field{4} * kept, 0, 0, 0});
}

/// Passes 4 defined and 4 undefined elements through `x`.
void relay(float *x, float *y, int kept) {
  const LocalTensor<float> sent(TPosition::VECCALC, 0, 8),
      received(TPosition::VECCALC, 32, 8);
  Duplicate(sent, 5.0f, 4);
  PipeBarrier<PIPE_ALL>();
  DataCopy(global(x), sent, 8);
  PipeBarrier<PIPE_ALL>();
  DataCopy(received, global(x), 8);
  PipeBarrier<PIPE_ALL>();
  DataCopyPad(global(y), received, {1, sim::Field{4} * kept, 0, 0, 0});
}

void spin(float *, float *, int) {
  while (true)
    PipeBarrier<PIPE_ALL>();
}

struct Job {
  std::vector<float> x, y;
  sim::LaunchOptions options;

  explicit Job(int kept = 8, int blocks = 1)
      : x(size_t{8} * blocks, 4), y(x.size()) {
    options.blocks = blocks;
    options.arguments = {sim::toWord(x.data()), sim::toWord(y.data()),
                         sim::toWord(kept)};
    options.arrays = {{x.data(), 4 * x.size(), "x"},
                      {y.data(), 4 * y.size(), "y"}};
  }
  template <auto Kernel>
  sim::LaunchResult launch() {
    return sim::launch(sim::entry::describe<Kernel>(__NPU_ARCH__, {}), options);
  }
  template <auto Kernel>
  std::optional<FaultKind> fault() {
    const sim::LaunchResult result = launch<Kernel>();
    return result.fault ? std::optional(result.fault->kind) : std::nullopt;
  }
};

TEST(Simulator, LaunchesFromSeveralThreads) {
  std::vector<std::jthread> threads;
  for (int i = 0; i < 4; ++i)
    threads.emplace_back([] {
      Job job(8, 500);
      EXPECT_EQ(job.fault<roots>(), std::nullopt);
      EXPECT_EQ(job.y, std::vector<float>(4000, 2));
    });
}

TEST(Simulator, ANanIsAFaultOnlyIfItIsStored) {
  for (int kept : {7, 8}) {
    Job job(kept);
    job.x[7] = -1;
    EXPECT_EQ(job.fault<roots>(), std::nullopt);
    job.options.checkNan = true;
    const sim::LaunchResult result = job.launch<roots>();
    ASSERT_EQ(result.fault.has_value(), kept == 8);
    EXPECT_TRUE(kept == 7 ||
                result.fault->error.text.starts_with("Sqrt makes a NaN"));
    job.x[7] = NAN;
    EXPECT_EQ(job.fault<roots>(), std::nullopt);
  }
}

TEST(Simulator, AWorkspaceCarriesPoison) {
  EXPECT_EQ(Job(4).fault<relay>(), FaultKind::Uninitialized);
  for (int kept : {4, 5}) {
    Job job(kept);
    job.options.arrays[0].workspace = true;
    EXPECT_EQ(job.fault<relay>().has_value(), kept == 5);
  }
}

TEST(Simulator, RefusesToWriteAReadOnlyArray) {
  Job job;
  job.options.arrays[1].writable = false;
  EXPECT_EQ(job.fault<roots>(), FaultKind::InvalidArgument);
}

TEST(Simulator, CanBeCancelled) {
  std::atomic<bool> cancel = false;
  Job job(8, 3);
  job.options.cancel = &cancel;
  const std::jthread canceller([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    cancel = true;
  });
  EXPECT_EQ(job.fault<spin>(), FaultKind::Cancelled);
}

TEST(Simulator, RecordsTheOrderOfCalls) {
  Job job;
  job.options.recordCalls = true;
  const std::vector<sim::Call> calls = job.launch<roots>().calls;
  ASSERT_EQ(calls.size(), 3u);
  EXPECT_TRUE(calls[0].happensBefore(calls[2]));
  EXPECT_FALSE(calls[2].happensBefore(calls[0]));
}

TEST(Footprint, AgreesWithSetsOfBytes) {
  std::mt19937 random(1);
  auto pick = [&](int least, int most) {
    return std::uniform_int_distribution(least, most)(random);
  };
  auto make = [&](std::set<int64_t> &bytes) {
    const int offset = pick(200, 260), size = pick(1, 5), inner = pick(1, 4),
              outer = pick(1, 4);
    const int innerStep = pick(-12, 12), outerStep = pick(-40, 40);
    for (int i = 0; i < size * inner * outer; ++i)
      bytes.insert(offset + i % size + i / size % inner * innerStep +
                   i / size / inner * outerStep);
    return sim::Footprint{offset, size}
        .repeated(inner, innerStep)
        .repeated(outer, outerStep);
  };
  for (int trial = 0; trial < 20000; ++trial) {
    std::set<int64_t> first, second;
    const sim::Footprint a = make(first), b = make(second);
    ASSERT_EQ(a.end(), *first.rbegin() + 1);
    const std::optional<sim::Range> shared = findOverlap(a, b);
    ASSERT_EQ(shared.has_value(), std::ranges::any_of(first, [&](int64_t byte) {
                return second.contains(byte);
              }));
    ASSERT_TRUE(!shared || (first.contains(shared->begin) &&
                            second.contains(shared->end - 1)));
  }
}

} // namespace
