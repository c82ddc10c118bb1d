// Integer polynomials over numbered unknowns.

#pragma once

#include "llvm/ADT/SmallVector.h"

#include <map>
#include <optional>

namespace tilewright::asctile {

class Polynomial {
public:
  using Unknown = unsigned;

  Polynomial(int64_t constant = 0) { addTerm({}, constant); }
  static Polynomial of(Unknown unknown);

  /// False once a coefficient has overflowed or the terms have grown too many.
  /// Nothing may be concluded from such a polynomial, or one built from it.
  bool isValid() const { return valid; }
  std::optional<int64_t> asConstant() const;
  /// The unknown, if this is a positive multiple of just one.
  std::optional<Unknown> asScaledUnknown() const;
  int64_t constantTerm() const;
  /// The greatest common divisor of the other coefficients, or 0 with none.
  int64_t variableGcd() const;
  /// In descending order.
  llvm::SmallVector<Unknown> unknowns() const;

  /// `{factor, rest}`, such that this is `factor * unknown + rest`.
  std::pair<Polynomial, Polynomial> factorOut(Unknown unknown) const;
  Polynomial substitute(Unknown unknown, const Polynomial &value) const;
  /// The quotient, if `divisor` is one term that divides every term.
  std::optional<Polynomial> divideExactly(const Polynomial &divisor) const;

  friend Polynomial operator+(Polynomial a, const Polynomial &b);
  friend Polynomial operator*(const Polynomial &a, const Polynomial &b);
  friend Polynomial operator-(const Polynomial &a, const Polynomial &b) {
    return a + b * -1;
  }
  /// Whether both are valid and the same.
  friend bool operator==(const Polynomial &a, const Polynomial &b) {
    return a.valid && b.valid && a.terms == b.terms;
  }

private:
  /// A sorted product of unknowns.
  using Monomial = llvm::SmallVector<Unknown, 4>;

  void addTerm(const Monomial &monomial, int64_t coefficient);

  std::map<Monomial, int64_t> terms;
  bool valid = true;
};

} // namespace tilewright::asctile
