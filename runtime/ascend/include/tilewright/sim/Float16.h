// The bits of f16 and bf16, for the simulator and an exported project. A
// program may meet both copies of this file, which `#pragma once` would not
// tell.

#ifndef TILEWRIGHT_SIM_FLOAT16_H
#define TILEWRIGHT_SIM_FLOAT16_H

#include <stdint.h>

namespace tilewright::sim {

/// The value nearest to a double's `bits`, with ties to even.
constexpr uint16_t narrowToFloat16(uint64_t bits, int fractionBits) {
  const int bias = (1 << (14 - fractionBits)) - 1;
  const uint64_t infinity = uint64_t(2 * bias + 1) << fractionBits;
  const auto sign = static_cast<uint16_t>(bits >> 48 & 0x8000);
  if (bits << 1 > uint64_t(0x7ff) << 53)
    return sign | infinity | 1 << (fractionBits - 1);
  const int exponent = static_cast<int>(bits >> 52 & 0x7ff) - 1023 + bias;
  const int shift = 52 - fractionBits + (exponent < 1 ? 1 - exponent : 0);
  if (shift > 53)
    return sign;
  const uint64_t mantissa = (bits << 12 >> 12) | uint64_t(1) << 52;
  uint64_t result =
      (mantissa + (uint64_t(1) << (shift - 1)) - 1 + (mantissa >> shift & 1)) >>
      shift;
  if (exponent > 1)
    result += uint64_t(exponent - 1) << fractionBits;
  return sign | (result < infinity ? result : infinity);
}

/// The bits of the same value as a float.
constexpr uint32_t widenFloat16(uint16_t bits, int fractionBits) {
  if (fractionBits == 7)
    return uint32_t(bits) << 16;
  const uint32_t sign = uint32_t(bits & 0x8000) << 16,
                 magnitude = bits & 0x7fff;
  if (magnitude == 0)
    return sign;
  // A subnormal moves up until its leading one is the implied one.
  const int shift = magnitude < 0x400 ? __builtin_clz(magnitude) - 21 : 0;
  const uint32_t rebias = magnitude < 0x7c00 ? 112 - shift : 224;
  return sign | ((magnitude << (13 + shift)) + (rebias << 23));
}

} // namespace tilewright::sim

#endif
