// Prints a planned `ascendc` function as an Ascend C kernel: the frame that
// takes memory and event ids from a TPipe, the control flow, and the calls.
//
// EmitC would give every value a numbered variable. People read this output, so
// here short expressions stay inline and buffers have names.

#include "Ascend/Emit/Printer.h"

#include "Ascend/BlockLoop.h"
#include "Ascend/Emit/CppText.h"
#include "Ascend/Emit/Expressions.h"
#include "Ascend/Emit/Prelude.h"
#include "Ascend/Emit/ValueNames.h"
#include "Dialect/AscTile/Debugging.h"
#include "Dialect/AscendC/WaitOps.h"
#include "Support/Assert.h"
#include "Target/Chip.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <map>

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

namespace {

constexpr size_t kLongestInlineExpression = 48;

StringRef positionOf(Memory memory) {
  static constexpr StringLiteral kPositions[] = {
      "VECCALC", "A1", "A2", "B2", "CO1", "C2", "C2PIPE2GM"};
  return kPositions[static_cast<size_t>(memory)];
}

template <typename FlagOp>
std::string eventOf(FlagOp flag) {
  return (stringifyPipe(flag.getFrom()) + "_" + stringifyPipe(flag.getTo()))
      .str();
}

class KernelPrinter {
public:
  explicit KernelPrinter(func::FuncOp kernel)
      : kernel(kernel), names(kernel), here(kernel.getLoc()) {}

  FailureOr<PrintedKernel> print();

private:
  void countUses();
  std::string signature(StringRef symbol);
  void printMemories();
  void declareCounters(Block &block);
  LogicalResult printCore(Block &block);
  LogicalResult printBlock(Block &block);
  LogicalResult printOp(Operation *op);
  LogicalResult printAllocation(LocalTensorAutoOp allocation);
  LogicalResult printAssertion(AssertOp assertion);
  LogicalResult printOutput(ApiCall call);
  LogicalResult printCall(ApiCall call);
  LogicalResult printRotation(RotationOp rotation);
  LogicalResult printFor(scf::ForOp loop);
  LogicalResult printIf(scf::IfOp branch);
  LogicalResult printWhile(scf::WhileOp loop);
  LogicalResult printExpression(Operation *op);

  template <typename FlagOp>
  LogicalResult printFlag(FlagOp flag, StringRef function);

  void declare(ValueRange variables, ValueRange initial);
  void assign(ValueRange variables, ValueRange sources);
  void alias(ValueRange values, ValueRange sources);
  std::string bindName(Value value);
  Expression lookup(Value value) const {
    TW_ASSERT(expressions.contains(value),
              "a value is printed before its uses");
    return expressions.lookup(value);
  }

  void line(const Twine &text);
  /// A line, under a comment if it is the first from its source line.
  void statement(const Twine &text);
  void open(const Twine &head);
  void close(StringRef tail = "}");

  func::FuncOp kernel;
  ValueNames names;
  BoundsAnalysis bounds;
  DenseMap<Value, Expression> expressions;
  /// How often the text names each value.
  DenseMap<Value, unsigned> uses;
  std::map<Memory, std::string> memoryNames;
  std::map<std::string, std::string> eventNames;
  /// The variable that holds the next value of each rotation.
  DenseMap<Operation *, std::string> counterNames;

  std::vector<std::pair<std::string, Location>> lines;
  Location here;
  std::string lastSourceLine;
  unsigned depth = 0;
};

void KernelPrinter::line(const Twine &text) {
  std::string code = text.str();
  if (!code.empty())
    code.insert(0, 2 * depth, ' ');
  lines.emplace_back(std::move(code), here);
}

void KernelPrinter::statement(const Twine &text) {
  if (auto source = here->findInstanceOf<FileLineColRange>()) {
    std::string sourceLine =
        cppComment(llvm::sys::path::filename(source.getFilename())) + ":" +
        std::to_string(source.getStartLine());
    if (std::exchange(lastSourceLine, sourceLine) != sourceLine)
      line("// " + sourceLine);
  }
  line(text);
}

void KernelPrinter::open(const Twine &head) {
  statement(head + " {");
  ++depth;
}

void KernelPrinter::close(StringRef tail) {
  --depth;
  line(tail);
  depth += tail.ends_with("{");
}

std::string KernelPrinter::bindName(Value value) {
  std::string name = names.nameOf(value);
  expressions[value] = {name};
  return name;
}

/// Walks backwards, so that what only feeds unprinted operands is dropped too.
void KernelPrinter::countUses() {
  SmallVector<Operation *> ops;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : llvm::reverse(ops)) {
    if (op->getNumResults() == 1 && op->getNumRegions() == 0 &&
        isMemoryEffectFree(op) && !uses.contains(op->getResult(0)))
      continue;
    OperandRange printed = op->getOperands();
    if (isa<GlobalWindowOp>(op))
      printed = printed.take_front(2);
    // A loop reads its bounds again and again, as each user of a view does.
    unsigned weight = isa<scf::ForOp>(op) ? 2
                      : isa<ViewLikeOpInterface>(op) && !isa<SlotOp>(op)
                          ? uses.lookup(op->getResult(0))
                          : 1;
    for (Value operand : printed)
      uses[operand] +=
          weight + (operand.getParentBlock() != op->getBlock() ? 1 : 0);
    if (auto call = dyn_cast<ApiCall>(op)) {
      // A call in braces has variables of its own.
      std::string format = call.getCallFormat();
      if (StringRef(format).starts_with("{"))
        forEachIdentifier(format, [&](StringRef word) { names.reserve(word); });
    }
  }
}

