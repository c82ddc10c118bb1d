// Fills in the format of an `ApiCall`.

#include "Ascend/Emit/CppText.h"
#include "Ascend/Emit/Expressions.h"
#include "Support/Assert.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

static Type elementTypeOf(Type type) {
  if (auto local = dyn_cast<LocalTensorType>(type))
    return local.getElementType();
  if (auto global = dyn_cast<GlobalTensorType>(type))
    return global.getElementType();
  return type;
}

bool ascendc::takesWideTensor(Operation *call) {
  return llvm::any_of(call->getOperandTypes(), [](Type type) {
    return elementTypeOf(type) != type && elementTypeOf(type).isInteger(64);
  });
}

/// The text of `attr`. A list takes a `.N` from the front of `rest`.
static std::optional<std::string> textOf(Attribute attr, StringRef &rest) {
  auto list = [&](auto numbers) -> std::optional<std::string> {
    size_t index = 0;
    StringRef afterDot = rest;
    if (afterDot.consume_front(".") && !afterDot.consumeInteger(10, index)) {
      rest = afterDot;
      if (index >= numbers.size())
        return std::nullopt;
      numbers = numbers.slice(index, 1);
    }
    return llvm::join(
        llvm::map_range(numbers, [](int64_t n) { return std::to_string(n); }),
        ", ");
  };
  return TypeSwitch<Attribute, std::optional<std::string>>(attr)
      .Case([](CppValue value) { return value.getCppText(); })
      .Case([](BoolAttr flag) { return flag.getValue() ? "true" : "false"; })
      .Case([](IntegerAttr number) { return std::to_string(number.getInt()); })
      .Case([](FloatAttr number) { return cppLiteral(number); })
      .Case([](StringAttr text) { return cppString(text); })
      .Case([](TypeAttr type) { return cppType(type.getValue()); })
      .Case<DenseI64ArrayAttr, DenseI32ArrayAttr>(
          [&](auto numbers) { return list(numbers.asArrayRef()); })
      .Default([](Attribute) { return std::nullopt; });
}

FailureOr<std::string> ascendc::expandCallFormat(ApiCall call,
                                                 ExpressionLookup lookup) {
  // Templates deduce their type from a scalar, which must then match the
  // tensor.
  bool needsTypedScalars = takesWideTensor(call);
  std::string format = call.getCallFormat(), text;
  for (StringRef rest = format; !rest.empty();) {
    StringRef plain = rest.take_until([](char c) { return c == '$'; });
    text += plain;
    rest = rest.drop_front(plain.size());
    if (!rest.consume_front("$"))
      break;
    StringRef name =
        rest.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    rest = rest.drop_front(name.size());

    std::optional<std::string> piece;
    StringRef digits = name;
    bool wantsType = digits.consume_front("T");
    unsigned index = 0;
    if (!digits.getAsInteger(10, index) && index < call->getNumOperands()) {
      Value operand = call->getOperand(index);
      Expression value = lookup(operand);
      bool standsAlone =
          StringRef("([{ ").contains(text.empty() ? '.' : text.back()) &&
          !StringRef(text).rtrim().ends_with("*") &&
          (rest.empty() || StringRef(",;)]}").contains(rest[0]));
      piece = wantsType           ? cppType(elementTypeOf(operand.getType()))
              : !standsAlone      ? value.asOperand()
              : needsTypedScalars ? value.text
                                  : value.untyped();
    } else if (Attribute attr = call->getAttr(name)) {
      piece = textOf(attr, rest);
    }
    if (!piece)
      return call->emitOpError("has nothing to print for '$") << name << "'";
    text += *piece;
  }
  return text;
}

SmallVector<std::string> ascendc::splitStatements(StringRef code) {
  SmallVector<std::string> lines;
  bool isBlock = code.starts_with("{") && code.ends_with("}");
  if (isBlock) {
    lines.push_back("{");
    code = code.drop_front().drop_back();
  }
  auto add = [&](StringRef statement) {
    if (!statement.trim().empty())
      lines.push_back((isBlock ? "  " : "") + statement.trim().str() + ";");
  };
  size_t start = 0;
  int depth = 0;
  bool inString = false;
  for (size_t i = 0; i < code.size(); ++i) {
    char c = code[i];
    if (inString && c == '\\')
      ++i;
    else if (c == '"')
      inString = !inString;
    else if (!inString)
      depth += (c == '(' || c == '{') - (c == ')' || c == '}');
    if (c == ';' && !inString && depth == 0) {
      add(code.slice(start, i));
      start = i + 1;
    }
  }
  TW_ASSERT(depth == 0 && !inString, "a call closes its brackets and strings");
  add(code.drop_front(start));
  if (isBlock)
    lines.push_back("}");
  return lines;
}
