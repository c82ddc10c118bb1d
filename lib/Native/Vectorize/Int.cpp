// Index arithmetic that folds what is known and emits the rest.

#include "Native/Vectorize/Int.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tilewright::native {

Int::Int(ImplicitLocOpBuilder &builder, Value value) : builder(&builder) {
  APInt number;
  if (!matchPattern(value, m_ConstantInt(&number)))
    this->value = value;
  else
    constant =
        number.getBitWidth() == 1 ? number.isOne() : number.getSExtValue();
}

Value Int::index(OpBuilder &builder, Location loc) const {
  return value ? value : arith::ConstantIndexOp::create(builder, loc, constant);
}

struct IntFolder {
  /// `fold` sees unsigned numbers, so that it wraps as the emitted code does.
  template <typename Op, typename Fold, typename... Attributes>
  static Int apply(Int a, Int b, Fold fold, Attributes... attributes) {
    if (!a.value && !b.value)
      return static_cast<int64_t>(fold(static_cast<uint64_t>(a.constant),
                                       static_cast<uint64_t>(b.constant)));
    ImplicitLocOpBuilder &builder = a.value ? *a.builder : *b.builder;
    Value lhs = a.index(builder, builder.getLoc());
    Value rhs = b.index(builder, builder.getLoc());
    return {builder, builder.createOrFold<Op>(attributes..., lhs, rhs)};
  }

  static Int choose(Test test, Int ifTrue, Int ifFalse) {
    if (!test.value)
      return test.constant ? ifTrue : ifFalse;
    ImplicitLocOpBuilder &builder = *test.builder;
    Value lhs = ifTrue.index(builder, builder.getLoc());
    Value rhs = ifFalse.index(builder, builder.getLoc());
    return {builder,
            builder.createOrFold<arith::SelectOp>(test.value, lhs, rhs)};
  }
};

Int operator+(Int a, Int b) {
  return IntFolder::apply<arith::AddIOp>(a, b, std::plus());
}
Int operator-(Int a, Int b) {
  return IntFolder::apply<arith::SubIOp>(a, b, std::minus());
}
Int operator*(Int a, Int b) {
  return IntFolder::apply<arith::MulIOp>(a, b, std::multiplies());
}
Int operator/(Int a, Int b) {
  return IntFolder::apply<arith::DivUIOp>(a, b, std::divides());
}
Int operator%(Int a, Int b) {
  return IntFolder::apply<arith::RemUIOp>(a, b, std::modulus());
}
Int min(Int a, Int b) {
  return IntFolder::apply<arith::MinSIOp>(
      a, b, [](int64_t x, int64_t y) { return std::min(x, y); });
}
Int max(Int a, Int b) {
  return IntFolder::apply<arith::MaxSIOp>(
      a, b, [](int64_t x, int64_t y) { return std::max(x, y); });
}

Test operator<(Int a, Int b) {
  return IntFolder::apply<arith::CmpIOp>(a, b, std::less<int64_t>(),
                                         arith::CmpIPredicate::slt);
}
Test operator<=(Int a, Int b) {
  return IntFolder::apply<arith::CmpIOp>(a, b, std::less_equal<int64_t>(),
                                         arith::CmpIPredicate::sle);
}
Test equal(Int a, Int b) {
  return IntFolder::apply<arith::CmpIOp>(a, b, std::equal_to(),
                                         arith::CmpIPredicate::eq);
}
Test both(Test a, Test b) {
  if (a.known() || b.known())
    return a.is(0) || b.is(1) ? a : b;
  return IntFolder::apply<arith::AndIOp>(a, b, std::bit_and());
}
Test either(Test a, Test b) {
  if (a.known() || b.known())
    return a.is(1) || b.is(0) ? a : b;
  return IntFolder::apply<arith::OrIOp>(a, b, std::bit_or());
}
Int choose(Test test, Int ifTrue, Int ifFalse) {
  return IntFolder::choose(test, ifTrue, ifFalse);
}

} // namespace tilewright::native