std::string KernelPrinter::signature(StringRef symbol) {
  bool usesCube = false, isMixed = false, waitsForAll = false, polls = false;
  kernel.walk([&](Operation *op) {
    isMixed |= isa<CoreRegionOp>(op);
    waitsForAll |= isa<SyncAllOp>(op);
    polls |= isa<DataSyncBarrierOp>(op);
    if (auto allocation = dyn_cast<LocalTensorAutoOp>(op))
      usesCube |= allocation.getType().getMemory() != Memory::UB;
  });
  std::string kind = usesCube ? "__cube__" : "__vector__";
  auto ratio = kernel->getAttrOfType<IntegerAttr>(kCvRatioAttrName);
  if (isMixed)
    kind = llvm::formatv("__mix__(1, {0})", ratio ? ratio.getInt() : 1);
  else if (waitsForAll)
    kind = usesCube ? "__mix__(1, 0)" : "__mix__(0, 1)";

  SmallVector<std::string> parameters;
  for (Value parameter : kernel.getArguments()) {
    std::string type = cppType(parameter.getType()), name = bindName(parameter);
    // The host's code sees this list too, and can hold no bfloat16_t.
    if (parameter.getType().isBF16()) {
      expressions[parameter] = {"tw::bit_cast<bfloat16_t>(" + name + ")"};
      type = "uint16_t";
    }
    parameters.push_back(type + " " + name);
  }
  // Started a few at a time, the blocks of two streams could wait for each
  // other.
  return llvm::formatv("{0}__global__ {1} void {2}({3})",
                       waitsForAll || polls ? "__schedmode__(1) " : "", kind,
                       symbol, llvm::join(parameters, ", "));
}

void KernelPrinter::printMemories() {
  std::map<Memory, int64_t> bytes;
  kernel.walk([&](LocalTensorAutoOp allocation) {
    int64_t &end = bytes[allocation.getType().getMemory()];
    end = std::max<int64_t>(end, allocation.getAddress().value_or(0) +
                                     allocation.getTotalBytes());
  });
  line("AscendC::TPipe pipe;");
  for (auto [memory, size] : bytes) {
    std::string name = names.named(stringifyMemory(memory).lower());
    line(llvm::formatv("AscendC::TBuf<AscendC::TPosition::{0}> {1};",
                       positionOf(memory), name));
    line(llvm::formatv("pipe.InitBuffer({0}, {1});", name, size));
    memoryNames[memory] = name;
  }
}

/// The counters of rotations, which start from 0 in each block of a launch.
void KernelPrinter::declareCounters(Block &block) {
  block.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<RotationOp>(op))
      line("int32_t " + (counterNames[op] = names.numbered("next_turn")) +
           " = 0;");
    return isa<CoreRegionOp>(op) || op->hasAttr(kBlocksAttrName)
               ? WalkResult::skip()
               : WalkResult::advance();
  });
}

