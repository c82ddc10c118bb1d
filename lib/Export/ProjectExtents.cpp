// Writes the host function that tests an exported kernel's arguments for size.
//
// A value is *known* if no loaded data or float goes into it, and *fixed* if no
// block index, loop or branch does either. The function runs the known part of
// the kernel for each block, and tests each access whose place is known. For
// any other access the whole view must fit, if that is fixed. A loop is skipped
// when its views fit, so that a right launch seldom pays for its iterations.

#include "Analysis/BoundsAnalysis.h"
#include "Analysis/Owners.h"
#include "Analysis/RegionFlow.h"
#include "Dialect/AscTile/AscTile.h"
#include "Dialect/AscendC/AscendC.h"
#include "Export/ProjectSources.h"
#include "Launch/Source.h"
#include "Pipelines/Pipelines.h"
#include "Support/CrashGuard.h"
#include "Support/RunPasses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tilewright;
using asctile::GlobalAccessOpInterface;
using asctile::TensorOp;
using llvm::formatv;

namespace {

using Values = SmallVector<Value, 4>;
using Edges = DenseMap<Value, Values>;

/// C++ for an op or a predicate. `a`, `b` and `c` are the operands, and in
/// upper case they are unsigned.
StringRef formulaOf(Operation *op) {
  static const llvm::StringMap<StringRef> kFormulas = {
      {"addi", "$A + $B"},
      {"subi", "$A - $B"},
      {"muli", "$A * $B"},
      {"divsi", "quotient($a, $b)"},
      {"floordivsi", "quotient($a, $b) - (dropped($a, $b) < 0)"},
      {"ceildivsi", "quotient($a, $b) + (dropped($a, $b) > 0)"},
      {"remsi", "remainderOf($a, $b)"},
      {"divui", "$b ? $A / $B : 0"},
      {"remui", "$b ? $A % $B : 0"},
      {"minsi", "std::min($a, $b)"},
      {"maxsi", "std::max($a, $b)"},
      {"minui", "std::min($A, $B)"},
      {"maxui", "std::max($A, $B)"},
      {"andi", "$a & $b"},
      {"ori", "$a | $b"},
      {"xori", "$a ^ $b"},
      {"shli", "$B < 64 ? $A << $B : 0"},
      {"shrui", "$B < 64 ? $A >> $B : 0"},
      {"shrsi", "$a >> std::min<uint64_t>($B, 63)"},
      {"absi", "$a < 0 ? 0 - $A : $A"},
      {"select", "$a ? $b : $c"},
      {"extsi", "$a"},
      {"trunci", "$a"},
      {"index_cast", "$a"},
      {"extui", "$A"},
      {"index_castui", "$A"},
      {"eq", "$a == $b"},
      {"ne", "$a != $b"},
      {"slt", "$a < $b"},
      {"sle", "$a <= $b"},
      {"sgt", "$a > $b"},
      {"sge", "$a >= $b"},
      {"ult", "$A < $B"},
      {"ule", "$A <= $B"},
      {"ugt", "$A > $B"},
      {"uge", "$A >= $B"}};
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return kFormulas.lookup(stringifyEnum(compare.getPredicate()));
  return kFormulas.lookup(op->getName().stripDialect());
}

/// What decides whether, and how often, the regions of `op` run.
Values controlOf(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return {loop.getLowerBound(), loop.getUpperBound(), loop.getStep()};
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return {loop.getConditionOp().getCondition()};
  if (isa<scf::IfOp, scf::IndexSwitchOp>(op))
    return {op->getOperand(0)};
  return {};
}

void close(SetVector<Value> &values, const Edges &edges) {
  for (size_t next = 0; next < values.size(); ++next)
    values.insert_range(edges.lookup(values[next]));
}

/// Decides which accesses are tested, and which values that takes.
class Plan {
public:
  explicit Plan(func::FuncOp kernel) : kernel(kernel) {
    kernel.walk([&](Operation *op) {
      namesSubBlocks |=
          isa<ascendc::GetSubBlockIdxOp, ascendc::GetSubBlockNumOp>(op);
    });
    kernel.walk([&](Block *block) {
      for (Value argument : block->getArguments())
        classify(argument);
      for (Operation &op : *block)
        for (Value result : op.getResults())
          classify(result);
    });
    close(unknown, users);
    close(varying, users);
    kernel.walk([&](GlobalAccessOpInterface access) { choose(access); });
    close(needed, inputs);
  }

