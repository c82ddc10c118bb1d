// Prints scalar arithmetic and `scf` as C++, for the device or for the host.

#include "Ascend/Emit/StatementPrinter.h"

#include "Ascend/Emit/CppText.h"
#include "Dialect/AscendC/Instructions.h"
#include "Support/Assert.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

constexpr size_t kLongestInlineExpression = 48;

void StatementPrinter::line(const Twine &code) {
  if (!code.isTriviallyEmpty())
    text += std::string(2 * depth, ' ') + code.str();
  text += '\n';
  locations.push_back(here);
}

void StatementPrinter::open(const Twine &head) {
  statement(head + " {");
  ++depth;
}

void StatementPrinter::close(StringRef tail) {
  --depth;
  line(tail);
  depth += tail.ends_with("{");
}

void StatementPrinter::define(Value value, const std::string &code) {
  Type type = value.getType();
  auto slot = value.getDefiningOp<SlotOp>();
  std::string name = slot ? names.named(lookup(slot.getSource()).text + "_slot")
                          : names.nameOf(value);
  statement((type.isIntOrIndexOrFloat() ? "const " + cppType(type) : "auto") +
            " " + bind(value, name) + " = " + code + ";");
}

std::string StatementPrinter::bind(Value value, const std::string &name) {
  expressions[value] = {name};
  return name;
}

Expression StatementPrinter::lookup(Value value) const {
  TW_ASSERT(expressions.contains(value) || failed(status),
            "a value is printed before its uses");
  return expressions.lookup(value);
}

void StatementPrinter::printBlock(Block &block) {
  for (Operation &op : block) {
    here = op.getLoc();
    if (succeeded(status) &&
        !isa<scf::YieldOp, scf::ConditionOp, func::ReturnOp>(op))
      printOp(&op);
  }
}

void StatementPrinter::printOp(Operation *op) {
  TypeSwitch<Operation *>(op)
      .Case([&](scf::ForOp loop) { printFor(loop); })
      .Case([&](scf::IfOp branch) { printIf(branch); })
      .Case([&](scf::WhileOp loop) { printWhile(loop); })
      .Default([&](Operation *) { printExpression(op); });
}

void StatementPrinter::printExpression(Operation *op) {
  std::optional<Expression> expression =
      expressionOf(op, [&](Value value) { return lookup(value); }, bounds);
  if (!expression)
    return stop(unsupported(op, "'", op->getName(), "'"));
  Value result = op->getResult(0);
  // A view is formed where it is used: elsewhere its offset may be out of
  // range.
  bool isView = isa<ViewLikeOpInterface>(op) && !isa<SlotOp>(op);
  bool widensName = isa<arith::ExtSIOp>(op) &&
                    llvm::count(expression->text, '(') == 1 &&
                    !StringRef(expression->text).contains(' ');
  if (isView || widensName || isa<arith::ConstantOp>(op) ||
      (uses[result] == 1 &&
       expression->text.size() <= kLongestInlineExpression))
    expressions[result] = std::move(*expression);
  else
    define(result, expression->text);
}

void StatementPrinter::declare(ValueRange variables, ValueRange initial) {
  for (auto [index, variable] : llvm::enumerate(variables)) {
    if (!isKept(variable))
      continue;
    std::string value =
        initial.empty() ? "{}" : " = " + lookup(initial[index]).untyped();
    statement(cppType(variable.getType()) + " " + bindName(variable) + value +
              ";");
  }
}

/// Assigns all at once: a source that reads an assigned variable is saved
/// first.
void StatementPrinter::assign(ValueRange variables, ValueRange sources) {
  llvm::StringSet<> assigned;
  SmallVector<std::string> assignments;
  for (auto [variable, source] : llvm::zip_equal(variables, sources)) {
    if (!isKept(variable))
      continue;
    std::string name = lookup(variable).text, value = lookup(source).untyped();
    if (name == value)
      continue;
    bool isStale = false;
    forEachIdentifier(
        value, [&](StringRef word) { isStale |= assigned.contains(word); });
    if (isStale) {
      std::string saved = names.numbered("next");
      line("auto " + saved + " = " + value + ";");
      value = saved;
    }
    assigned.insert(name);
    assignments.push_back(name + " = " + value + ";");
  }
  for (const std::string &assignment : assignments)
    line(assignment);
}

void StatementPrinter::alias(ValueRange values, ValueRange sources) {
  for (auto [value, source] : llvm::zip_equal(values, sources))
    if (isKept(value))
      expressions[value] = lookup(source);
}

void StatementPrinter::printFor(scf::ForOp loop) {
  if (loop.getUnsignedCmp())
    return stop(unsupported(loop, "a loop with unsigned bounds"));
  declare(loop.getRegionIterArgs(), loop.getInitArgs());
  Type type = loop.getInductionVar().getType();
  std::string counter = bindName(loop.getInductionVar());
  Expression end = lookup(loop.getUpperBound()), step = lookup(loop.getStep());
  std::optional<int64_t> knownStep = getConstantIntValue(loop.getStep());
  bool cannotWrap = bounds && Bounds::add(bounds->of(loop.getUpperBound()),
                                          bounds->of(loop.getStep()))
                                  .fits(widthOf(type));
  std::string advance = knownStep == 1 ? "++" + counter
                        : cannotWrap
                            ? counter + " += " + step.untyped()
                            : llvm::formatv("{0} = tw::next({0}, {1}, {2})",
                                            counter, step.text, end.text)
                                  .str();
  std::string test =
      counter + " < " + (end.digits.empty() ? end.asOperand() : end.digits);
  if (!bounds && knownStep.value_or(0) < 1)
    test += " && " + step.asOperand() + " > 0";
  open(llvm::formatv("for ({0} {1} = {2}; {3}; {4})", cppType(type), counter,
                     lookup(loop.getLowerBound()).untyped(), test, advance));
  printBlock(*loop.getBody());
  assign(loop.getRegionIterArgs(), loop.getYieldedValues());
  close();
  alias(loop.getResults(), loop.getRegionIterArgs());
}

void StatementPrinter::printIf(scf::IfOp branch) {
  declare(branch.getResults(), {});
  open("if (" + lookup(branch.getCondition()).text + ")");
  for (Block *block : {branch.thenBlock(), branch.elseBlock()}) {
    if (!block)
      continue;
    if (block == branch.elseBlock())
      close("} else {");
    printBlock(*block);
    assign(branch.getResults(), block->getTerminator()->getOperands());
  }
  close();
}

void StatementPrinter::printWhile(scf::WhileOp loop) {
  declare(loop.getBeforeArguments(), loop.getInits());
  declare(loop.getResults(), {});
  open("while (true)");
  printBlock(*loop.getBeforeBody());
  scf::ConditionOp condition = loop.getConditionOp();
  assign(loop.getResults(), condition.getArgs());
  line("if (!" + lookup(condition.getCondition()).asOperand() + ") break;");
  alias(loop.getAfterArguments(), loop.getResults());
  printBlock(*loop.getAfterBody());
  assign(loop.getBeforeArguments(), loop.getYieldOp().getOperands());
  close();
}
