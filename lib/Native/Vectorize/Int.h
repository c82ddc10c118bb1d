// Index arithmetic that folds what is known and emits the rest.

#pragma once

#include "mlir/IR/Builders.h"

namespace tilewright::native {

/// A constant, or a value together with the builder that computes on it.
class Int {
public:
  Int(int64_t constant = 0) : constant(constant) {}
  Int(mlir::ImplicitLocOpBuilder &builder, mlir::Value value);

  std::optional<int64_t> known() const {
    return value ? std::nullopt : std::optional(constant);
  }
  bool is(int64_t number) const { return known() == number; }

  /// As a value of type `index`.
  mlir::Value index(mlir::OpBuilder &builder, mlir::Location loc) const;

private:
  friend struct IntFolder;

  int64_t constant = 0;
  mlir::Value value;
  mlir::ImplicitLocOpBuilder *builder = nullptr;
};

using Ints = llvm::SmallVector<Int, 4>;

/// An `Int` that is 0 or 1, and whose value has type `i1`.
using Test = Int;

Int operator+(Int a, Int b);
Int operator-(Int a, Int b);
Int operator*(Int a, Int b);
/// These two are for operands that are not negative.
Int operator/(Int a, Int b);
Int operator%(Int a, Int b);
Int min(Int a, Int b);
Int max(Int a, Int b);
inline Int clamp(Int a, Int low, Int high) { return min(max(a, low), high); }
inline Int roundUp(Int a, Int step) { return (a + step - 1) / step * step; }

Test operator<(Int a, Int b);
Test operator<=(Int a, Int b);
Test equal(Int a, Int b);
Test both(Test a, Test b);
Test either(Test a, Test b);
Int choose(Test test, Int ifTrue, Int ifFalse);

} // namespace tilewright::native