  bool isFixed(Value value) const {
    return !unknown.contains(value) && !varying.contains(value);
  }
  /// Whether the test can tell when the regions of `op` run.
  bool follows(Operation *op) const {
    auto loop = dyn_cast<scf::ForOp>(op);
    return isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op) &&
           !(loop && loop.getUnsignedCmp()) && areKnown(controlOf(op));
  }

  SetVector<Value> needed;
  /// The accesses to test, and whether the place of each is known.
  DenseMap<Operation *, bool> isPlaced;

private:
  bool areKnown(ValueRange values) const {
    return llvm::none_of(values, [&](Value v) { return unknown.contains(v); });
  }

  std::optional<Values> inputsOf(Value value) const {
    Operation *op = ownerOf(value);
    if (auto tensor = dyn_cast<TensorOp>(op)) {
      if (ownerOf(tensor.getBase()) != kernel)
        return std::nullopt;
      return Values(op->getOperands().drop_front());
    }
    if (!value.getType().isIntOrIndex() ||
        (namesSubBlocks && isa<ascendc::GetBlockIdxOp>(op)))
      return std::nullopt;
    if (isa<func::FuncOp, arith::ConstantOp, ascendc::GetBlockIdxOp,
            ascendc::GetBlockNumOp>(op))
      return Values();
    if (!formulaOf(op).empty())
      return Values(op->getOperands());
    RegionFlow flow = flowThroughRegions(value);
    if (flow.sources.empty())
      return std::nullopt;
    Values sources = controlOf(op);
    for (OpOperand *source : flow.sources)
      sources.push_back(source->get());
    // A result is the last value of its argument.
    if (isa<scf::ForOp>(op))
      sources.push_back(flow.values.front());
    return sources;
  }

  void classify(Value value) {
    std::optional<Values> found = inputsOf(value);
    if (!found) {
      unknown.insert(value);
      return;
    }
    Operation *op = ownerOf(value);
    if (isa<ascendc::GetBlockIdxOp>(op) ||
        (op != kernel && op->getNumRegions() > 0))
      varying.insert(value);
    for (Value input : *found)
      users[input].push_back(value);
    inputs[value] = std::move(*found);
  }

  void choose(GlobalAccessOpInterface access) {
    Value view = access.getGlobal();
    Values place{view};
    llvm::append_range(place, access.getOffsets());
    llvm::append_range(place, access.getRealShape());
    bool isKnown =
        areKnown(place) && !isa<asctile::GatherOp, asctile::ScatterOp>(access);
    Values control;
    for (Operation *op = access->getParentOp(); op != kernel;
         op = op->getParentOp()) {
      if (follows(op))
        control.append(controlOf(op));
      else
        isKnown &= controlOf(op).empty();
    }
    if (!isKnown && !isFixed(view))
      return;
    isPlaced[access] = isKnown;
    needed.insert_range(isKnown ? place : Values{view});
    needed.insert_range(control);
  }

  Operation *kernel;
  bool namesSubBlocks = false;
  Edges inputs, users;
  SetVector<Value> unknown, varying;
};

class TestWriter {
public:
  explicit TestWriter(func::FuncOp kernel) : kernel(kernel), plan(kernel) {}

  std::string write() {
    for (BlockArgument argument : kernel.getArguments())
      if (isNeeded(argument))
        define(argument,
               formatv("arguments[{0}].bits", argument.getArgNumber()));
    kernel.walk([&](Operation *op) {
      if (op->getNumResults() == 1 && plan.isFixed(op->getResult(0)))
        writeValue(op);
    });
    open(skipping(kernel) + "for (int64_t block = 0; block < blocks; ++block)");
    writeBlock(kernel.front());
    close();
    line("return {};");
    return text;
  }

private:
  bool isNeeded(Value value) const { return plan.needed.contains(value); }
  bool givesNeeded(Operation *op) const {
    return llvm::any_of(op->getResults(), [&](Value v) { return isNeeded(v); });
  }
  std::string nameOf(Value value) {
    return "v" + std::to_string(
                     numbers.try_emplace(value, numbers.size()).first->second);
  }
  std::string spell(OpFoldResult index) {
    auto value = dyn_cast<Value>(index);
    return value ? nameOf(value) : std::to_string(*getConstantIntValue(index));
  }
  template <typename Range>
  std::string listOf(Range &&indices) {
    return llvm::join(
        llvm::map_range(indices, [&](OpFoldResult i) { return spell(i); }),
        ", ");
  }

