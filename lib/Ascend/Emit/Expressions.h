// The C++ expressions of scalar arithmetic, of views and of calls.

#pragma once

#include "Analysis/BoundsAnalysis.h"
#include "Dialect/AscendC/AscendC.h"

#include <optional>
#include <string>

namespace tilewright::ascendc {

/// How loosely an expression binds. Where C++'s order is not common knowledge,
/// it is `Other`, which gets parentheses.
enum class Binding : uint8_t { Atom, Product, Sum, Comparison, Other };

struct Expression {
  std::string text;
  Binding binding = Binding::Atom;
  /// For a small 64-bit constant, its digits, which do where the type is clear.
  std::string digits = {};
  /// For arithmetic that wraps, the same before its cast back to a signed type.
  std::string unsignedText = {};
  Binding unsignedBinding = Binding::Atom;

  std::string asOperand(Binding loosest = Binding::Atom) const {
    return binding > loosest ? "(" + text + ")" : text;
  }
  const std::string &untyped() const { return digits.empty() ? text : digits; }
};

using ExpressionLookup = llvm::function_ref<Expression(mlir::Value)>;

/// The value of `op`, if it is scalar arithmetic or a view. Without `bounds`,
/// any arithmetic may overflow.
std::optional<Expression> expressionOf(mlir::Operation *op,
                                       ExpressionLookup lookup,
                                       BoundsAnalysis *bounds);

/// Whether `call` takes a tensor of 64-bit integers.
bool takesWideTensor(mlir::Operation *call);

/// Fills in `format`, which is that of `call` or a part of it.
std::string expandCallFormat(llvm::StringRef format, mlir::Operation *call,
                             ExpressionLookup lookup);

} // namespace tilewright::ascendc
