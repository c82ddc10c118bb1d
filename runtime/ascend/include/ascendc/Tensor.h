// LocalTensor and GlobalTensor, and the scalar unit's access to them.

#pragma once

#include "ascendc/Types.h"

namespace tilewright::sim {

/// A tensor without its C++ type.
struct TensorRef {
  Memory memory = Memory::None;
  DType type = DType::Other;
  AscendC::TPosition position = AscendC::TPosition::MAX;
  bool bypassesL2 = false;
  int16_t bits = 8;
  /// The queue buffer that it lies in, counted from 1.
  uint32_t buffer = 0;
  /// In global memory, the pointer that it was made from.
  uint8_t *base = nullptr;
  /// Bytes from `base`, or from the start of the on-chip memory.
  int64_t address = 0;
  /// The bytes from `address` to its end.
  int64_t bytes = 0;

  TILEWRIGHT_PREBUILT TensorRef advanced(int64_t elements) const {
    TensorRef result = *this;
    result.address += elements * bits / 8;
    result.bytes -= elements * bits / 8;
    return result;
  }
  template <typename T>
  TILEWRIGHT_INLINE TensorRef as() const {
    TensorRef result = *this;
    result.type = kTypeOf<T>;
    result.bits = kBitsOf<T>;
    return result;
  }
};

enum class ScalarAtomic : uint8_t { Add, Max, Min, Exchange, CompareAndSwap };

TensorRef staticTensor(AscendC::TPosition position, int64_t address,
                       int64_t bytes, Site site);
uint64_t loadScalar(const TensorRef &element, bool cached, Site site);
void storeScalar(const TensorRef &element, uint64_t word, bool cached,
                 Site site);
uint64_t updateScalar(ScalarAtomic operation, const TensorRef &element,
                      uint64_t operand, uint64_t replacement, Site site);
void flushCache(const TensorRef &line, bool entire, Site site);

template <typename T>
TILEWRIGHT_INLINE TensorRef globalRef(const T *pointer) {
  TensorRef result{};
  result.memory = Memory::GM;
  result.position = AscendC::TPosition::GM;
  result.base = (uint8_t *)pointer;
  return result.as<T>();
}

/// An operator on two tensors, which runs when it is assigned to a third.
struct Expression {
  TensorRef a, b;
  void (*assign)(const TensorRef &dst, const Expression &expression, Site site);
};

/// An operator takes no default argument, but the conversion to this does.
struct PlacedExpression {
  PlacedExpression(const Expression &expression, TILEWRIGHT_SITE)
      : expression(expression), site(site) {}
  Expression expression;
  Site site;
};

/// What `tensor(index)` gives, to read or to assign to.
template <typename T>
struct Element {
  TensorRef ref;
  Site site;

  operator T() const { return fromWord<T>(loadScalar(ref, true, site)); }
  const Element &operator=(T value) const {
    storeScalar(ref, toWord(value), true, site);
    return *this;
  }
  const Element &operator=(const Element &other) const {
    return *this = T(other);
  }
};

} // namespace tilewright::sim

namespace AscendC {

enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC };
enum class CacheMode {
  CACHE_MODE_DISABLE,
  CACHE_MODE_NORMAL,
  CACHE_MODE_LAST,
  CACHE_MODE_PERSISTENT = 4
};
enum class CacheRwMode { READ = 1, WRITE, RW };
enum class CacheLine { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst {
  CACHELINE_ALL,
  CACHELINE_UB,
  CACHELINE_OUT,
  CACHELINE_ATOMIC
};
using TTagType = int32_t;

struct ShapeInfo {
  TILEWRIGHT_INLINE ShapeInfo() = default;
  ShapeInfo(uint8_t rank, const uint32_t *sizes,
            DataFormat format = DataFormat::ND)
      : ShapeInfo(rank, sizes, rank, sizes, format) {}
  ShapeInfo(uint8_t rank, const uint32_t *sizes, uint8_t originalRank,
            const uint32_t *originalSizes, DataFormat format)
      : shapeDim(rank), originalShapeDim(originalRank), dataFormat(format) {
    for (int i = 0; i < K_MAX_SHAPE_DIM; ++i) {
      shape[i] = i < rank ? sizes[i] : 0;
      originalShape[i] = i < originalRank ? originalSizes[i] : 0;
    }
  }
  uint8_t shapeDim = 0;
  uint8_t originalShapeDim = 0;
  DataFormat dataFormat = DataFormat::ND;
  uint32_t shape[K_MAX_SHAPE_DIM];
  uint32_t originalShape[K_MAX_SHAPE_DIM];
};

inline uint64_t GetShapeSize(const ShapeInfo &info) {
  uint64_t size = 1;
  for (int i = 0; i < info.shapeDim && i < K_MAX_SHAPE_DIM; ++i)
    size *= info.shape[i];
  return size;
}

/// What local and global tensors have in common.
template <typename T>
class Tensor {
public:
  using PrimType = T;

