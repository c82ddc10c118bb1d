// Moves parts of a large lowered kernel into functions of their own.

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"

#define GEN_PASS_DEF_SPLITFUNCTIONSPASS
#include "Native/Passes.h"

using namespace mlir;

namespace tilewright::native {

namespace {

/// Neighbouring ops of a block, with no vector live before or after them.
struct Run {
  SmallVector<Operation *> ops;
  int64_t size = 0;
};

bool hasVector(TypeRange types) {
  return llvm::any_of(types, llvm::IsaPred<VectorType>);
}

int64_t sizeOf(Operation *root) {
  int64_t size = 0;
  root->walk([&](Operation *) { ++size; });
  return size;
}

/// The shortest runs of `block`, without its terminator.
std::vector<Run> findRuns(Block &block) {
  std::vector<Run> runs;
  DenseSet<Operation *> vectorUsers;
  for (Operation &op : block.without_terminator()) {
    if (vectorUsers.empty())
      runs.emplace_back();
    runs.back().ops.push_back(&op);
    vectorUsers.erase(&op);
    for (Value result : op.getResults())
      if (isa<VectorType>(result.getType()))
        for (Operation *user : result.getUsers())
          vectorUsers.insert(block.findAncestorOpInBlock(*user));
  }
  return runs;
}

class Splitter {
public:
  Splitter(SymbolTable &symbols, func::FuncOp kernel, int64_t partSize)
      : symbols(symbols), kernel(kernel), partSize(partSize) {}

  void split(Block &block);

private:
  void outline(ArrayRef<Operation *> ops);

  SymbolTable &symbols;
  func::FuncOp kernel;
  int64_t partSize;
};

void Splitter::split(Block &block) {
  if (hasVector(block.getArgumentTypes()) ||
      hasVector(block.getTerminator()->getOperandTypes()))
    return;
  std::vector<Run> runs = findRuns(block);
  int64_t total = 0;
  for (Run &run : runs) {
    if (run.ops.size() == 1)
      for (Region &region : run.ops.front()->getRegions())
        if (region.hasOneBlock())
          split(region.front());
    for (Operation *op : run.ops)
      run.size += sizeOf(op);
    total += run.size;
  }
  if (total <= 2 * partSize)
    return;
  Run part;
  for (const Run &run : runs) {
    // Constants stay behind, and each part gets its own.
    llvm::copy_if(run.ops, std::back_inserter(part.ops),
                  [](Operation *op) { return !isa<arith::ConstantOp>(op); });
    part.size += run.size;
    if (part.size >= partSize && !part.ops.empty())
      outline(std::exchange(part, {}).ops);
  }
}

void Splitter::outline(ArrayRef<Operation *> ops) {
  ImplicitLocOpBuilder b(ops.front()->getLoc(), kernel.getContext());
  auto part =
      func::FuncOp::create(b.getLoc(), (kernel.getName() + ".part").str(),
                           b.getFunctionType({}, {}));
  part.setPrivate();
  part->setAttr(kIsPart, b.getUnitAttr());
  symbols.insert(part);
  Block *body = part.addEntryBlock();
  OpBuilder caller(ops.back()->getNextNode());
  for (Operation *op : ops)
    op->moveBefore(body, body->end());

  IRMapping inside;
  SmallVector<Value> inputs;
  b.setInsertionPointToStart(body);
  part.walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands()) {
      Value value = use.get();
      if (!inside.contains(value)) {
        if (part.getBody().isAncestor(value.getParentRegion()))
          continue;
        if (auto constant = value.getDefiningOp<arith::ConstantOp>()) {
          b.clone(*constant, inside);
        } else {
          inside.map(value, body->addArgument(value.getType(), value.getLoc()));
          inputs.push_back(value);
        }
      }
      use.set(inside.lookup(value));
    }
  });

  auto isOutside = [&](OpOperand &use) {
    return !part->isAncestor(use.getOwner());
  };
  b.setInsertionPointToEnd(body);
  SmallVector<Value> outputs{arith::ConstantIntOp::create(b, true, 1)};
  for (Operation *op : ops)
    for (Value result : op->getResults())
      if (llvm::any_of(result.getUses(), isOutside))
        outputs.push_back(result);
  func::ReturnOp::create(b, outputs);
  part.setType(b.getFunctionType(ValueRange(inputs), ValueRange(outputs)));

  auto call = func::CallOp::create(caller, b.getLoc(), part, inputs);
  cf::AssertOp::create(caller, b.getLoc(), call.getResult(0),
                       "the block has ended");
  for (auto [output, result] : llvm::zip(outputs, call.getResults()))
    output.replaceUsesWithIf(result, isOutside);
}

} // namespace

TW_PASS(native, SplitFunctionsPass, ModuleOp module) {
  SymbolTable symbols(module);
  for (auto kernel : llvm::to_vector(module.getOps<func::FuncOp>()))
    if (kernel->hasAttr(kIsLaunched) && kernel.getBody().hasOneBlock())
      Splitter(symbols, kernel, partSize).split(kernel.front());
  return success();
}

} // namespace tilewright::native
