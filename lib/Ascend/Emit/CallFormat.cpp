// Fills in the format of an `ApiCall`.

#include "Ascend/Emit/CppText.h"
#include "Ascend/Emit/Expressions.h"
#include "Support/Assert.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

bool ascendc::takesWideTensor(Operation *call) {
  return llvm::any_of(call->getOperands(), [](Value operand) {
    return !operand.getType().isInteger() && elementOf(operand).isInteger(64);
  });
}

static std::string textOf(Attribute attr) {
  TW_ASSERT(attr, "a format names only what its call has");
  return TypeSwitch<Attribute, std::string>(attr)
      .Case([](BoolAttr flag) { return flag.getValue() ? "true" : "false"; })
      .Case([](IntegerAttr number) { return std::to_string(number.getInt()); })
      .Case([](StringAttr text) { return cppString(text); })
      .Case([](TypeAttr type) { return cppType(type.getValue()); })
      .Case([](DenseI64ArrayAttr numbers) {
        return llvm::join(llvm::map_range(numbers.asArrayRef(), llvm::itostr),
                          ", ");
      })
      .Default(
          [](Attribute value) { return cast<CppValue>(value).getCppText(); });
}

std::string ascendc::expandCallFormat(StringRef format, Operation *call,
                                      ExpressionLookup lookup) {
  // Templates deduce their type from a scalar, which must then match the
  // tensor.
  bool needsTypedScalars = takesWideTensor(call);
  std::string text;
  while (format.contains('$')) {
    auto [before, rest] = format.split('$');
    StringRef name =
        rest.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    text += before;
    format = rest.drop_front(name.size());

    bool wantsType = name.consume_front("T");
    unsigned index = 0;
    if (!llvm::to_integer(name, index, 10)) {
      text += textOf(call->getAttr(name));
      continue;
    }
    Expression value = lookup(call->getOperand(index));
    bool standsAlone =
        !text.empty() && StringRef("([{ ").contains(text.back()) &&
        !StringRef(text).rtrim().ends_with("*") &&
        (format.empty() || StringRef(",;)]}").contains(format[0]));
    text += wantsType           ? cppType(elementOf(call->getOperand(index)))
            : !standsAlone      ? value.asOperand()
            : needsTypedScalars ? value.text
                                : value.untyped();
  }
  return text + format.str();
}
