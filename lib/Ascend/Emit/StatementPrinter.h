// Prints scalar arithmetic and `scf` as C++, for the device or for the host.
//
// EmitC would give every value a numbered variable. People read this output, so
// here short expressions stay inline and values have names.

#pragma once

#include "Ascend/Emit/Expressions.h"
#include "Ascend/Emit/ValueNames.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tilewright::ascendc {

class StatementPrinter {
protected:
  /// Without `bounds`, the text is defined for any arguments whatever.
  StatementPrinter(mlir::Operation *root, BoundsAnalysis *bounds)
      : names(root), here(root->getLoc()), bounds(bounds) {}
  virtual ~StatementPrinter() = default;

  /// Prints an `scf` op or an expression, and refuses any other op.
  virtual void printOp(mlir::Operation *op);
  virtual void printBlock(mlir::Block &block);
  /// Whether a value that a loop or a branch passes on gets a variable.
  virtual bool isKept(mlir::Value) const { return true; }

  void stop(mlir::LogicalResult reported) { status = reported; }
  void line(const llvm::Twine &code);
  /// A line that does what the source says at `here`.
  virtual void statement(const llvm::Twine &code) { line(code); }
  void open(const llvm::Twine &head);
  void close(llvm::StringRef tail = "}");
  void define(mlir::Value value, const std::string &code);

  /// Makes `name` the text of `value`, and returns it.
  std::string bind(mlir::Value value, const std::string &name);
  std::string bindName(mlir::Value value) {
    return bind(value, names.nameOf(value));
  }
  Expression lookup(mlir::Value value) const;

  ValueNames names;
  /// How often the text names each value. One that it names once stays inline.
  llvm::DenseMap<mlir::Value, unsigned> uses;
  std::string text;
  /// Where each line of `text` came from, and where the next will have.
  std::vector<mlir::Location> locations;
  mlir::Location here;
  /// A failure has been reported, and nothing more is printed.
  mlir::LogicalResult status = mlir::success();

private:
  void printExpression(mlir::Operation *op);
  void printFor(mlir::scf::ForOp loop);
  void printIf(mlir::scf::IfOp branch);
  void printWhile(mlir::scf::WhileOp loop);
  void declare(mlir::ValueRange variables, mlir::ValueRange initial);
  void assign(mlir::ValueRange variables, mlir::ValueRange sources);
  void alias(mlir::ValueRange values, mlir::ValueRange sources);

  BoundsAnalysis *bounds;
  llvm::DenseMap<mlir::Value, Expression> expressions;
  unsigned depth = 0;
};

} // namespace tilewright::ascendc
