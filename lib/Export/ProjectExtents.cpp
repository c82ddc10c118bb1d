// Writes the host function that tests an exported kernel's arguments for size.
//
// A value is *known* if no loaded data or float goes into it, and *fixed* if no
// block index, loop or branch does either. The function runs the known part of
// the kernel for each block, and tests each access whose place is known. For
// any other access the whole view must fit, if that is fixed. A loop is skipped
// when its views fit, so that a right launch seldom pays for its iterations.
// A pointer stands for the number of its parameter.

#include "Analysis/RegionFlow.h"
#include "Ascend/Emit/CppText.h"
#include "Ascend/Emit/Printer.h"
#include "Ascend/Emit/StatementPrinter.h"
#include "Dialect/AscTile/AscTile.h"
#include "Dialect/AscTile/ElementOps.h"
#include "Export/Project.h"
#include "Launch/Source.h"
#include "Pipelines/Pipelines.h"
#include "Support/CrashGuard.h"
#include "Support/Ops.h"
#include "Support/RunPasses.h"
#include "Support/Try.h"
#include "Transforms/Needs.h"
#include "Transforms/SubBlocks.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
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

void spread(SetVector<Value> &values, const Edges &edges) {
  for (size_t next = 0; next < values.size(); ++next)
    values.insert_range(edges.lookup(values[next]));
}

/// Decides which accesses are tested, and which values that takes.
class Plan {
public:
  explicit Plan(func::FuncOp kernel)
      : kernel(kernel),
        namesSubBlocks(anyWithin(kernel, asctile::isSubBlockQuery)) {
    kernel.walk([&](Block *block) {
      for (Value argument : block->getArguments())
        classify(argument);
      for (Operation &op : *block)
        for (Value result : op.getResults())
          classify(result);
    });
    spread(unknown, users);
    spread(varying, users);
    kernel.walk([&](GlobalAccessOpInterface access) { choose(access); });
    spread(needed, inputs);
  }

  bool isFixed(Value value) const {
    return !unknown.contains(value) && !varying.contains(value);
  }
  /// Whether the test can tell when the regions of `op` run.
  bool follows(Operation *op) const {
    auto loop = dyn_cast<scf::ForOp>(op);
    return isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op) &&
           !(loop && loop.getUnsignedCmp()) && areKnown(consumedBy(op));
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
    bool isPointer = isa<BaseMemRefType>(value.getType());
    if (isa<TensorOp>(op) ||
        (isPointer && isa<arith::SelectOp, func::FuncOp>(op)))
      return Values(op->getOperands());
    if (!value.getType().isIntOrIndex() ||
        ascendc::cppType(value.getType()).empty() ||
        (namesSubBlocks && isa<ascendc::GetBlockIdxOp>(op)))
      return std::nullopt;
    if (isa<func::FuncOp, ascendc::GetBlockIdxOp, ascendc::GetBlockNumOp>(op))
      return Values();
    if (op->getNumResults() == 1 &&
        (isa_and_present<arith::ArithDialect>(op->getDialect()) ||
         isa<math::AbsIOp>(op)))
      return Values(op->getOperands());
    RegionFlow flow = flowThroughRegions(value);
    if (flow.sources.empty())
      return std::nullopt;
    Values sources(consumedBy(op));
    for (OpOperand *source : flow.sources)
      sources.push_back(source->get());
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
        areKnown(place) && ShapedType::isStaticShape(access.getWindowShape());
    Values control;
    for (Operation *op = access->getParentOp(); op != kernel;
         op = op->getParentOp()) {
      if (follows(op))
        control.append(consumedBy(op));
      else
        isKnown &=
            !isa<scf::ForOp, scf::IfOp, scf::WhileOp, scf::IndexSwitchOp>(op);
    }
    if (!isKnown && !isFixed(view))
      return;
    isPlaced[access] = isKnown;
    needed.insert_range(isKnown ? place : Values{view});
    needed.insert_range(control);
  }

  Operation *kernel;
  bool namesSubBlocks;
  Edges inputs, users;
  SetVector<Value> unknown, varying;
};

class TestWriter : ascendc::StatementPrinter {
public:
  explicit TestWriter(func::FuncOp kernel)
      : StatementPrinter(kernel, /*bounds=*/nullptr), kernel(kernel),
        plan(kernel) {}

