// The table of dtypes.

#include "Target/ElementTypes.h"

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tilewright;

static constexpr DTypeInfo kDTypes[] = {
#define TILEWRIGHT_DTYPE(Id, ir, numpy, Kind, bits, Semantics, fraction,       \
                         ComputedIn, npy, dlpack, c, ascend, torch)            \
  {DType::Id, ir,                                                              \
   numpy,     DTypeInfo::Kind,                                                 \
   bits,      APFloat::Semantics,                                              \
   fraction,  DType::ComputedIn,                                               \
   npy,       dlpack,                                                          \
   c,         ascend},
#include "tilewright/Target/DTypes.def"
};

ArrayRef<DTypeInfo> tilewright::allDTypes() { return kDTypes; }

std::optional<DType>
tilewright::findDType(function_ref<bool(const DTypeInfo &)> matches) {
  for (const DTypeInfo &row : kDTypes)
    if (matches(row))
      return row.dtype;
  return std::nullopt;
}

std::string tilewright::listDTypes(StringLiteral DTypeInfo::*name) {
  SmallVector<StringRef> names;
  for (const DTypeInfo &row : kDTypes)
    if (inMemory(row.dtype) == row.dtype)
      names.push_back(row.*name);
  return llvm::join(names, ", ");
}

std::optional<DType> tilewright::parseDType(StringRef name) {
  return findDType([&](const DTypeInfo &row) { return row.name == name; });
}

std::optional<DType> tilewright::dtypeOf(Type element) {
  auto real = dyn_cast<FloatType>(element);
  return findDType([&](const DTypeInfo &row) {
    if (row.kind == DTypeInfo::Float)
      return real && &real.getFloatSemantics() == &row.semantics();
    return row.kind == DTypeInfo::Unsigned
               ? element.isUnsignedInteger(row.bits)
               : element.isSignlessInteger(row.bits);
  });
}

bool tilewright::isComputed(Type element) {
  std::optional<DType> dtype = dtypeOf(element);
  return dtype && !isStorage(*dtype);
}

bool tilewright::isNarrowFloat(Type element) {
  return element.isFloat() && element.getIntOrFloatBitWidth() < 32;
}