/// Prints what one core runs, between taking its event ids and returning them.
LogicalResult KernelPrinter::printCore(Block &block) {
  std::map<std::string, int64_t> counts;
  auto count = [&](auto flag) {
    int64_t &ids = counts[eventOf(flag)];
    ids = std::max<int64_t>(ids, flag.getId() + flag.getSlots());
  };
  block.walk<WalkOrder::PreOrder>([&](Operation *op) {
    TypeSwitch<Operation *>(op).Case<SetFlagOp, WaitFlagOp>(count);
    return isa<CoreRegionOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
  declareCounters(block);
  std::map<std::string, std::string> outerNames = eventNames;
  for (const auto &[event, ids] : counts) {
    std::string name = eventNames[event] =
        names.named(StringRef(event).lower());
    line(llvm::formatv("AscendC::TEventID {0}[{1}];", name, ids));
    line(llvm::formatv("for (auto &id : {0}) id = "
                       "pipe.AllocEventID<AscendC::HardEvent::{1}>();",
                       name, event));
  }
  line("");
  if (failed(printBlock(block)))
    return failure();
  here = block.getParentOp()->getLoc();
  if (!counts.empty())
    line("");
  for (const auto &[event, ids] : counts)
    line(llvm::formatv(
        "for (auto id : {0}) pipe.ReleaseEventID<AscendC::HardEvent::{1}>(id);",
        eventNames[event], event));
  eventNames = std::move(outerNames);
  return success();
}

LogicalResult KernelPrinter::printBlock(Block &block) {
  for (Operation &op : block) {
    here = op.getLoc();
    if (!isa<scf::YieldOp, scf::ConditionOp, func::ReturnOp>(op) &&
        failed(printOp(&op)))
      return failure();
  }
  return success();
}

LogicalResult KernelPrinter::printOp(Operation *op) {
  if (op->getNumResults() == 1 && op->getNumRegions() == 0 &&
      wouldOpBeTriviallyDead(op) && !uses.contains(op->getResult(0)))
    return success();
  for (Type type : op->getResultTypes())
    if (cppType(type).empty())
      return op->emitError() << "'" << op->getName() << "' on " << type
                             << " is not supported on " << Chip::of(op).name;
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](LocalTensorAutoOp buffer) { return printAllocation(buffer); })
      .Case([&](AssertOp assertion) { return printAssertion(assertion); })
      .Case<PrintfOp, DumpTensorOp>(
          [&](auto call) { return printOutput(call); })
      .Case([&](ApiCall call) { return printCall(call); })
      .Case([&](SetFlagOp flag) { return printFlag(flag, "SetFlag"); })
      .Case([&](WaitFlagOp flag) { return printFlag(flag, "WaitFlag"); })
      .Case([&](RotationOp rotation) { return printRotation(rotation); })
      .Case([&](scf::ForOp loop) { return printFor(loop); })
      .Case([&](scf::IfOp branch) { return printIf(branch); })
      .Case([&](scf::WhileOp loop) { return printWhile(loop); })
      .Case([&](GlobalTensorOp tensor) {
        std::string pointer = lookup(tensor.getPointer()).text;
        std::string name = names.named(pointer + "_gm");
        expressions[tensor] = {name};
        statement(cppType(tensor.getType()) + " " + name + ";");
        line(llvm::formatv("{0}.SetGlobalBuffer((__gm__ {1} *){2});", name,
                           cppType(tensor.getType().getElementType()),
                           lookup(tensor.getPointer()).asOperand()));
        if (tensor.getBypassL2())
          line(name +
               ".SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);");
        return success();
      })
      .Case([&](CoreRegionOp core) {
        open(core.getKind() == CoreKind::Cube ? "if ASCEND_IS_AIC"
                                              : "if ASCEND_IS_AIV");
        LogicalResult printed = printCore(core.getRegion().front());
        close();
        return printed;
      })
      .Default([&](Operation *) { return printExpression(op); });
}

LogicalResult KernelPrinter::printAllocation(LocalTensorAutoOp allocation) {
  if (!allocation.getAddress())
    return allocation.emitOpError("has no address: plan memory first");
  LocalTensorType type = allocation.getType();
  const std::string &memory = memoryNames[type.getMemory()];
  std::string name = bindName(allocation);
  statement(llvm::formatv("auto {0} = {1}.GetWithOffset<{2}>({3}, {4});", name,
                          memory, cppType(type.getElementType()),
                          allocation.getTotalBytes() / type.getElementBytes(),
                          *allocation.getAddress()));
  return success();
}

LogicalResult KernelPrinter::printAssertion(AssertOp assertion) {
  if (matchPattern(assertion.getCondition(), m_One()))
    return success();
  if (!assertion->hasAttr(asctile::kSimulatedAssertions))
    return printCall(assertion);
  statement("TW_CHECK(" + lookup(assertion.getCondition()).text + ", " +
            cppString(assertion.getMessage()) + ");");
  return success();
}

