// The C++ expressions of scalar arithmetic and of views. Each has exactly its
// value's type, and a defined result for every operand.
//
// A device has no 16-bit float arithmetic, so that goes through `float`, which
// rounds once. Nor can it compute on `double`, or convert between floats and
// unsigned integers: the prelude does those with integers.

#include "Ascend/Emit/Expressions.h"

#include "Ascend/Emit/CppText.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

namespace {

using Result = std::optional<Expression>;

Expression call(StringRef function, const Expression &argument) {
  return {function.str() + "(" + argument.untyped() + ")"};
}

Expression infix(const Expression &lhs, StringRef symbol,
                 const Expression &rhs) {
  using enum Binding;
  auto isAny = [&](std::initializer_list<StringRef> symbols) {
    return llvm::is_contained(symbols, symbol);
  };
  auto [binding, loosestLeft, loosestRight] =
      isAny({"*", "/", "%"}) ? std::tuple(Product, Product, Atom)
      : isAny({"+", "-"})    ? std::tuple(Sum, Sum, Product)
      : isAny({"&&", "||"})  ? std::tuple(Other, Comparison, Comparison)
      : isAny({"&", "|", "^", "<<", ">>"}) ? std::tuple(Other, Atom, Atom)
                                           : std::tuple(Comparison, Sum, Sum);
  bool rhsGivesType = rhs.digits.empty() && !isAny({"<<", ">>"});
  std::string left = rhsGivesType && !lhs.digits.empty()
                         ? lhs.digits
                         : lhs.asOperand(loosestLeft);
  std::string right =
      rhs.digits.empty() ? rhs.asOperand(loosestRight) : rhs.digits;
  return {left + " " + symbol.str() + " " + right, binding};
}

/// Whether `use` gives a place or a count, and not data.
bool takesOffset(OpOperand &use) {
  Operation *user = use.getOwner();
  if (auto loop = dyn_cast<scf::ForOp>(user))
    return use.getOperandNumber() < loop.getNumControlOperands();
  if (isa<LocalTensorSetValueOp, LocalTensorGetValueOp>(user))
    return use.getOperandNumber() == 1;
  return isa<GlobalWindowOp, SubIndexOp>(user) ||
         (isa<ApiCall>(user) && !isa<PrintfOp>(user) && !takesWideTensor(user));
}

/// Whether `op` is 64-bit arithmetic behind an offset. No array is large enough
/// for that to overflow.
bool computesOffset(Operation *op) {
  constexpr size_t kMostOps = 64;
  if (widthOf(op->getResult(0).getType()) != 64)
    return false;
  SetVector<Operation *> reached;
  reached.insert(op);
  for (size_t next = 0; next < std::min(reached.size(), kMostOps); ++next)
    for (OpOperand &use : reached[next]->getUses()) {
      using namespace arith;
      if (takesOffset(use))
        return true;
      if (isa<AddIOp, SubIOp, MulIOp, DivSIOp, FloorDivSIOp, CeilDivSIOp,
              MinSIOp, MaxSIOp, arith::SelectOp, IndexCastOp>(use.getOwner()))
        reached.insert(use.getOwner());
    }
  return false;
}

/// How an integer operand is read.
enum class Sign : uint8_t { Any, Signed, Unsigned };

class ExpressionBuilder {
public:
  ExpressionBuilder(Operation *op, ExpressionLookup lookup,
                    BoundsAnalysis *bounds)
      : op(op), type(op->getResult(0).getType()), lookup(lookup),
        bounds(bounds) {}

