// The dtypes of arrays, tiles and scalars, and what is known of each.

#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace llvm {
struct fltSemantics;
} // namespace llvm

namespace tilewright {

/// `index` is `I64`. An `I1` takes one byte.
enum class DType : uint8_t {
#define TILEWRIGHT_DTYPE(Id, ...) Id,
#include "tilewright/Target/DTypes.def"
};

/// A row of DTypes.def, which describes the columns.
struct DTypeInfo {
  enum Kind : uint8_t { Boolean, Signed, Unsigned, Float };

  DType dtype;
  llvm::StringLiteral name;
  llvm::StringLiteral numpyName;
  Kind kind;
  unsigned bits;
  const llvm::fltSemantics &(*semantics)();
  unsigned fractionBits;
  DType computedIn;
  llvm::StringLiteral npyCode;
  uint8_t dlpackCode;
  llvm::StringLiteral cType;
  llvm::StringLiteral ascendType;
};

/// Every row, in the order of `DType`.
llvm::ArrayRef<DTypeInfo> allDTypes();
std::optional<DType>
findDType(llvm::function_ref<bool(const DTypeInfo &)> matches);
/// One name of each dtype that an array can have, for a message.
std::string listDTypes(llvm::StringLiteral DTypeInfo::*name);

inline const DTypeInfo &infoOf(DType dtype) {
  return allDTypes()[static_cast<size_t>(dtype)];
}

/// The spelling in tile IR, such as `bf16`.
inline llvm::StringRef nameOf(DType dtype) { return infoOf(dtype).name; }
std::optional<DType> parseDType(llvm::StringRef name);
inline size_t sizeOf(DType dtype) { return (infoOf(dtype).bits + 7) / 8; }
inline bool isFloat(DType dtype) {
  return infoOf(dtype).kind == DTypeInfo::Float;
}
inline bool isSignedInteger(DType dtype) {
  return infoOf(dtype).kind == DTypeInfo::Signed;
}
/// Whether it is only stored, moved and converted.
inline bool isStorage(DType dtype) { return infoOf(dtype).computedIn != dtype; }
/// The element of an array of `dtype`, which keeps a boolean in a byte.
inline DType inMemory(DType dtype) {
  return dtype == DType::I1 ? DType::I8 : dtype;
}

} // namespace tilewright
