// Integer polynomials over numbered unknowns.

#include "Analysis/Polynomial.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

namespace tilewright::asctile {

static constexpr size_t kMaxTerms = 32, kMaxDegree = 8;

Polynomial Polynomial::of(Unknown unknown) {
  Polynomial result;
  result.addTerm({unknown}, 1);
  return result;
}

void Polynomial::addTerm(const Monomial &monomial, int64_t coefficient) {
  if (!valid || coefficient == 0)
    return;
  int64_t &sum = terms[monomial];
  valid = !llvm::AddOverflow(sum, coefficient, sum) && sum != INT64_MIN &&
          terms.size() <= kMaxTerms && monomial.size() <= kMaxDegree;
  if (!valid)
    terms.clear();
  else if (sum == 0)
    terms.erase(monomial);
}

int64_t Polynomial::constantTerm() const {
  auto term = terms.find({});
  return term == terms.end() ? 0 : term->second;
}

int64_t Polynomial::variableGcd() const {
  int64_t gcd = 0;
  for (const auto &[monomial, coefficient] : terms)
    if (!monomial.empty())
      gcd = std::gcd(gcd, coefficient);
  return gcd;
}

std::optional<int64_t> Polynomial::asConstant() const {
  if (!valid || variableGcd() != 0)
    return std::nullopt;
  return constantTerm();
}

std::optional<Polynomial::Unknown> Polynomial::asScaledUnknown() const {
  if (terms.size() != 1 || terms.begin()->first.size() != 1 ||
      terms.begin()->second < 0)
    return std::nullopt;
  return terms.begin()->first.front();
}

llvm::SmallVector<Polynomial::Unknown> Polynomial::unknowns() const {
  llvm::SmallVector<Unknown> all;
  for (const auto &term : terms)
    llvm::append_range(all, term.first);
  llvm::sort(all, std::greater<>());
  all.erase(llvm::unique(all), all.end());
  return all;
}

std::pair<Polynomial, Polynomial> Polynomial::factorOut(Unknown unknown) const {
  Polynomial factor, rest;
  factor.valid = rest.valid = valid;
  for (const auto &[monomial, coefficient] : terms) {
    Monomial others = monomial;
    auto *found = llvm::find(others, unknown);
    bool contains = found != others.end();
    if (contains)
      others.erase(found);
    (contains ? factor : rest).addTerm(others, coefficient);
  }
  return {factor, rest};
}

Polynomial Polynomial::substitute(Unknown unknown,
                                  const Polynomial &value) const {
  auto [factor, rest] = factorOut(unknown);
  if (factor.terms.empty())
    return *this;
  return factor.substitute(unknown, value) * value + rest;
}

std::optional<Polynomial>
Polynomial::divideExactly(const Polynomial &divisor) const {
  if (!valid || divisor.terms.size() != 1)
    return std::nullopt;
  const auto &[factors, scale] = *divisor.terms.begin();
  Polynomial quotient;
  for (const auto &[monomial, coefficient] : terms) {
    Monomial others;
    std::set_difference(monomial.begin(), monomial.end(), factors.begin(),
                        factors.end(), std::back_inserter(others));
    if (others.size() + factors.size() != monomial.size() ||
        coefficient % scale != 0)
      return std::nullopt;
    quotient.addTerm(others, coefficient / scale);
  }
  return quotient;
}

Polynomial operator+(Polynomial a, const Polynomial &b) {
  if (!b.valid)
    return b;
  for (const auto &[monomial, coefficient] : b.terms)
    a.addTerm(monomial, coefficient);
  return a;
}

Polynomial operator*(const Polynomial &a, const Polynomial &b) {
  Polynomial product, overflowed(INT64_MIN);
  if (!a.valid || !b.valid)
    return overflowed;
  for (const auto &[left, x] : a.terms)
    for (const auto &[right, y] : b.terms) {
      int64_t coefficient = 0;
      if (llvm::MulOverflow(x, y, coefficient))
        return overflowed;
      Polynomial::Monomial monomial;
      std::merge(left.begin(), left.end(), right.begin(), right.end(),
                 std::back_inserter(monomial));
      product.addTerm(monomial, coefficient);
    }
  return product;
}

} // namespace tilewright::asctile
