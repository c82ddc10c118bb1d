// C++ spellings of types, literals and names.

#include "Ascend/Emit/CppText.h"

#include "Dialect/AscendC/AscendC.h"
#include "Target/ElementTypes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <charconv>

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

std::string ascendc::cppType(Type type) {
  if (auto local = dyn_cast<LocalTensorType>(type))
    return "AscendC::LocalTensor<" + cppType(local.getElementType()) + ">";
  if (auto global = dyn_cast<GlobalTensorType>(type))
    return "AscendC::GlobalTensor<" + cppType(global.getElementType()) + ">";
  if (isa<BaseMemRefType>(type))
    return "GM_ADDR";
  if (type.isIndex())
    return "int64_t";
  // Some calls take tables of unsigned integers, of any width.
  bool isUnsigned =
      type.isUnsignedInteger() && type.getIntOrFloatBitWidth() > 1;
  std::optional<DType> dtype =
      dtypeOf(isUnsigned ? IntegerType::get(type.getContext(),
                                            type.getIntOrFloatBitWidth())
                         : type);
  return dtype ? (isUnsigned ? "u" : "") + infoOf(*dtype).ascendType.str() : "";
}

static std::string shortestDecimal(float value) {
  char digits[32];
  std::string text(digits, std::to_chars(digits, std::end(digits), value).ptr);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

static std::string floatLiteral(FloatAttr attr) {
  Type type = attr.getType();
  APFloat value = attr.getValue();
  // A device has literals only of half and float, and spells no infinity.
  if (!value.isFinite() || !(type.isF16() || type.isF32()))
    return llvm::formatv("tw::bit_cast<{0}>(uint{1}_t({2:x}))", cppType(type),
                         type.getIntOrFloatBitWidth(),
                         value.bitcastToAPInt().getZExtValue());
  std::string text = shortestDecimal(value.convertToFloat()) + "f";
  return type.isF16() ? "half(" + text + ")" : text;
}

std::string ascendc::cppLiteral(TypedAttr value) {
  if (auto real = dyn_cast<FloatAttr>(value))
    return floatLiteral(real);
  Type type = value.getType();
  APInt number = cast<IntegerAttr>(value).getValue();
  if (type.isInteger(1))
    return number.isZero() ? "false" : "true";
  // The least number has no literal: its digits overflow before the sign acts.
  std::string text =
      number.getBitWidth() >= 32 && number.isMinSignedValue()
          ? "(" + std::to_string(number.getSExtValue() + 1) + " - 1)"
          : std::to_string(number.getSExtValue());
  return type.isInteger(32) ? text : cppType(type) + "(" + text + ")";
}

std::string ascendc::cppString(StringRef text) {
  std::string literal = "\"";
  for (unsigned char c : text) {
    if (c == '\n')
      literal += "\\n";
    else if (c == '"' || c == '\\' || c == '?')
      literal += {'\\', char(c)};
    else if (llvm::isPrint(c))
      literal += char(c);
    else
      literal +=
          {'\\', char('0' + c / 64), char('0' + c / 8 % 8), char('0' + c % 8)};
  }
  return literal + "\"";
}

std::string ascendc::cppComment(StringRef text) {
  std::string comment;
  for (unsigned char c : text)
    comment += c < ' ' || c == '\\' || c == '?' || c == 0x7f ? '_' : char(c);
  return comment;
}

std::string ascendc::cppIdentifier(StringRef name) {
  std::string identifier;
  // Leading and doubled underscores belong to the implementation.
  for (char c : name)
    if (llvm::isAlnum(c))
      identifier += c;
    else if (!identifier.empty() && identifier.back() != '_')
      identifier += '_';
  if (identifier.empty() || llvm::isDigit(identifier.front()))
    identifier.insert(0, "v");
  return identifier;
}

void ascendc::forEachIdentifier(StringRef code,
                                function_ref<void(StringRef)> visit) {
  auto isPart = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  while (!(code = code.drop_until(isPart)).empty()) {
    StringRef word = code.take_while(isPart);
    if (!llvm::isDigit(word.front()))
      visit(word);
    code = code.drop_front(word.size());
  }
}
