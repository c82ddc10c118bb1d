// The C++ expressions of scalar arithmetic and of views.

#pragma once

#include "mlir/IR/Operation.h"

#include <optional>
#include <string>

namespace tilewright::ascendc {

struct Expression {
  std::string text;
  /// Whether it needs parentheses as an operand.
  bool isCompound = false;
  /// For a small 64-bit constant, its digits, which do where the type is clear.
  std::string digits = {};

  std::string asOperand() const { return isCompound ? "(" + text + ")" : text; }
  const std::string &untyped() const { return digits.empty() ? text : digits; }
};

using ExpressionLookup = llvm::function_ref<Expression(mlir::Value)>;

/// The value of `op`, if it is scalar arithmetic or a view.
std::optional<Expression> expressionOf(mlir::Operation *op,
                                       ExpressionLookup lookup);

} // namespace tilewright::ascendc
