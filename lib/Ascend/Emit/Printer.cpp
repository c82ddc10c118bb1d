// Prints a planned `ascendc` function as an Ascend C kernel: the frame that
// takes memory and event ids from a TPipe, and the calls.

#include "Ascend/Emit/Printer.h"

#include "Ascend/Emit/CppText.h"
#include "Ascend/Emit/Prelude.h"
#include "Ascend/Emit/StatementPrinter.h"
#include "Ascend/Kernel.h"
#include "Dialect/AscTile/Debugging.h"
#include "Dialect/AscendC/Instructions.h"
#include "Support/Assert.h"
#include "Support/Ops.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <map>

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

namespace {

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

class KernelPrinter : StatementPrinter {
public:
  KernelPrinter(func::FuncOp kernel, BoundsAnalysis &bounds)
      : StatementPrinter(kernel, &bounds), kernel(kernel) {}

  FailureOr<PrintedKernel> print();

private:
  void statement(const Twine &code) override;
  void countUses();
  std::string signature(StringRef symbol);
  void printMemories();
  void declareCounters(Block &block);
  void printCore(Block &block);
  void printBlock(Block &block) override;
  void printOp(Operation *op) override;
  void printAllocation(LocalTensorAutoOp allocation);
  void printGlobalTensor(GlobalTensorOp tensor);
  void printAssertion(AssertOp assertion);
  void printOutput(ApiCall call);
  void printCall(ApiCall call);
  void printRotation(RotationOp rotation);
  template <typename FlagOp>
  void printFlag(FlagOp flag, StringRef function);