  std::string write() {
    for (StringRef word : {"arguments", "block", "blocks"})
      names.reserve(word);
    open("static inline Overrun findOverrun(const Value *arguments, int32_t "
         "blocks)");
    for (BlockArgument argument : kernel.getArguments())
      if (isa<BaseMemRefType>(argument.getType()))
        bind(argument, std::to_string(argument.getArgNumber()));
      else if (isKept(argument))
        define(argument, formatv("fromBits<{0}>(arguments[{1}].bits)",
                                 ascendc::cppType(argument.getType()),
                                 argument.getArgNumber()));
    kernel.walk([&](Operation *op) {
      if (givesFixed(op))
        printValue(op);
    });
    ifTestsMayFail(kernel, [&] {
      open("for (int32_t block = 0; block < blocks; ++block)");
      printBlock(kernel.front());
      close();
    });
    line("return {};");
    close();
    // The helpers are those of a kernel, less what puts them on the device.
    std::string prelude = ascendc::preludeFor(text);
    return llvm::join(llvm::split(prelude, "__aicore__ "), "") + text;
  }

private:
  /// A loop's result and its argument share one variable.
  bool isKept(Value value) const override {
    return llvm::any_of(flowThroughRegions(value).values,
                        [&](Value same) { return plan.needed.contains(same); });
  }
  bool givesNeeded(Operation *op) const {
    return llvm::any_of(op->getResults(), [&](Value result) {
      return plan.needed.contains(result);
    });
  }
  bool givesFixed(Operation *op) const {
    return op->getNumResults() == 1 && plan.isFixed(op->getResult(0));
  }
  std::string spell(OpFoldResult index) const {
    auto value = dyn_cast<Value>(index);
    return value ? lookup(value).untyped()
                 : std::to_string(*getConstantIntValue(index));
  }
  template <typename Range>
  std::string listOf(Range &&indices) const {
    return llvm::join(
        llvm::map_range(indices, [&](OpFoldResult i) { return spell(i); }),
        ", ");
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

  /// Makes the loop that `print` prints run only if it has to.
  void ifTestsMayFail(Operation *loop, function_ref<void()> print) {
    auto [views, isEnough] = testsIn(loop);
    if (!isEnough || views.empty())
      return print();
    auto misfits = llvm::map_range(
        views, [&](Value view) { return "!" + spell(view) + ".fits"; });
    open("if (" + llvm::join(misfits, " || ") + ")");
    print();
    close();
  }

  static bool isElement(Operation *access) {
    return isa<asctile::GetValueOp, asctile::SetValueOp,
               asctile::AtomicUpdateOp>(access);
  }

  void printView(TensorOp view) {
    RankedTensorType type = view.getType();
    line(formatv("View<{0}> {1}(arguments, {2}, {3}, {4}, {{{5}}{6});",
                 type.getRank(), bindName(view), spell(view.getBase()),
                 llvm::divideCeil(type.getElementTypeBitWidth(), 8),
                 view.getOffset() ? spell(view.getOffset()) : "0",
                 listOf(view.getMixedSizes()),
                 view.getStrides().empty()
                     ? ""
                     : ", {" + listOf(view.getStrides()) + ", 1}"));
  }

  void printValue(Operation *op) {
    if (!givesNeeded(op))
      return;
    if (auto view = dyn_cast<TensorOp>(op))
      printView(view);
    else if (isa<BaseMemRefType>(op->getResult(0).getType()))
      bind(op->getResult(0),
           formatv("(({0}) ? {1} : {2})", spell(op->getOperand(0)),
                   spell(op->getOperand(1)), spell(op->getOperand(2)))
               .str());
    else if (isa<ascendc::GetBlockIdxOp, ascendc::GetBlockNumOp>(op))
      bind(op->getResult(0),
           isa<ascendc::GetBlockIdxOp>(op) ? "block" : "blocks");
    else
      StatementPrinter::printOp(op);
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
      size = formatv("std::min<int64_t>({0}, {1})", size, spell(limit));
    return "holdsWindow({" + origin + "}, {" + llvm::join(shape, ", ") + "})";
  }

  void printRegions(Operation *op) {
    if (!givesNeeded(op) && testsIn(op).first.empty())
      return;
    if (!plan.follows(op)) {
      for (Region &region : op->getRegions())
        for (Block &block : region)
          printBlock(block);
    } else if (isa<scf::IfOp>(op)) {
      StatementPrinter::printOp(op);
    } else {
      ifTestsMayFail(op, [&] { StatementPrinter::printOp(op); });
    }
  }

  void printOp(Operation *op) override {
    if (plan.isPlaced.contains(op)) {
      auto access = cast<GlobalAccessOpInterface>(op);
      statement(formatv("if (!{0}.{1}) return {0}.overrun;",
                        spell(access.getGlobal()), testOf(access)));
    } else if (op->getNumRegions() > 0) {
      printRegions(op);
    } else if (!givesFixed(op)) {
      printValue(op);
    }
  }

  func::FuncOp kernel;
  const Plan plan;
};

} // namespace

llvm::Expected<std::string>
tilewright::writeOverrunTest(const Project &project) {
  const Kernel &kernel = project.kernel;
  Source source{project.tileIR, "kernel.mlir"};
  std::unique_ptr<ParsedModule> parsed = TW_TRY(source.parse());
  ModuleOp module = *parsed->module;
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
  TW_TRY(runGuarded(write, [&] { return source.bytes; }));
  return test;
}