LogicalResult KernelPrinter::printOutput(ApiCall call) {
  auto simulated = call->getAttrOfType<StringAttr>(asctile::kSimulatedFormat);
  if (!simulated)
    return printCall(call);
  std::string rest = cppString(simulated);
  for (Value operand : call->getOperands())
    rest += ", " + lookup(operand).text;
  if (auto print = dyn_cast<PrintfOp>(call.getOperation()))
    statement("TW_PRINTF(" + cppString(print.getFormat()) + ", " + rest + ");");
  else
    statement("TW_DUMP(" + rest + ");");
  return success();
}

LogicalResult KernelPrinter::printCall(ApiCall call) {
  FailureOr<std::string> text =
      expandCallFormat(call, [&](Value value) { return lookup(value); });
  if (failed(text))
    return failure();
  if (call->getNumResults() == 0) {
    for (const std::string &code : splitStatements(*text))
      statement(code);
    return success();
  }
  Value result = call->getResult(0);
  statement(llvm::formatv("const {0} {1} = {2};", cppType(result.getType()),
                          bindName(result), *text));
  return success();
}

template <typename FlagOp>
LogicalResult KernelPrinter::printFlag(FlagOp flag, StringRef function) {
  std::string index = std::to_string(flag.getId());
  if (Value slot = flag.getSlot())
    index = flag.getId() == 0 ? lookup(slot).untyped()
                              : index + " + " + lookup(slot).asOperand();
  statement(llvm::formatv("AscendC::{0}<AscendC::HardEvent::{1}>({2}[{3}]);",
                          function, eventOf(flag), eventNames[eventOf(flag)],
                          index));
  return success();
}

LogicalResult KernelPrinter::printRotation(RotationOp rotation) {
  const std::string &counter = counterNames[rotation];
  std::string turn = names.numbered("turn");
  expressions[rotation] = {turn};
  line("const int32_t " + turn + " = " + counter + ";");
  line(llvm::formatv("{0} = {1} == {2} ? 0 : {1} + 1;", counter, turn,
                     rotation.getPeriod() - 1));
  return success();
}

LogicalResult KernelPrinter::printExpression(Operation *op) {
  std::optional<Expression> expression =
      expressionOf(op, [&](Value value) { return lookup(value); }, bounds);
  if (!expression)
    return op->emitError() << "'" << op->getName() << "' is not supported on "
                           << Chip::of(op).name;
  Value result = op->getResult(0);
  // A view is formed where it is used: elsewhere its offset may be out of
  // range.
  bool isView = isa<ViewLikeOpInterface>(op) && !isa<SlotOp>(op);
  bool widensName = isa<arith::ExtSIOp>(op) &&
                    llvm::count(expression->text, '(') == 1 &&
                    !StringRef(expression->text).contains(' ');
  if (isView || widensName || isa<arith::ConstantOp>(op) ||
      (uses[result] == 1 &&
       expression->text.size() <= kLongestInlineExpression)) {
    expressions[result] = std::move(*expression);
    return success();
  }
  bool isScalar = result.getType().isIntOrIndexOrFloat();
  std::string name;
  if (isa<SlotOp>(op)) {
    name = names.named(lookup(op->getOperand(0)).text + "_slot");
    expressions[result] = {name};
  } else {
    name = bindName(result);
  }
  statement((isScalar ? "const " + cppType(result.getType()) : "auto") + " " +
            name + " = " + expression->text + ";");
  return success();
}

void KernelPrinter::declare(ValueRange variables, ValueRange initial) {
  for (auto [index, variable] : llvm::enumerate(variables)) {
    std::string value =
        initial.empty() ? "{}" : " = " + lookup(initial[index]).untyped();
    statement(cppType(variable.getType()) + " " + bindName(variable) + value +
              ";");
  }
}