  func::FuncOp kernel;
  std::map<Memory, std::string> memoryNames;
  std::map<std::string, std::string> eventNames;
  /// The variable that holds the next value of each rotation.
  DenseMap<Operation *, std::string> counterNames;
  std::string lastSourceLine;
};

/// The first statement from each source line gets a comment that names it.
void KernelPrinter::statement(const Twine &code) {
  if (auto source = here->findInstanceOf<FileLineColRange>()) {
    std::string sourceLine =
        cppComment(llvm::sys::path::filename(source.getFilename())) + ":" +
        std::to_string(source.getStartLine());
    if (std::exchange(lastSourceLine, sourceLine) != sourceLine)
      line("// " + sourceLine);
  }
  line(code);
}

/// Walks backwards, so that what only feeds unprinted operands is dropped too.
void KernelPrinter::countUses() {
  SmallVector<Operation *> ops = collectInOrder(kernel);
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
  bool usesCube = allocatesOnCube(kernel);
  bool waitsForAll = anyWithin(kernel, llvm::IsaPred<SyncAllOp>);
  bool polls = anyWithin(kernel, llvm::IsaPred<DataSyncBarrierOp>);
  std::string kind = usesCube ? "__cube__" : "__vector__";
  if (anyWithin(kernel, llvm::IsaPred<CoreRegionOp>))
    kind = llvm::formatv("__mix__(1, {0})", vectorCoresOf(kernel));
  else if (waitsForAll)
    kind = usesCube ? "__mix__(1, 0)" : "__mix__(0, 1)";

  SmallVector<std::string> parameters;
  for (Value parameter : kernel.getArguments()) {
    std::string type = cppType(parameter.getType()), name = bindName(parameter);
    // The host's code sees this list too, and can hold no bfloat16_t.
    if (parameter.getType().isBF16()) {
      bind(parameter, "tw::bit_cast<bfloat16_t>(" + name + ")");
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
void KernelPrinter::printCore(Block &block) {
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
  printBlock(block);
  here = block.getParentOp()->getLoc();
  if (!counts.empty())
    line("");
  for (const auto &[event, ids] : counts)
    line(llvm::formatv(
        "for (auto id : {0}) pipe.ReleaseEventID<AscendC::HardEvent::{1}>(id);",
        eventNames[event], event));
  eventNames = std::move(outerNames);
}

void KernelPrinter::printBlock(Block &block) {
  if (isa<scf::ForOp>(block.getParentOp()) &&
      block.getParentOp()->hasAttr(kBlocksAttrName))
    declareCounters(block);
  StatementPrinter::printBlock(block);
}

void KernelPrinter::printOp(Operation *op) {
  if (op->getNumResults() == 1 && op->getNumRegions() == 0 &&
      wouldOpBeTriviallyDead(op) && !uses.contains(op->getResult(0)))
    return;
  for (Type type : op->getResultTypes())
    if (cppType(type).empty()) {
      status = unsupported(op, "'", op->getName(), "' on ", type);
      return;
    }
  TypeSwitch<Operation *>(op)
      .Case([&](LocalTensorAutoOp buffer) { printAllocation(buffer); })
      .Case([&](GlobalTensorOp tensor) { printGlobalTensor(tensor); })
      .Case([&](AssertOp assertion) { printAssertion(assertion); })
      .Case<PrintfOp, DumpTensorOp>([&](auto call) { printOutput(call); })
      .Case([&](ApiCall call) { printCall(call); })
      .Case([&](SetFlagOp flag) { printFlag(flag, "SetFlag"); })
      .Case([&](WaitFlagOp flag) { printFlag(flag, "WaitFlag"); })
      .Case([&](RotationOp rotation) { printRotation(rotation); })
      .Case([&](CoreRegionOp core) {
        open(core.getKind() == CoreKind::Cube ? "if ASCEND_IS_AIC"
                                              : "if ASCEND_IS_AIV");
        printCore(core.getRegion().front());
        close();
      })
      .Default([&](Operation *) { StatementPrinter::printOp(op); });
}

void KernelPrinter::printGlobalTensor(GlobalTensorOp tensor) {
  Expression pointer = lookup(tensor.getPointer());
  std::string name = bind(tensor, names.named(pointer.text + "_gm"));
  statement(cppType(tensor.getType()) + " " + name + ";");
  line(llvm::formatv("{0}.SetGlobalBuffer((__gm__ {1} *){2});", name,
                     cppType(elementOf(tensor)), pointer.asOperand()));
  if (tensor.getBypassL2())
    line(name + ".SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);");
}

void KernelPrinter::printAllocation(LocalTensorAutoOp allocation) {
  if (!allocation.getAddress()) {
    status = allocation.emitOpError("has no address: plan memory first");
    return;
  }
  LocalTensorType type = allocation.getType();
  const std::string &memory = memoryNames[type.getMemory()];
  std::string name = bindName(allocation);
  statement(llvm::formatv("auto {0} = {1}.GetWithOffset<{2}>({3}, {4});", name,
                          memory, cppType(type.getElementType()),
                          allocation.getTotalBytes() / type.getElementBytes(),
                          *allocation.getAddress()));
}

void KernelPrinter::printAssertion(AssertOp assertion) {
  if (matchPattern(assertion.getCondition(), m_One()))
    return;
  if (!assertion->hasAttr(asctile::kSimulatedAssertions))
    return printCall(assertion);
  statement("TW_CHECK(" + lookup(assertion.getCondition()).text + ", " +
            cppString(assertion.getMessage()) + ");");
}

void KernelPrinter::printOutput(ApiCall call) {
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
}

void KernelPrinter::printCall(ApiCall call) {
  auto expand = [&](StringRef format) {
    return expandCallFormat(format, call,
                            [&](Value value) { return lookup(value); });
  };
  std::string format = call.getCallFormat(), pending;
  // The vendor's index counts the cores of one kind, not the blocks.
  if (auto core = call->getParentOfType<CoreRegionOp>();
      isa<GetBlockIdxOp>(*call) && core && core.getKind() == CoreKind::Vector &&
      vectorCoresOf(kernel) > 1)
    format += " / " + std::to_string(vectorCoresOf(kernel));
  if (call->getNumResults() > 0)
    return define(call->getResult(0), expand(format));
  StringRef rest = format;
  bool isBlock = rest.consume_front("{ ") && rest.consume_back("; }");
  if (isBlock)
    statement("{");
  for (StringRef piece : llvm::split(rest, "; ")) {
    pending += piece.str() + "; ";
    // The semicolons in the head of a `for` end no statement.
    if (llvm::count(pending, '(') == llvm::count(pending, ')'))
      statement((isBlock ? "  " : "") +
                expand(StringRef(std::exchange(pending, "")).rtrim()));
  }
  if (isBlock)
    line("}");
}

template <typename FlagOp>
void KernelPrinter::printFlag(FlagOp flag, StringRef function) {
  std::string index = std::to_string(flag.getId());
  if (Value slot = flag.getSlot())
    index = flag.getId() == 0 ? lookup(slot).untyped()
                              : index + " + " + lookup(slot).asOperand();
  statement(llvm::formatv("AscendC::{0}<AscendC::HardEvent::{1}>({2}[{3}]);",
                          function, eventOf(flag), eventNames[eventOf(flag)],
                          index));
}

void KernelPrinter::printRotation(RotationOp rotation) {
  const std::string &counter = counterNames[rotation];
  std::string turn = bind(rotation, names.numbered("turn"));
  line("const int32_t " + turn + " = " + counter + ";");
  line(llvm::formatv("{0} = {1} == {2} ? 0 : {1} + 1;", counter, turn,
                     rotation.getPeriod() - 1));
}

FailureOr<PrintedKernel> KernelPrinter::print() {
  if (!kernel.getBody().hasOneBlock() || kernel.getNumResults() != 0)
    return kernel.emitError("a kernel has one block and returns nothing");
  for (Value parameter : kernel.getArguments())
    if (cppType(parameter.getType()).empty())
      return emitError(parameter.getLoc(),
                       "a kernel takes pointers and scalars, but got ")
             << parameter.getType();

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
  printCore(kernel.getBody().front());
  close();
  if (failed(status))
    return failure();

  std::string head = "// Generated by Tilewright for " +
                     Chip::of(kernel).name.str() +
                     ".\n#include \"kernel_operator.h\"\n\n" + preludeFor(text);
  printed.text = head + text;
  printed.lines.assign(llvm::count(head, '\n'), kernel.getLoc());
  llvm::append_range(printed.lines, locations);
  TW_ASSERT(printed.lines.size() == StringRef(printed.text).count('\n'),
            "each line of the text has one location");
  return printed;
}

} // namespace

FailureOr<PrintedKernel> ascendc::printKernel(func::FuncOp kernel) {
  BoundsAnalysis bounds;
  for (BlockArgument parameter : kernel.getArguments())
    if (kernel.getArgAttr(parameter.getArgNumber(), kBlocksAttrName))
      bounds.assume(parameter, {0, kMaxBlocks});
  return KernelPrinter(kernel, bounds).print();
}
