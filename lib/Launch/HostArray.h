// An array that the command line owns, and its `.npy` form.

#pragma once

#include "Support/OutputFiles.h"
#include "tilewright/Launch/Arguments.h"

#include "llvm/Support/Memory.h"

#include <cstdio>

namespace tilewright {

/// Dense, row-major, in the host's byte order, and page-aligned.
struct HostArray {
  static llvm::Expected<HostArray> zeros(DType dtype,
                                         llvm::ArrayRef<int64_t> shape);
  /// Zeros of a shape and dtype spelled like `128x64xf32`.
  static llvm::Expected<HostArray> zeros(llvm::StringRef type);

  char *data() const { return static_cast<char *>(memory.base()); }
  /// Refers to this array, which must outlive the result.
  Argument argument() const {
    return Argument::array(dtype, data(), bytes, /*isWritable=*/true, shape);
  }

  DType dtype = DType::I8;
  std::vector<int64_t> shape;
  size_t bytes = 0;
  llvm::sys::OwningMemoryBlock memory;
};

/// Reads formats 1 to 3, in either order and either byte order. `bool` is read
/// as `i8`, and the 2-byte void that ml_dtypes saves as `bf16`.
llvm::Expected<HostArray> readNpy(std::FILE *file, llvm::StringRef name);
llvm::Expected<HostArray> readNpy(llvm::StringRef path);

/// Saves an array argument as it is at the commit. One whose shape does not
/// span it is saved flat.
llvm::Error addNpy(OutputFiles &files, const llvm::Twine &path,
                   const Argument &array);

} // namespace tilewright