  Result view() {
    auto source = [&] { return lookup(op->getOperand(0)).asOperand(); };
    auto at = [&](Value offset) -> Expression {
      if (isZeroInteger(offset))
        return {source()};
      return {source() + "[" + lookup(offset).untyped() + "]"};
    };
    return TypeSwitch<Operation *, Result>(op)
        .Case([&](SubIndexOp view) { return at(view.getOffset()); })
        .Case([&](GlobalWindowOp view) { return at(view.getStart()); })
        .Case([&](SlotOp slot) -> Expression {
          int64_t pitch = slot.getSource()
                              .getDefiningOp<LocalTensorAutoOp>()
                              .getSlotPitch() /
                          slot.getType().getElementBytes();
          if (std::optional<int64_t> index =
                  getConstantIntValue(slot.getIndex()))
            return {source() + "[" + std::to_string(*index * pitch) + "]"};
          return {source() + "[" + lookup(slot.getIndex()).asOperand() + " * " +
                  std::to_string(pitch) + "]"};
        })
        .Case([&](LocalTensorReinterpretCastOp view) -> Expression {
          Type element = view.getType().getElementType();
          if (element == view.getSource().getType().getElementType())
            return {source()};
          return {source() + ".ReinterpretCast<" + cppType(element) + ">()"};
        })
        .Case([&](arith::SelectOp) -> Expression {
          auto part = [&](unsigned i) {
            return lookup(op->getOperand(i)).asOperand(Binding::Comparison);
          };
          return {part(0) + " ? " + part(1) + " : " + part(2), Binding::Other};
        })
        .Default([](Operation *) { return std::nullopt; });
  }

  Result arithmetic() {
    using namespace arith;
    using enum Sign;
    return TypeSwitch<Operation *, Result>(op)
        .Case([&](ConstantOp value) { return constant(value.getValue()); })
        .Case([&](AddIOp) { return ring("+"); })
        .Case([&](SubIOp) { return ring("-"); })
        .Case([&](MulIOp) { return ring("*"); })
        .Case([&](AddFOp) { return floating("+", "add"); })
        .Case([&](SubFOp) { return floating("-", "sub"); })
        .Case([&](MulFOp) { return floating("*", "mul"); })
        .Case([&](DivFOp) { return floating("/", "div"); })
        .Case([&](DivSIOp) { return divide("/", "quotient", Signed); })
        .Case([&](DivUIOp) { return divide("/", "quotient", Unsigned); })
        .Case([&](RemSIOp) { return divide("%", "rest", Signed); })
        .Case([&](RemUIOp) { return divide("%", "rest", Unsigned); })
        .Case([&](FloorDivSIOp) { return helper("floor_div"); })
        .Case([&](CeilDivSIOp) { return helper("ceil_div"); })
        .Case([&](CeilDivUIOp) { return helper("ceil_div", Unsigned); })
        .Case([&](AndIOp) { return logical("&", "&&"); })
        .Case([&](OrIOp) { return logical("|", "||"); })
        .Case([&](XOrIOp) { return logical("^", "!="); })
        .Case([&](ShLIOp) { return shift("<<", "shift_left", Unsigned); })
        .Case([&](ShRSIOp) { return shift(">>", "shift_right", Signed); })
        .Case([&](ShRUIOp) { return shift(">>", "shift_right", Unsigned); })
        .Case([&](MaxSIOp) { return helper("greatest"); })
        .Case([&](MinSIOp) { return helper("least"); })
        .Case([&](MaxUIOp) { return helper("greatest", Unsigned); })
        .Case([&](MinUIOp) { return helper("least", Unsigned); })
        .Case([&](MaximumFOp) { return helper("maximum"); })
        .Case([&](MinimumFOp) { return helper("minimum"); })
        .Case([&](MaxNumFOp) { return helper("max_number"); })
        .Case([&](MinNumFOp) { return helper("min_number"); })
        .Case([&](math::AbsFOp) {
          return helper(type.isF64() ? "abs" : "magnitude");
        })
        .Case([&](math::AbsIOp) { return helper("absolute"); })
        .Case([&](NegFOp) {
          return type.isF64()
                     ? helper("neg")
                     : finish({"-" + operand(0).asOperand(), Binding::Other});
        })
        .Case<CmpIOp, CmpFOp>(
            [&](auto test) { return compare(test.getPredicate()); })
        .Case<ExtSIOp, IndexCastOp>([&](auto) { return resize(Signed); })
        .Case<ExtUIOp, IndexCastUIOp>([&](auto) { return resize(Unsigned); })
        .Case([&](TruncIOp) { return convert(operand(0)); })
        .Case<ExtFOp, TruncFOp>([&](auto cast) {
          return type.isF64() || cast.getIn().getType().isF64()
                     ? rounded(call("tw::parts", operand(0)))
                     : convert(operand(0));
        })
        .Case([&](SIToFPOp) { return toFloat(Signed); })
        .Case([&](UIToFPOp) { return toFloat(Unsigned); })
        .Case([&](FPToSIOp) { return toInteger(Signed); })
        .Case([&](FPToUIOp) { return toInteger(Unsigned); })
        .Case([&](BitcastOp cast) -> Expression {
          return {"tw::bit_cast<" + cppType(type) + ">(" +
                  lookup(cast.getIn()).text + ")"};
        })
        .Default([](Operation *) { return std::nullopt; });
  }

private:
  /// The type in which an operand is computed on.
  std::string workingType(Type of, Sign sign) const {
    if (isa<FloatType>(of))
      return "float";
    unsigned width = std::max(widthOf(of), 8u);
    return (sign == Sign::Unsigned ? "uint" : "int") + std::to_string(width) +
           "_t";
  }