  void line(const std::string &code) {
    text += std::string(2 * depth, ' ') + code + "\n";
  }
  void open(const std::string &head) {
    line(head + " {");
    ++depth;
  }
  void close() {
    --depth;
    line("}");
  }
  void define(Value value, const std::string &formula) {
    line(formatv("const int64_t {0} = wrap({1}, {2});", nameOf(value), formula,
                 widthOf(value.getType())));
  }
  void declare(ValueRange variables) {
    for (Value variable : variables)
      if (isNeeded(variable))
        line("int64_t " + nameOf(variable) + " = 0;");
  }
  /// All at once, since an iteration may swap its values.
  void assign(ValueRange variables, ValueRange values) {
    SmallVector<OpFoldResult> to, from;
    for (auto [variable, value] : llvm::zip(variables, values))
      if (isNeeded(variable))
        to.push_back(variable), from.push_back(value);
    if (!to.empty())
      line(formatv("std::tie({0}) = std::make_tuple({1});", listOf(to),
                   listOf(from)));
  }

  /// The views that `op` tests, and whether it is enough that they all fit.
  std::pair<SetVector<Value>, bool> testsIn(Operation *op) const {
    SetVector<Value> views;
    bool isEnough = !givesNeeded(op);
    op->walk([&](GlobalAccessOpInterface access) {
      if (!plan.isPlaced.contains(access))
        return;
      views.insert(access.getGlobal());
      isEnough &= plan.isFixed(access.getGlobal()) &&
                  !(plan.isPlaced.at(access) && isElement(access));
    });
    return {views, isEnough};
  }

  /// What to put before a loop, so that it runs only if it has to.
  std::string skipping(Operation *loop) {
    auto [views, isEnough] = testsIn(loop);
    if (!isEnough || views.empty())
      return "";
    auto misfits = llvm::map_range(
        views, [&](Value view) { return "!" + nameOf(view) + ".fits"; });
    return "if (" + llvm::join(misfits, " || ") + ") ";
  }

  static bool isElement(Operation *access) {
    return isa<asctile::GetValueOp, asctile::SetValueOp>(access);
  }

  void writeView(TensorOp view) {
    RankedTensorType type = view.getType();
    line(formatv("View<{0}> {1}(arguments, {2}, {3}, {4}, {{{5}}{6});",
                 type.getRank(), nameOf(view),
                 cast<BlockArgument>(view.getBase()).getArgNumber(),
                 llvm::divideCeil(type.getElementTypeBitWidth(), 8),
                 view.getOffset() ? nameOf(view.getOffset()) : "0",
                 listOf(view.getMixedSizes()),
                 view.getStrides().empty()
                     ? ""
                     : ", {" + listOf(view.getStrides()) + ", 1}"));
  }

  void writeValue(Operation *op) {
    if (!givesNeeded(op))
      return;
    Value result = op->getResult(0);
    if (auto view = dyn_cast<TensorOp>(op))
      return writeView(view);
    if (std::optional<int64_t> constant = getConstantIntValue(result))
      return define(result, formatv("{0}u", uint64_t(*constant)));
    if (op->getNumOperands() == 0)
      return define(result,
                    isa<ascendc::GetBlockIdxOp>(op) ? "block" : "blocks");
    SmallVector<StringRef> parts;
    formulaOf(op).split(parts, '$');
    std::string formula = parts.front().str();
    for (StringRef part : llvm::drop_begin(parts)) {
      Value operand = op->getOperand(llvm::toLower(part[0]) - 'a');
      formula += llvm::isLower(part[0])
                     ? nameOf(operand)
                     : formatv("unsignedOf({0}, {1})", nameOf(operand),
                               widthOf(operand.getType()))
                           .str();
      formula += part.drop_front();
    }
    define(result, formula);
  }

  std::string testOf(GlobalAccessOpInterface access) {
    if (!plan.isPlaced.at(access))
      return "fits";
    std::string origin = listOf(access.getOffsets());
    if (isElement(access))
      return "holdsElement({" + origin + "})";
    SmallVector<std::string> shape;
    for (int64_t size : access.getWindowShape())
      shape.push_back(std::to_string(size));
    OperandRange limits = access.getRealShape();
    for (auto [size, limit] :
         llvm::zip(MutableArrayRef(shape).take_back(limits.size()), limits))
      size = formatv("std::min<int64_t>({0}, {1})", size, nameOf(limit));
    return "holdsWindow({" + origin + "}, {" + llvm::join(shape, ", ") + "})";
  }

