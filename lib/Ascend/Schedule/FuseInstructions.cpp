// Joins two vector instructions into one that gives the same bits.

#include "Ascend/Schedule/Buffers.h"
#include "Dialect/AscendC/VectorOps.h"
#include "Support/Remarks.h"
#include "Target/Chip.h"

#define GEN_PASS_DEF_FUSEINSTRUCTIONSPASS
#include "Ascend/Schedule/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

namespace {

struct Fusion {
  Opcode first, second;
  FusedOpcode fused;
  Instruction needs;
};

constexpr Fusion kFusions[] = {
    {Opcode::Add, Opcode::Relu, FusedOpcode::AddRelu, Instruction::AddRelu},
    {Opcode::Sub, Opcode::Relu, FusedOpcode::SubRelu, Instruction::SubRelu},
    {Opcode::Sub, Opcode::Abs, FusedOpcode::AbsSub, Instruction::AbsSub},
    {Opcode::Sub, Opcode::Exp, FusedOpcode::ExpSub, Instruction::ExpSub},
};

/// Whether a call between `first` and `second` may change what `first` read.
bool mayWriteBetween(Operation *first, Operation *second) {
  for (Operation *op = first->getNextNode(); op != second;
       op = op->getNextNode())
    if (!isa<LocalTensorAutoOp, AssertOp>(op) && !isMemoryEffectFree(op))
      return true;
  return false;
}

/// The instruction whose result only `second` reads, if it comes just before.
Level2Op findProducer(Level2Op second) {
  auto between = second.getInputs().front().getDefiningOp<LocalTensorAutoOp>();
  if (!between || !between->getResult(0).hasNUses(2))
    return nullptr;
  for (Operation *user : between->getUsers()) {
    auto first = dyn_cast<Level2Op>(user);
    if (first && first != second && first.getDst() == between &&
        first->getBlock() == second->getBlock() &&
        first->isBeforeInBlock(second) && !mayWriteBetween(first, second))
      return first;
  }
  return nullptr;
}

void fuse(Level2Op second) {
  Level2Op first = findProducer(second);
  if (!first || first.getCount() != second.getCount())
    return;
  Type element = bufferType(second.getDst()).getElementType();
  const Fusion *fusion = llvm::find_if(kFusions, [&](const Fusion &fusion) {
    return fusion.first == first.getOpcode() &&
           fusion.second == second.getOpcode() &&
           Chip::of(second).has(fusion.needs, element);
  });
  Value result = traceView(second.getDst()).root;
  if (fusion == std::end(kFusions) ||
      llvm::any_of(first.getInputs(), [&](Value input) {
        return traceView(input).root == result;
      }))
    return;
  remarkDone(second.getLoc(), "fused",
             "this op and the one before it are one instruction, " +
                 stringifyEnum(fusion->fused));
  OpBuilder builder(second);
  FusedL2Op::create(builder, second.getLoc(), second.getDst(),
                    first.getInputs()[0], first.getInputs()[1],
                    second.getCount(), fusion->fused);
  Operation *between = first.getDst().getDefiningOp();
  second->erase();
  first->erase();
  between->erase();
}

} // namespace

TW_PASS(ascendc, FuseInstructionsPass, func::FuncOp function) {
  function.walk([](Level2Op op) {
    if (isa<ReluL2Op, AbsL2Op, ExpL2Op>(op))
      fuse(op);
  });
  return success();
}
