// The simulator's and the projects' 16-bit floats, against LLVM's.

#include "tilewright/sim/Float16.h"

#include "llvm/ADT/APFloat.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>

using namespace tilewright::sim;
using llvm::APFloat;

namespace {

class Float16Bits : public testing::TestWithParam<int> {
protected:
  const llvm::fltSemantics &format =
      GetParam() == 7 ? APFloat::BFloat() : APFloat::IEEEhalf();

  double valueOf(unsigned bits) const {
    return APFloat(format, llvm::APInt(16, bits)).convertToDouble();
  }
};

INSTANTIATE_TEST_SUITE_P(FractionBits, Float16Bits, testing::Values(7, 10));

TEST_P(Float16Bits, EveryValueWidensExactly) {
  for (unsigned bits = 0; bits <= 0xffff; ++bits) {
    double wide = std::bit_cast<float>(widenFloat16(bits, GetParam()));
    if (std::isnan(valueOf(bits)))
      ASSERT_TRUE(std::isnan(wide)) << bits;
    else
      ASSERT_EQ(std::bit_cast<uint64_t>(wide),
                std::bit_cast<uint64_t>(valueOf(bits)))
          << bits;
  }
}

TEST_P(Float16Bits, EveryValueAndTieAndItsNeighboursRoundOnce) {
  for (unsigned bits = 1; bits <= 0xffff; ++bits) {
    double exact = valueOf(bits), tie = exact + (exact - valueOf(bits - 1)) / 2;
    for (double value :
         {exact, tie, std::nextafter(tie, 0), std::nextafter(tie, 2 * tie),
          exact * 1e200, exact * 1e-200}) {
      APFloat rounded(value);
      bool isInexact = false;
      rounded.convert(format, APFloat::rmNearestTiesToEven, &isInexact);
      uint16_t narrow =
          narrowToFloat16(std::bit_cast<uint64_t>(value), GetParam());
      if (std::isnan(value))
        ASSERT_TRUE(std::isnan(valueOf(narrow)));
      else
        ASSERT_EQ(narrow, rounded.bitcastToAPInt().getZExtValue()) << value;
    }
  }
}

} // namespace
