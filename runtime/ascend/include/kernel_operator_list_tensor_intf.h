// A list of tensors passed as one argument. Its first word is the byte offset
// of the data pointers; before them stands, for each tensor, a word with its
// rank and index, and a word for each size.

#pragma once

#include "ascendc/Tensor.h"

namespace AscendC {

template <typename T>
class TensorDesc {
public:
  void SetShapeAddr(uint64_t *sizes) { shape = sizes; }
  uint64_t GetDim() const { return rank; }
  uint64_t GetIndex() const { return index; }
  uint64_t GetShape(uint32_t dimension) const { return shape[dimension]; }
  T *GetDataPtr() const { return data; }
  GlobalTensor<T> GetDataObj() const {
    uint64_t elements = 1;
    for (uint64_t i = 0; i < rank; ++i)
      elements *= shape[i];
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data, elements);
    return tensor;
  }

private:
  friend class ListTensorDesc;
  uint64_t rank = 0, index = 0, *shape = nullptr;
  T *data = nullptr;
};

class ListTensorDesc {
public:
  ListTensorDesc() = default;
  ListTensorDesc(void *list, uint32_t = 0, uint32_t = 0) { Init(list); }
  void Init(void *list, uint32_t = 0, uint32_t = 0) {
    words = static_cast<const uint64_t *>(list);
  }

  uint32_t GetSize() const { return (words[0] / 8 - 1) / wordsPerTensor(); }
  template <typename T>
  T *GetDataPtr(uint32_t index) const {
    return sim::fromWord<T *>(words[words[0] / 8 + index]);
  }
  template <typename T>
  void GetDesc(TensorDesc<T> &tensor, uint32_t index) const {
    const uint64_t *entry = words + 1 + index * wordsPerTensor();
    tensor.rank = entry[0] & UINT32_MAX;
    tensor.index = entry[0] >> 32;
    tensor.data = GetDataPtr<T>(index);
    for (uint64_t i = 0; i < tensor.rank; ++i)
      tensor.shape[i] = entry[1 + i];
  }

private:
  /// A tensor of rank 0 still has one word of sizes.
  uint64_t wordsPerTensor() const {
    const uint64_t rank = words[1] & UINT32_MAX;
    return 1 + (rank == 0 ? 1 : rank);
  }
  const uint64_t *words = nullptr;
};

} // namespace AscendC
