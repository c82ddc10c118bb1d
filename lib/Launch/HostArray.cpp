// Allocates the command line's arrays.

#include "Launch/HostArray.h"

#include "Launch/Limits.h"
#include "tilewright/Support/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tilewright;

/// NumPy's own limit.
static constexpr size_t kMaxRank = 64;

Expected<HostArray> HostArray::zeros(DType dtype, ArrayRef<int64_t> shape) {
  uint64_t bytes = sizeOf(dtype);
  for (int64_t size : shape)
    bytes = SaturatingMultiply<uint64_t>(bytes, size);
  if (bytes > kMaxArrayBytes)
    return makeError(ErrorKind::Refused, "the array is past the limit of " +
                                             Twine(kMaxArrayBytes) + " bytes");
  if (shape.size() > kMaxRank)
    return makeError(ErrorKind::Refused, "the array is past the limit of " +
                                             Twine(kMaxRank) + " dimensions");
  std::error_code error;
  sys::OwningMemoryBlock memory(sys::Memory::allocateMappedMemory(
      std::max<size_t>(bytes, 1), nullptr,
      sys::Memory::MF_READ | sys::Memory::MF_WRITE, error));
  if (error)
    return makeError(ErrorKind::Environment,
                     "cannot allocate " + Twine(bytes) +
                         " bytes for the array: " + error.message());
  return HostArray{dtype, shape, bytes, std::move(memory)};
}

Expected<HostArray> HostArray::zeros(StringRef type) {
  SmallVector<StringRef> parts;
  type.split(parts, 'x');
  std::optional<DType> dtype = parseDType(parts.pop_back_val());
  SmallVector<int64_t> shape(parts.size());
  bool isWellFormed = dtype && inMemory(*dtype) == *dtype;
  for (auto [text, size] : zip(parts, shape))
    isWellFormed &= to_integer(text, size, 10) && size >= 0;
  if (!isWellFormed)
    return makeError(ErrorKind::Usage,
                     "'" + type +
                         "' is not a shape and dtype like 128x64xf32; the "
                         "dtypes are " +
                         listDTypes(&DTypeInfo::name));
  return zeros(*dtype, shape);
}
