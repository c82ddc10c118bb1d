// Answers from the table in Capabilities.def.

#include "Target/Chip.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tilewright;

namespace {

constexpr size_t kColumns = 2;
constexpr bool no = false, yes = true;

/// Sets of element types, whose bits are in the order of `kTypeNames`.
constexpr unsigned None = 0, F16 = 1, BF16 = 2, F32 = 4, I8 = 8, I16 = 16,
                   I32 = 32, I64 = 64;
constexpr unsigned Floats = F16 | F32, Common = Floats | I16 | I32;
constexpr StringLiteral kTypeNames[] = {"f16", "bf16", "f32", "i8",
                                        "i16", "i32",  "i64"};

unsigned setOf(Type type) {
  return type.isInteger(8)    ? I8
         : type.isInteger(16) ? I16
         : type.isInteger(32) ? I32
         : type.isInteger(64) ? I64
         : type.isF16()       ? F16
         : type.isBF16()      ? BF16
         : type.isF32()       ? F32
                              : None;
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
  for (auto [bit, name] : llvm::enumerate(kTypeNames))
    if (types >> bit & 1)
      names.push_back(name);
  std::string last = names.pop_back_val().str();
  return names.empty() ? last : llvm::join(names, ", ") + " or " + last;
}