  Expression operand(unsigned index, Sign sign = Sign::Any) const {
    Type of = op->getOperand(index).getType();
    Expression value = lookup(op->getOperand(index));
    if (of.isBF16())
      return call("tw::from_bf16", value);
    if (of.isF16() || sign == Sign::Unsigned)
      return call(workingType(of, sign), value);
    if (of.isInteger(1) && sign == Sign::Signed)
      return {"-int8_t(" + value.text + ")", Binding::Other};
    return value;
  }

  /// Converts a value of any arithmetic type to the result's.
  Expression convert(const Expression &value) const {
    if (type.isBF16())
      return call("tw::to_bf16", value);
    if (type.isInteger(1))
      return {"bool(" + value.asOperand() + " & 1)"};
    return call(cppType(type), value);
  }

  /// Converts only if C++ computed `value` in another type.
  Expression finish(const Expression &value, Sign sign = Sign::Any) const {
    return widthOf(type) < 32 || sign == Sign::Unsigned ? convert(value)
                                                        : value;
  }

  Expression binary(StringRef symbol, Sign sign = Sign::Any) const {
    return finish(infix(operand(0, sign), symbol, operand(1, sign)), sign);
  }

  Expression logical(StringRef bitwise, StringRef boolean) const {
    return type.isInteger(1) ? infix(operand(0), boolean, operand(1))
                             : binary(bitwise);
  }

  Expression helper(StringRef name, Sign sign = Sign::Signed) const {
    std::string arguments;
    for (unsigned i = 0; i < op->getNumOperands(); ++i)
      arguments += (i ? ", " : "") + operand(i, sign).untyped();
    std::string callee = type.isF64()
                             ? "f64_" + name.str()
                             : name.str() + "<" + workingType(type, sign) + ">";
    return finish({"tw::" + callee + "(" + arguments + ")"}, sign);
  }

  Expression floating(StringRef symbol, StringRef onDoubles) const {
    return type.isF64() ? helper(onDoubles) : binary(symbol);
  }

  Expression divide(StringRef symbol, StringRef guarded, Sign sign) const {
    return getConstantIntValue(op->getOperand(1)).value_or(0) > 0
               ? binary(symbol, sign)
               : helper(guarded, sign);
  }

  /// A sum, difference or product. Where it may overflow it is done without
  /// sign, and a chain of them is cast back only once.
  Expression ring(StringRef symbol) const {
    if (widthOf(type) < 32 ||
        (bounds && (!bounds->mayWrap(op) || computesOffset(op))))
      return binary(symbol);
    Expression sides[] = {operand(0), operand(1)};
    bool isUnsigned = false;
    for (Expression &side : sides)
      if (!side.unsignedText.empty()) {
        side = {side.unsignedText, side.unsignedBinding};
        isUnsigned = true;
      }
    if (!isUnsigned)
      sides[0] = operand(0, Sign::Unsigned);
    Expression exact = infix(sides[0], symbol, sides[1]),
               result = convert(exact);
    result.unsignedText = exact.text;
    result.unsignedBinding = exact.binding;
    return result;
  }

  Expression shift(StringRef symbol, StringRef guarded, Sign sign) const {
    uint64_t count = getConstantIntValue(op->getOperand(1)).value_or(-1);
    if (count >= widthOf(type))
      return helper(guarded, sign);
    return finish(infix(operand(0, sign), symbol, {std::to_string(count)}),
                  sign);
  }