/// Assigns all at once: a source that reads an assigned variable is saved
/// first.
void KernelPrinter::assign(ValueRange variables, ValueRange sources) {
  llvm::StringSet<> assigned;
  SmallVector<std::string> assignments;
  for (auto [variable, source] : llvm::zip_equal(variables, sources)) {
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

void KernelPrinter::alias(ValueRange values, ValueRange sources) {
  for (auto [value, source] : llvm::zip_equal(values, sources))
    expressions[value] = lookup(source);
}

LogicalResult KernelPrinter::printFor(scf::ForOp loop) {
  if (loop.getUnsignedCmp())
    return loop.emitError("a loop with unsigned bounds is not supported");
  declare(loop.getRegionIterArgs(), loop.getInitArgs());
  Type type = loop.getInductionVar().getType();
  std::string counter = bindName(loop.getInductionVar());
  Expression end = lookup(loop.getUpperBound()), step = lookup(loop.getStep());
  std::optional<int64_t> knownStep = getConstantIntValue(loop.getStep());
  bool cannotWrap =
      Bounds::add(bounds.of(loop.getUpperBound()), bounds.of(loop.getStep()))
          .fits(widthOf(type));
  std::string advance = knownStep == 1 ? "++" + counter
                        : cannotWrap
                            ? counter + " += " + step.untyped()
                            : llvm::formatv("{0} = tw::next({0}, {1}, {2})",
                                            counter, step.text, end.text)
                                  .str();
  open(llvm::formatv("for ({0} {1} = {2}; {1} < {3}; {4})", cppType(type),
                     counter, lookup(loop.getLowerBound()).untyped(),
                     end.digits.empty() ? end.asOperand() : end.digits,
                     advance));
  if (loop->hasAttr(kBlocksAttrName))
    declareCounters(*loop.getBody());
  if (failed(printBlock(*loop.getBody())))
    return failure();
  assign(loop.getRegionIterArgs(), loop.getYieldedValues());
  close();
  alias(loop.getResults(), loop.getRegionIterArgs());
  return success();
}

LogicalResult KernelPrinter::printIf(scf::IfOp branch) {
  declare(branch.getResults(), {});
  open("if (" + lookup(branch.getCondition()).text + ")");
  for (Block *block : {branch.thenBlock(), branch.elseBlock()}) {
    if (!block)
      continue;
    if (block == branch.elseBlock())
      close("} else {");
    if (failed(printBlock(*block)))
      return failure();
    assign(branch.getResults(), block->getTerminator()->getOperands());
  }
  close();
  return success();
}

LogicalResult KernelPrinter::printWhile(scf::WhileOp loop) {
  declare(loop.getBeforeArguments(), loop.getInits());
  declare(loop.getResults(), {});
  open("while (true)");
  if (failed(printBlock(*loop.getBeforeBody())))
    return failure();
  scf::ConditionOp condition = loop.getConditionOp();
  assign(loop.getResults(), condition.getArgs());
  line("if (!" + lookup(condition.getCondition()).asOperand() + ") break;");
  alias(loop.getAfterArguments(), loop.getResults());
  if (failed(printBlock(*loop.getAfterBody())))
    return failure();
  assign(loop.getBeforeArguments(), loop.getYieldOp().getOperands());
  close();
  return success();
}

FailureOr<PrintedKernel> KernelPrinter::print() {
  if (!kernel.getBody().hasOneBlock() || kernel.getNumResults() != 0)
    return kernel.emitError("a kernel has one block and returns nothing");
  for (Value parameter : kernel.getArguments())
    if (cppType(parameter.getType()).empty())
      return emitError(parameter.getLoc(),
                       "a kernel takes pointers and scalars, but got ")
             << parameter.getType();

  for (BlockArgument parameter : kernel.getArguments())
    if (kernel.getArgAttr(parameter.getArgNumber(), kBlocksAttrName))
      bounds.assume(parameter, {0, kMaxBlocks});

  // The suffix keeps a kernel named `abs` or `main` clear of the C library.
  PrintedKernel printed;
  printed.symbol = cppIdentifier(kernel.getName());
  if (!StringRef(printed.symbol).ends_with("_kernel"))
    printed.symbol = cppIdentifier(printed.symbol + "_kernel");
  // The simulator's entry has this name.
  if (printed.symbol == "tilewright_kernel")
    printed.symbol += "_kernel";
  for (StringRef word : {StringRef(printed.symbol), {"pipe"}, {"id"}})
    names.reserve(word);

  countUses();
  open(signature(printed.symbol));
  printMemories();
  if (failed(printCore(kernel.getBody().front())))
    return failure();
  close();

  TW_ASSERT(depth == 0, "every brace is closed");

  std::string body;
  for (const auto &[code, loc] : lines)
    body += code + "\n";
  std::vector<std::string> head = {"// Generated by Tilewright for " +
                                       Chip::of(kernel).name.str() + ".",
                                   "#include \"kernel_operator.h\"", ""};
  llvm::append_range(head, preludeFor(body));
  printed.text = llvm::join(head, "\n") + "\n" + body;
  printed.lines.assign(head.size(), kernel.getLoc());
  llvm::append_range(printed.lines, llvm::make_second_range(lines));
  TW_ASSERT(printed.lines.size() == StringRef(printed.text).count('\n'),
            "each line of the text has one location");
  return printed;
}

} // namespace

FailureOr<PrintedKernel> ascendc::printKernel(func::FuncOp kernel) {
  return KernelPrinter(kernel).print();
}
