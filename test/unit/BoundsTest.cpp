#include "Analysis/Bounds.h"

#include <gtest/gtest.h>

#include <vector>

using tilewright::Bounds;

namespace {

/// Checks `bounds` against `exact` for every pair of small ranges and members.
void expectSound(Bounds (*bounds)(Bounds, Bounds),
                 int64_t (*exact)(int64_t, int64_t)) {
  std::vector<Bounds> ranges;
  for (int64_t unit : {1, 2, 3})
    for (int64_t low = -4; low <= 4; ++low)
      for (int64_t high = low; high <= 4; ++high)
        ranges.push_back({low * unit, high * unit, uint64_t(unit)});
  for (Bounds a : ranges)
    for (Bounds b : ranges) {
      Bounds result = bounds(a, b);
      for (int64_t x = a.low; x <= a.high; x += int64_t(a.divisor))
        for (int64_t y = b.low; y <= b.high; y += int64_t(b.divisor)) {
          int64_t value = exact(x, y);
          ASSERT_TRUE(result.low <= value && value <= result.high &&
                      (value == 0 || value % int64_t(result.divisor) == 0))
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
  EXPECT_EQ(product.divisor, 256u);
  EXPECT_TRUE(product.assumesNoOverflow);
  EXPECT_EQ(product.wrapTo(64).low, INT64_MIN);
}
