#include "Analysis/Bounds.h"

#include <gtest/gtest.h>

#include <bit>
#include <vector>

using tilewright::ascendc::Bounds;

namespace {

/// Checks `bounds` against `exact` for every pair of small ranges and members.
void expectSound(Bounds (*bounds)(Bounds, Bounds),
                 int64_t (*exact)(int64_t, int64_t)) {
  std::vector<Bounds> ranges;
  for (unsigned zeros : {0u, 1u})
    for (int64_t low = -4; low <= 4; ++low)
      for (int64_t high = low; high <= 4; ++high)
        ranges.push_back({low * (1 << zeros), high * (1 << zeros), zeros});
  for (Bounds a : ranges)
    for (Bounds b : ranges) {
      Bounds result = bounds(a, b);
      for (int64_t x = a.low; x <= a.high; x += 1 << a.trailingZeros)
        for (int64_t y = b.low; y <= b.high; y += 1 << b.trailingZeros) {
          int64_t value = exact(x, y);
          ASSERT_TRUE(result.low <= value && value <= result.high &&
                      unsigned(std::countr_zero(uint64_t(value))) >=
                          result.trailingZeros)
              << x << ", " << y;
        }
    }
}

} // namespace

TEST(Bounds, HoldEveryResult) {
  expectSound(Bounds::add, [](int64_t x, int64_t y) { return x + y; });
  expectSound(Bounds::subtract, [](int64_t x, int64_t y) { return x - y; });
  expectSound(Bounds::multiply, [](int64_t x, int64_t y) { return x * y; });
  expectSound(Bounds::divide,
              [](int64_t x, int64_t y) { return y ? x / y : 0; });
  expectSound(Bounds::remainder,
              [](int64_t x, int64_t y) { return y ? x % y : 0; });
  expectSound(Bounds::min, [](int64_t x, int64_t y) { return std::min(x, y); });
  expectSound(Bounds::max, [](int64_t x, int64_t y) { return std::max(x, y); });
}

TEST(Bounds, SaturateAtTheEndsOfTheType) {
  Bounds product = Bounds::multiply(Bounds{0}, Bounds::exactly(256));
  EXPECT_EQ(product.low, 0);
  EXPECT_EQ(product.high, INT64_MAX);
  EXPECT_EQ(product.trailingZeros, 8u);
}
