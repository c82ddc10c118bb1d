// Arithmetic that reads as its formula, on a scalar, a vector or a tile alike.

#include "Transforms/Expr.h"

#include <cmath>

using namespace mlir;
using namespace mlir::arith;
using tilewright::asctile::CompareMode, tilewright::asctile::isTile,
    tilewright::asctile::TileBuilder;

namespace tilewright::formula {

Expr Expr::like(Expr model) const {
  if (value && model.value && isTile(model.value) && !isTile(value)) {
    Type tile = asctile::withElement(model.value.getType(), element());
    return {*b, asctile::SplatOp::create(*b, tile, value)};
  }
  if (value)
    return *this;
  Type type = model.value.getType(), scalar = model.element();
  // No double holds every 64-bit integer.
  if (isTile(type) && !scalar.isInteger(64))
    return {*model.b, TileBuilder(*model.b).full(type, number)};
  TypedAttr constant =
      scalar.isFloat() ? TypedAttr(FloatAttr::get(scalar, number))
                       : IntegerAttr::get(scalar, static_cast<int64_t>(number));
  if (auto vector = dyn_cast<VectorType>(type))
    constant = DenseElementsAttr::get(vector, Attribute(constant));
  return Expr(*model.b, ConstantOp::create(*model.b, constant)).like(model);
}

Expr Expr::to(Type target) const {
  using enum asctile::RoundMode;
  TileBuilder tiles(*b);
  return {*b, isTile(value) ? tiles.convert(value, target,
                                            target.isFloat() ? Rint : Default)
                            : tiles.convertScalar(value, target)};
}

Expr Expr::bits() const { return as<BitcastOp>(b->getIntegerType(width())); }

Expr Expr::asFloat() const {
  return as<BitcastOp>(width() == 64 ? b->getF64Type() : b->getF32Type());
}

template <typename FloatOp, typename IntegerOp>
static Expr binary(Expr x, Expr y) {
  x = x.like(y);
  return x.element().isFloat() ? make<FloatOp>(x, y) : make<IntegerOp>(x, y);
}

Expr operator+(Expr x, Expr y) { return binary<AddFOp, AddIOp>(x, y); }
Expr operator-(Expr x, Expr y) { return binary<SubFOp, SubIOp>(x, y); }
Expr operator*(Expr x, Expr y) { return binary<MulFOp, MulIOp>(x, y); }
Expr operator/(Expr x, Expr y) { return binary<DivFOp, DivSIOp>(x, y); }
Expr minimum(Expr x, Expr y) { return binary<MinimumFOp, MinSIOp>(x, y); }
Expr maximum(Expr x, Expr y) { return binary<MaximumFOp, MaxSIOp>(x, y); }

template <typename TileOp, typename Op>
static Expr shift(Expr x, int count) {
  if (!isTile(x.value))
    return make<Op>(x, count);
  TileBuilder tiles(*x.b);
  return {*x.b, tiles.make<TileOp>(x.value, tiles.scalar(x.element(), count))};
}

Expr operator<<(Expr x, int n) { return shift<asctile::ShLSOp, ShLIOp>(x, n); }
Expr operator>>(Expr x, int n) { return shift<asctile::ShRSOp, ShRSIOp>(x, n); }

Expr compare(CompareMode mode, Expr x, Expr y) {
  using F = CmpFPredicate;
  using I = CmpIPredicate;
  // In the order of `CompareMode`.
  constexpr F kFloat[] = {F::OLT, F::OGT, F::OEQ, F::OLE, F::OGE, F::ONE};
  constexpr I kSigned[] = {I::slt, I::sgt, I::eq, I::sle, I::sge, I::ne};
  Value other = y.like(x).value;
  if (isTile(other))
    return {*x.b, asctile::CmpOp::create(*x.b, mode, x.value, other)};
  if (x.element().isFloat())
    return {*x.b, CmpFOp::create(*x.b, kFloat[size_t(mode)], x.value, other)};
  return {*x.b, CmpIOp::create(*x.b, kSigned[size_t(mode)], x.value, other)};
}

Expr operator<(Expr x, Expr y) { return compare(CompareMode::LT, x, y); }
Expr operator>(Expr x, Expr y) { return compare(CompareMode::GT, x, y); }
Expr operator<=(Expr x, Expr y) { return compare(CompareMode::LE, x, y); }
Expr operator>=(Expr x, Expr y) { return compare(CompareMode::GE, x, y); }
Expr operator==(Expr x, Expr y) { return compare(CompareMode::EQ, x, y); }
Expr operator!=(Expr x, Expr y) { return compare(CompareMode::NE, x, y); }

Expr isNaN(Expr x) {
  if (isTile(x.value))
    return ~compare(CompareMode::EQ, x, x);
  return {*x.b, CmpFOp::create(*x.b, CmpFPredicate::UNO, x.value, x.value)};
}

Expr select(Expr condition, Expr ifTrue, Expr ifFalse) {
  ifTrue = ifTrue.like(ifFalse);
  ifFalse = ifFalse.like(ifTrue);
  return isTile(condition.value)
             ? make<asctile::SelectOp>(condition, ifTrue, ifFalse)
             : make<SelectOp>(condition, ifTrue, ifFalse);
}

// On x86 the select is one instruction, and `minimumf` several.
Expr atMost(Expr x, double limit) {
  return isTile(x.value) || !x.element().isFloat()
             ? minimum(x, limit)
             : select(x > limit, limit, x);
}

Expr atLeast(Expr x, double limit) {
  return isTile(x.value) || !x.element().isFloat()
             ? maximum(x, limit)
             : select(x < limit, limit, x);
}

Expr withSignOf(Expr size, Expr x) {
  return (size.bits() | (x.bits() & llvm::minIntN(x.width()))).asFloat();
}

Expr mulAdd(Expr x, Expr y, Expr z) {
  return isTile(x.value) ? x * y + z : make<math::FmaOp>(x, y, z);
}

Expr polynomial(Expr x, ArrayRef<double> coefficients) {
  Expr sum = Expr(coefficients.back()).like(x);
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = mulAdd(sum, x, coefficient);
  return sum;
}

Expr oddSeries(Expr x, Expr square, ArrayRef<double> coefficients) {
  return mulAdd(x * square, polynomial(square, coefficients), x);
}

SmallVector<double> inverseFactorials(int first, int step, int count,
                                      int sign) {
  SmallVector<double> terms;
  for (int k = 0; k < count; ++k)
    terms.push_back(std::pow(sign, k) / std::tgamma(first + step * k + 1));
  return terms;
}

} // namespace tilewright::formula