  T GetValue(int64_t index, TILEWRIGHT_SITE) const {
    return sim::fromWord<T>(sim::loadScalar(ref.advanced(index), true, site));
  }
  template <typename S>
  void SetValue(int64_t index, S value, TILEWRIGHT_SITE) const {
    sim::storeScalar(ref.advanced(index), sim::toWord(static_cast<T>(value)),
                     true, site);
  }
  sim::Element<T> operator()(int64_t index, TILEWRIGHT_SITE) const {
    return {ref.advanced(index), site};
  }
  void SetShapeInfo(const ShapeInfo &info) { shapeInfo = info; }
  ShapeInfo GetShapeInfo() const { return shapeInfo; }

  sim::TensorRef ref;

protected:
  TILEWRIGHT_INLINE explicit Tensor(const sim::TensorRef &untyped)
      : ref(untyped.as<T>()) {}

private:
  ShapeInfo shapeInfo;
};

template <typename T>
class LocalTensor : public Tensor<T> {
public:
  using Tensor<T>::ref;

  LocalTensor() : Tensor<T>(sim::TensorRef()) {}
  TILEWRIGHT_INLINE explicit LocalTensor(const sim::TensorRef &untyped)
      : Tensor<T>(untyped) {}
  LocalTensor(TPosition position, int64_t address, int64_t elements,
              TILEWRIGHT_SITE)
      : Tensor<T>(sim::staticTensor(position, address,
                                    elements * sim::kBitsOf<T> / 8, site)) {}

  void operator=(const sim::PlacedExpression &value) {
    value.expression.assign(ref, value.expression, value.site);
  }
  LocalTensor operator[](int64_t offset) const {
    return LocalTensor(ref.advanced(offset));
  }
  template <typename U>
  LocalTensor<U> ReinterpretCast() const {
    return LocalTensor<U>(ref);
  }
  /// As on a device, an offset into the on-chip memory.
  uint64_t GetPhyAddr(int64_t offset = 0) const {
    return ref.advanced(offset).address;
  }
  int32_t GetPosition() const { return static_cast<int32_t>(ref.position); }
  uint32_t GetSize() const { return ref.bytes * 8 / sim::kBitsOf<T>; }
  void SetSize(uint32_t elements) {
    ref.bytes = int64_t(elements) * sim::kBitsOf<T> / 8;
  }
  uint32_t GetLength() const { return ref.bytes; }
  void SetBufferLen(uint32_t bytes) { ref.bytes = bytes; }
  void SetUserTag(TTagType value) { tag = value; }
  TTagType GetUserTag() const { return tag; }

private:
  TTagType tag = 0;
};

template <typename T>
class GlobalTensor : public Tensor<T> {
public:
  using Tensor<T>::ref;

  GlobalTensor() : Tensor<T>(sim::globalRef<T>(nullptr)) {}
  TILEWRIGHT_INLINE explicit GlobalTensor(const sim::TensorRef &untyped)
      : Tensor<T>(untyped) {}