  Expression constant(TypedAttr value) const {
    std::string text = cppLiteral(value);
    Expression literal{text,
                       text.front() == '-' ? Binding::Product : Binding::Atom};
    if (auto integer = dyn_cast<IntegerAttr>(value);
        integer && widthOf(type) == 64 && integer.getValue().isSignedIntN(31))
      literal.digits = std::to_string(integer.getValue().getSExtValue());
    return literal;
  }

  Expression compare(arith::CmpIPredicate predicate) const {
    static constexpr StringLiteral kSymbols[] = {"==", "!=", "<",  "<=", ">",
                                                 ">=", "<",  "<=", ">",  ">="};
    Sign sign = predicate >= arith::CmpIPredicate::ult   ? Sign::Unsigned
                : predicate >= arith::CmpIPredicate::slt ? Sign::Signed
                                                         : Sign::Any;
    return infix(operand(0, sign), kSymbols[static_cast<size_t>(predicate)],
                 operand(1, sign));
  }

  Expression compare(arith::CmpFPredicate predicate) const {
    using enum arith::CmpFPredicate;
    Expression a = operand(0), b = operand(1);
    if (op->getOperand(0).getType().isF64()) {
      a = {"tw::f64_order(" + a.text + ", " + b.text + ")"};
      b = {"0.0f"};
    }
    static constexpr StringLiteral kSymbols[] = {"==", ">", ">=", "<", "<="};
    if (predicate == AlwaysFalse)
      return {"false"};
    if (predicate <= OLE)
      return infix(a, kSymbols[size_t(predicate) - size_t(OEQ)], b);
    if (predicate == ONE)
      return infix(infix(a, "<", b), "||", infix(a, ">", b));
    if (predicate == ORD)
      return infix(infix(a, "==", a), "&&", infix(b, "==", b));
    // The rest are true on NaN, so each negates one of those above.
    static constexpr arith::CmpFPredicate kOpposites[] = {
        ONE, OLE, OLT, OGE, OGT, OEQ, ORD, AlwaysFalse};
    size_t index = static_cast<size_t>(predicate) - static_cast<size_t>(UEQ);
    return {"!" + compare(kOpposites[index]).asOperand()};
  }

  Expression resize(Sign sign) const {
    if (widthOf(op->getOperand(0).getType()) == widthOf(type))
      return operand(0);
    return convert(operand(0, sign));
  }

  /// The float of the result's type that is nearest to a `tw::Parts`.
  Expression rounded(const Expression &parts) const {
    unsigned fractionBits = cast<FloatType>(type).getFPMantissaWidth() - 1;
    return {"tw::rounded<" + cppType(type) + ">(" + parts.text + ", " +
            std::to_string(fractionBits) + ")"};
  }

  Expression toFloat(Sign sign) const {
    Expression value = operand(0, sign);
    unsigned width = widthOf(op->getOperand(0).getType());
    if (sign == Sign::Unsigned && width == 64)
      return rounded(call("tw::unsigned_parts", value));
    // Through `float`, a wide integer would be rounded twice on its way to
    // bf16.
    if (type.isF64() || (type.isBF16() && width > 16))
      return rounded(call("tw::signed_parts", value));
    if (sign == Sign::Unsigned)
      value = call(width < 32 ? "int32_t" : "int64_t", value);
    return convert(type.isF32() ? value : call("float", value));
  }

  /// Saturates, and gives 0 for a NaN.
  Expression toInteger(Sign sign) const {
    std::string to = "<" + workingType(type, sign) + ">";
    Expression value =
        sign == Sign::Signed && !op->getOperand(0).getType().isF64()
            ? call("tw::saturate" + to, operand(0))
            : call("tw::truncated" + to, call("tw::parts", operand(0)));
    return type.isInteger(1) || sign == Sign::Unsigned ? convert(value) : value;
  }

  Operation *op;
  Type type;
  ExpressionLookup lookup;
  BoundsAnalysis *bounds;
};

} // namespace

Result ascendc::expressionOf(Operation *op, ExpressionLookup lookup,
                             BoundsAnalysis *bounds) {
  if (op->getNumResults() != 1)
    return std::nullopt;
  ExpressionBuilder builder(op, lookup, bounds);
  if (Result view = builder.view())
    return view;
  if (!op->getResult(0).getType().isIntOrIndexOrFloat())
    return std::nullopt;
  return builder.arithmetic();
}
