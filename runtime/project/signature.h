// Describes a kernel to the programs that launch it.

#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <vector>

namespace tilewright_project {

enum class DType { I1, I8, I16, I32, I64, F16, BF16, F32, F64 };

/// The group of the arrays that were compiled to overlap each other in any way.
constexpr int kMayOverlap = -1;

struct Parameter {
  const char *name;
  DType dtype;
  bool isArray;
  bool isWritten;
  /// The kernel was compiled on the promise that arrays of different groups do
  /// not overlap, and that those of one group do only if they start together.
  int group;
};

/// An array in device memory, or a scalar in the low bytes of `bits`.
struct Value {
  void *data = nullptr;
  size_t bytes = 0;
  uint64_t bits = 0;
};

/// An element that an array lacks.
struct Overrun {
  /// Negative if there is none.
  int parameter = -1;
  double element = 0;
};

struct Signature {
  std::vector<Parameter> parameters;
  /// Whether the last two are the block counts along axes 1 and 2 of the grid.
  bool takesGrid;
  int64_t workspaceBytesPerBlock;
  int (*launch)(uint32_t blocks, void *stream, const Value *arguments,
                void *workspace);
  Overrun (*findOverrun)(const Value *arguments, int64_t blocks);
};

template <typename To, typename From>
To fromBits(From bits) {
  To value;
  std::memcpy(static_cast<void *>(&value), &bits, sizeof value);
  return value;
}

inline bool isFloat(DType dtype) { return dtype >= DType::F16; }

inline size_t sizeOf(DType dtype) {
  constexpr size_t kSizes[] = {1, 1, 2, 4, 8, 2, 2, 4, 8};
  return kSizes[static_cast<int>(dtype)];
}

inline bool fits(DType dtype, int64_t value) {
  int64_t sign = value >> (8 * sizeOf(dtype) - 1);
  return dtype == DType::I1 ? value == 0 || value == 1
                            : sign == 0 || sign == -1;
}

/// The fields of f16 or bf16.
struct NarrowFloat {
  explicit NarrowFloat(DType dtype)
      : fractionBits(dtype == DType::F16 ? 10 : 7),
        leastExponent(dtype == DType::F16 ? -14 : -126),
        infinity(0x7FFF >> fractionBits << fractionBits) {}

  int fractionBits, leastExponent, infinity;
};

/// The bits of the nearest value of a float type.
inline uint64_t encodeFloat(DType dtype, double value) {
  if (dtype == DType::F64)
    return fromBits<uint64_t>(value);
  if (dtype == DType::F32)
    return fromBits<uint32_t>(static_cast<float>(value));
  NarrowFloat format(dtype);
  uint64_t sign = std::signbit(value) ? 0x8000 : 0;
  if (std::isnan(value))
    return 0x7FFF;
  if (std::isinf(value))
    return sign | format.infinity;
  int exponent = value == 0 ? format.leastExponent : std::ilogb(value);
  if (exponent < format.leastExponent)
    exponent = format.leastExponent;
  // The leading one adds to the exponent's field, and so does a carry.
  double steps = std::ldexp(std::fabs(value), format.fractionBits - exponent);
  int bits = ((exponent - format.leastExponent) << format.fractionBits) +
             static_cast<int>(std::nearbyint(steps));
  return sign | (bits < format.infinity ? bits : format.infinity);
}

inline double decodeFloat(DType dtype, uint64_t bits) {
  if (dtype == DType::F64)
    return fromBits<double>(bits);
  if (dtype == DType::F32)
    return fromBits<float>(bits);
  NarrowFloat format(dtype);
  int magnitude = bits & 0x7FFF;
  if (magnitude > format.infinity)
    return NAN;
  int field = magnitude >> format.fractionBits;
  int above = field ? field - 1 : 0;
  double value =
      magnitude == format.infinity
          ? INFINITY
          : std::ldexp(magnitude - (above << format.fractionBits),
                       format.leastExponent + above - format.fractionBits);
  return bits & 0x8000 ? -value : value;
}

} // namespace tilewright_project