  void SetGlobalBuffer(T *pointer, uint64_t elements = 0) {
    ref = sim::globalRef(pointer);
    ref.bytes = static_cast<int64_t>(elements * sim::kBitsOf<T> / 8);
  }
  GlobalTensor operator[](int64_t offset) const {
    return GlobalTensor(ref.advanced(offset));
  }
  template <typename U>
  GlobalTensor<U> ReinterpretCast() const {
    return GlobalTensor<U>(ref);
  }
  T *GetPhyAddr(int64_t offset = 0) const {
    return reinterpret_cast<T *>(ref.base + ref.advanced(offset).address);
  }
  uint64_t GetSize() const {
    return ref.bytes < 0 ? 0 : ref.bytes * 8 / sim::kBitsOf<T>;
  }
  template <CacheRwMode = CacheRwMode::RW>
  void SetL2CacheHint(CacheMode mode) {
    ref.bypassesL2 = mode == CacheMode::CACHE_MODE_DISABLE;
  }
};

template <Hardware Buffer = Hardware::UB>
class LocalMemAllocator {
public:
  uint32_t GetCurAddr() const { return head; }

  template <TPosition Position, typename T>
  LocalTensor<T> Alloc(uint32_t elements, TILEWRIGHT_SITE) {
    static_assert(GetPhyType(Position) == Buffer,
                  "the position is not in this allocator's memory");
    LocalTensor<T> tensor(Position, head, elements, site);
    head += tensor.GetLength();
    return tensor;
  }
  template <TPosition Position, typename T, uint32_t Elements>
  LocalTensor<T> Alloc(TILEWRIGHT_SITE) {
    return Alloc<Position, T>(Elements, site);
  }
  template <typename T>
  LocalTensor<T> Alloc(uint32_t elements, TILEWRIGHT_SITE) {
    return Alloc<kPositions[static_cast<int>(Buffer)], T>(elements, site);
  }
  template <typename T, uint32_t Elements>
  LocalTensor<T> Alloc(TILEWRIGHT_SITE) {
    return Alloc<T>(Elements, site);
  }

private:
  static constexpr TPosition kPositions[] = {
      TPosition::VECCALC, TPosition::A1, TPosition::A2,       TPosition::B2,
      TPosition::CO1,     TPosition::C2, TPosition::C2PIPE2GM};
  uint32_t head = 0;
};

template <typename T, CacheLine Lines, DcciDst = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const Tensor<T> &tensor, TILEWRIGHT_SITE) {
  sim::flushCache(tensor.ref, Lines == CacheLine::ENTIRE_DATA_CACHE, site);
}
template <typename T>
void DataCachePreload(const GlobalTensor<uint64_t> &, T) {}
inline void ICachePreLoad(int64_t) {}

template <typename T>
T ReadGmByPassDCache(T *address, TILEWRIGHT_SITE) {
  return sim::fromWord<T>(
      sim::loadScalar(sim::globalRef(address), false, site));
}
template <typename T>
void WriteGmByPassDCache(T *address, sim::Same<T> value, TILEWRIGHT_SITE) {
  sim::storeScalar(sim::globalRef(address), sim::toWord(value), false, site);
}

#define TILEWRIGHT_SCALAR_ATOMIC(Name, Operation)                              \
  template <typename T>                                                        \
  T Name(T *address, sim::Same<T> value, TILEWRIGHT_SITE) {                    \
    return sim::fromWord<T>(sim::updateScalar(sim::ScalarAtomic::Operation,    \
                                              sim::globalRef(address),         \
                                              sim::toWord(value), 0, site));   \
  }
TILEWRIGHT_SCALAR_ATOMIC(AtomicAdd, Add)
TILEWRIGHT_SCALAR_ATOMIC(AtomicMax, Max)
TILEWRIGHT_SCALAR_ATOMIC(AtomicMin, Min)
TILEWRIGHT_SCALAR_ATOMIC(AtomicExch, Exchange)
#undef TILEWRIGHT_SCALAR_ATOMIC

template <typename T>
T AtomicCas(T *address, sim::Same<T> expected, sim::Same<T> replacement,
            TILEWRIGHT_SITE) {
  return sim::fromWord<T>(sim::updateScalar(
      sim::ScalarAtomic::CompareAndSwap, sim::globalRef(address),
      sim::toWord(expected), sim::toWord(replacement), site));
}

} // namespace AscendC
