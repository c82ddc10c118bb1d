// Arithmetic that reads as its formula, on a scalar, a vector or a tile alike.

#include "Transforms/Expr.h"

#include <cmath>

using namespace mlir;
using namespace mlir::arith;
using tilewright::asctile::CompareMode, tilewright::asctile::isTile;

namespace tilewright::formula {

Expr Expr::like(Expr model) const {
  if (value && model.value && isTile(model.value) && !isTile(value)) {
    Type tile = asctile::withElement(model.value.getType(), element());
    return {*b, b->make<asctile::SplatOp>(tile, value)};
  }
  if (value)
    return *this;
  Type type = model.value.getType(), scalar = model.element();
  if (isTile(type))
    return {*model.b, model.b->full(type, number)};
  TypedAttr constant =
      scalar.isFloat() ? TypedAttr(FloatAttr::get(scalar, number))
                       : IntegerAttr::get(scalar, static_cast<int64_t>(number));
  if (auto vector = dyn_cast<VectorType>(type))
    constant = DenseElementsAttr::get(vector, Attribute(constant));
  return {*model.b, model.b->make<ConstantOp>(constant)};
}

template <typename Op>
static Expr convert(Expr x, Type element) {
  auto shaped = dyn_cast<ShapedType>(x.value.getType());
  Type type = shaped ? shaped.clone(element) : element;
  return {*x.b, x.b->make<Op>(type, x.value)};
}

Expr Expr::to(Type target) const {
  using enum asctile::RoundMode;
  if (target == element())
    return *this;
  if (isTile(value))
    return {*b, b->convert(value, target, target.isFloat() ? Rint : Default)};
  if (!isa<VectorType>(value.getType()))
    return {*b, b->convertScalar(value, target)};
  if (!target.isFloat())
    return convert<FPToSIOp>(*this, target);
  if (!element().isFloat())
    return convert<SIToFPOp>(*this, target);
  return static_cast<int>(target.getIntOrFloatBitWidth()) > width()
             ? convert<ExtFOp>(*this, target)
             : convert<TruncFOp>(*this, target);
}

Expr Expr::bits() const {
  return convert<BitcastOp>(*this, b->getIntegerType(width()));
}

Expr Expr::asFloat() const {
  return convert<BitcastOp>(*this,
                            width() == 64 ? b->getF64Type() : b->getF32Type());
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

template <typename TileOp, typename Op>
static Expr shift(Expr x, int count) {
  if (!isTile(x.value))
    return make<Op>(x, count);
  return {*x.b, x.b->make<TileOp>(x.value, x.b->scalar(x.element(), count))};
}

Expr operator<<(Expr x, int n) { return shift<asctile::ShLSOp, ShLIOp>(x, n); }
Expr operator>>(Expr x, int n) { return shift<asctile::ShRSOp, ShRSIOp>(x, n); }

static Expr compare(CompareMode mode, CmpFPredicate predicate, Expr x, Expr y) {
  Value other = y.like(x).value;
  return {*x.b, isTile(other) ? x.b->make<asctile::CmpOp>(mode, x.value, other)
                              : x.b->make<CmpFOp>(predicate, x.value, other)};
}

Expr operator<(Expr x, Expr y) {
  return compare(CompareMode::LT, CmpFPredicate::OLT, x, y);
}
Expr operator>(Expr x, Expr y) {
  return compare(CompareMode::GT, CmpFPredicate::OGT, x, y);
}
Expr operator==(Expr x, Expr y) {
  return compare(CompareMode::EQ, CmpFPredicate::OEQ, x, y);
}
Expr isNaN(Expr x) {
  return ~compare(CompareMode::EQ, CmpFPredicate::OEQ, x, x);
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
             ? binary<MinimumFOp, MinSIOp>(x, limit)
             : select(x > limit, limit, x);
}

Expr atLeast(Expr x, double limit) {
  return isTile(x.value) || !x.element().isFloat()
             ? binary<MaximumFOp, MaxSIOp>(x, limit)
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
