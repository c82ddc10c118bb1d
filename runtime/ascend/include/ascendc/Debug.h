// Printing from a kernel, and its assertions.

#pragma once

#include "ascendc/Tensor.h"

namespace tilewright::sim {

/// A printf argument that knows its type, so that any conversion is safe.
struct PrintArgument {
  enum Kind : uint8_t { Signed, Unsigned, Real, Text };
  PrintArgument() = default;
  template <typename T>
  PrintArgument(T value) {
    if constexpr (kTypeOf<T> >= DType::F16 && kTypeOf<T> <= DType::F64) {
      kind = Real;
      real = static_cast<double>(value);
    } else {
      kind = T(-1) < T(0) ? Signed : Unsigned;
      word = static_cast<uint64_t>(value);
      bytes = sizeof(T);
    }
  }
  template <typename T>
  PrintArgument(const Element<T> &element) : PrintArgument(T(element)) {}
  template <typename T>
  PrintArgument(T *pointer)
      : kind(__is_same(const T, const char) ? Text : Unsigned),
        word(reinterpret_cast<uintptr_t>(pointer)) {}
  Kind kind = Unsigned;
  int bytes = 8;
  uint64_t word = 0;
  double real = 0;
};

void print(const char *format, const PrintArgument *arguments, size_t count);
void dumpTensor(const TensorRef &tensor, uint32_t label, int64_t count,
                const AscendC::ShapeInfo *shape, Site site);
/// Prints the elements alone, each by the conversion `format`, and `?` for one
/// that is undefined.
void printElements(const char *format, const TensorRef &tensor, int64_t count,
                   Site site);
[[noreturn]] void failAssertion(const char *condition, const char *format,
                                const PrintArgument *arguments, size_t count,
                                Site site);

template <typename Tensor>
void printRow(const char *format, const Tensor &row, int64_t count,
              TILEWRIGHT_SITE) {
  printElements(format, row.ref, count, site);
}

template <typename... Values>
[[noreturn]] void assertionFailed(Site site, const char *condition,
                                  const char *format = "",
                                  const Values &...values) {
  const PrintArgument arguments[] = {values..., {}};
  failAssertion(condition, format, arguments, sizeof...(Values), site);
}

} // namespace tilewright::sim

namespace AscendC {

template <typename... Values>
void printf(const char *format, const Values &...values) {
  const sim::PrintArgument arguments[] = {values..., {}};
  sim::print(format, arguments, sizeof...(Values));
}
template <typename... Values>
void PRINTF(const char *format, const Values &...values) {
  AscendC::printf(format, values...);
}

template <typename T>
void DumpTensor(const Tensor<T> &tensor, uint32_t label, int64_t count,
                TILEWRIGHT_SITE) {
  sim::dumpTensor(tensor.ref, label, count, nullptr, site);
}
template <typename T>
void DumpTensor(const Tensor<T> &tensor, uint32_t label, int64_t count,
                const ShapeInfo &shape, TILEWRIGHT_SITE) {
  sim::dumpTensor(tensor.ref, label, count, &shape, site);
}
template <typename T>
void DumpAccChkPoint(const Tensor<T> &tensor, uint32_t label, int64_t offset,
                     int64_t count, TILEWRIGHT_SITE) {
  sim::dumpTensor(tensor.ref.advanced(offset), label, count, nullptr, site);
}
[[noreturn]] inline void Trap(TILEWRIGHT_SITE) {
  sim::assertionFailed(site, "Trap()");
}

} // namespace AscendC

#define ascendc_assert(condition, ...)                                         \
  ((condition) ? void()                                                        \
               : ::tilewright::sim::assertionFailed(                           \
                     {__FILE__, __LINE__}, #condition, ##__VA_ARGS__))