  void writeFor(scf::ForOp loop) {
    declare(loop.getRegionIterArgs());
    declare(loop.getResults());
    assign(loop.getRegionIterArgs(), loop.getInitArgs());
    open(skipping(loop) +
         formatv("for (int64_t {0} = {1}; {0} < {2} && {3} > 0; "
                 "{0} = nextIndex({0}, {3}, {2}))",
                 nameOf(loop.getInductionVar()), nameOf(loop.getLowerBound()),
                 nameOf(loop.getUpperBound()), nameOf(loop.getStep()))
             .str());
    writeBlock(*loop.getBody());
    assign(loop.getRegionIterArgs(), loop.getYieldedValues());
    close();
    assign(loop.getResults(), loop.getRegionIterArgs());
  }

  void writeWhile(scf::WhileOp loop) {
    scf::ConditionOp condition = loop.getConditionOp();
    declare(loop.getBeforeArguments());
    declare(loop.getAfterArguments());
    declare(loop.getResults());
    assign(loop.getBeforeArguments(), loop.getInits());
    open(skipping(loop) + "for (;;)");
    writeBlock(*loop.getBeforeBody());
    assign(loop.getResults(), condition.getArgs());
    line("if (!" + nameOf(condition.getCondition()) + ") break;");
    assign(loop.getAfterArguments(), condition.getArgs());
    writeBlock(*loop.getAfterBody());
    assign(loop.getBeforeArguments(), loop.getYieldOp().getOperands());
    close();
  }

  void writeIf(scf::IfOp branch) {
    declare(branch.getResults());
    std::string head = "if (" + nameOf(branch.getCondition()) + ")";
    for (Region &arm : branch->getRegions()) {
      if (arm.empty())
        continue;
      open(std::exchange(head, "else"));
      writeBlock(arm.front());
      assign(branch.getResults(), arm.front().getTerminator()->getOperands());
      close();
    }
  }

  void writeRegions(Operation *op) {
    if (!givesNeeded(op) && testsIn(op).first.empty())
      return;
    if (!plan.follows(op)) {
      for (Region &region : op->getRegions())
        for (Block &block : region)
          writeBlock(block);
    } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
      writeFor(loop);
    } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
      writeIf(branch);
    } else {
      writeWhile(cast<scf::WhileOp>(op));
    }
  }

  void writeBlock(Block &block) {
    for (Operation &op : block) {
      if (plan.isPlaced.contains(&op)) {
        auto access = cast<GlobalAccessOpInterface>(op);
        line(formatv("if (!{0}.{1}) return {0}.overrun;",
                     nameOf(access.getGlobal()), testOf(access)));
      } else if (op.getNumRegions() > 0) {
        writeRegions(&op);
      } else if (op.getNumResults() == 1 && !plan.isFixed(op.getResult(0))) {
        writeValue(&op);
      }
    }
  }

  func::FuncOp kernel;
  const Plan plan;
  DenseMap<Value, size_t> numbers;
  std::string text;
  int depth = 1;
};

} // namespace

llvm::Expected<std::string>
tilewright::writeOverrunTest(const Project &project) {
  const Kernel &kernel = project.kernel;
  Source source{project.tileIR, "kernel.mlir"};
  llvm::Expected<std::unique_ptr<ParsedModule>> parsed = source.parse();
  if (!parsed)
    return parsed.takeError();
  ModuleOp module = *(*parsed)->module;
  isolateKernel(module.lookupSymbol<func::FuncOp>(kernel.name), Aliasing());

  DiagnosticCollector diagnostics(module.getContext());
  PassManager passes(module->getName());
  Schedule schedule(passes, project.options);
  addImportStage(schedule);
  schedule.cleanUp();
  std::string test;
  auto write = [&]() -> llvm::Error {
    if (failed(runPasses(passes, module)))
      return diagnostics.takeError();
    test = TestWriter(module.lookupSymbol<func::FuncOp>(kernel.name)).write();
    return llvm::Error::success();
  };
  if (llvm::Error error = runGuarded(write, [&] { return source.bytes; }))
    return error;
  return test;
}
