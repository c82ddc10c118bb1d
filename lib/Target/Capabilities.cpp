// Answers from the table in Capabilities.def.

#include "Target/Chip.h"
#include "Target/ElementTypes.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tilewright;

namespace {

constexpr size_t kColumns = 2;
constexpr bool no = false, yes = true;

constexpr unsigned setOf(DType dtype) { return 1u << static_cast<int>(dtype); }

/// Sets of dtypes.
#define TILEWRIGHT_DTYPE(Id, ...)                                              \
  [[maybe_unused]] constexpr unsigned Id = setOf(DType::Id);
#include "tilewright/Target/DTypes.def"
constexpr unsigned None = 0, Floats = F16 | F32, Common = Floats | I16 | I32,
                   Words = UI16 | UI32 | UI64, Float8s = F8E4M3FN | F8E5M2;

unsigned setOf(Type type) {
  std::optional<DType> dtype = dtypeOf(type);
  return dtype ? setOf(*dtype) : None;
}

constexpr bool kFeatures[][kColumns] = {
#define FEATURE(name, ...) {__VA_ARGS__},
#include "Target/Capabilities.def"
};

constexpr unsigned kInstructions[][kColumns] = {
#define INSTRUCTION(name, ...) {__VA_ARGS__},
#include "Target/Capabilities.def"
};

constexpr struct {
  Conversion conversion;
  unsigned from, to[kColumns];
} kConversions[] = {
#define CONVERSION(name, from, ...) {Conversion::name, from, {__VA_ARGS__}},
#include "Target/Capabilities.def"
};

} // namespace

bool Chip::has(Feature feature) const {
  return kFeatures[llvm::to_underlying(feature)][column];
}

bool Chip::has(Instruction instruction, Type element) const {
  return kInstructions[llvm::to_underlying(instruction)][column] &
         setOf(element);
}

bool Chip::has(Conversion conversion, Type from, Type to) const {
  return llvm::any_of(kConversions, [&](const auto &row) {
    return row.conversion == conversion && row.from == setOf(from) &&
           (row.to[column] & setOf(to));
  });
}

std::string Chip::listTypes(Instruction instruction) {
  unsigned types = None;
  for (unsigned ofChip : kInstructions[llvm::to_underlying(instruction)])
    types |= ofChip;
  SmallVector<StringRef> names;
  for (bool floats : {true, false})
    for (const DTypeInfo &row : allDTypes())
      if (isFloat(row.dtype) == floats && (types & setOf(row.dtype)))
        names.push_back(row.name);
  std::string last = names.pop_back_val().str();
  return names.empty() ? last : llvm::join(names, ", ") + " or " + last;
}
