// Lets an element-wise instruction overwrite an input that dies.

#include "Ascend/Schedule/InPlace.h"

#include "Ascend/CallBuilder.h"

#define GEN_PASS_DEF_COMPUTEINPLACEPASS
#include "Ascend/Schedule/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

/// Whether element i of the destination depends on no other element of `input`
/// than i.
static bool isLaneWise(OpOperand &input) {
  Operation *call = input.getOwner();
  unsigned index = input.getOperandNumber();
  if (isa<Level2Op, FusedL2Op, CastL2Op>(call))
    return true;
  if (isa<SelectL2Op, SelectL0Op>(call))
    return index != 1; // The packed bits.
  auto strided = dyn_cast<VectorL0Op>(call);
  if (!strided)
    return false;
  ArrayRef<int64_t> blocks = strided.getBlockStrides();
  ArrayRef<int64_t> repeats = strided.getRepeatStrides();
  return blocks[index] == 1 && blocks[0] == 1 && repeats[index] == repeats[0] &&
         repeats[0] > 0;
}

/// Whether two views of different buffers start equally far into them.
static bool startAlike(Value a, Value b) {
  View first = traceView(a), second = traceView(b);
  if (first.isExact && second.isExact)
    return first.begin == second.begin;
  auto partOfA = a.getDefiningOp<SubIndexOp>();
  auto partOfB = b.getDefiningOp<SubIndexOp>();
  return partOfA && partOfB && partOfA.getOffset() == partOfB.getOffset() &&
         startAlike(partOfA.getSource(), partOfB.getSource());
}

/// Whether `call` is in `block`, or else is all that some loops there do to
/// cover a tile part by part.
static bool coversOnce(Operation *call, Block *block) {
  for (Operation *op = call; op->getBlock() != block; op = op->getParentOp()) {
    if (!op->getParentOp()->hasAttr(kIndependentAttrName) ||
        !llvm::all_of(*op->getBlock(), [&](Operation &other) {
          return &other == op || isMemoryEffectFree(&other);
        }))
      return false;
  }
  return true;
}

bool ascendc::mayOverwrite(Operation *call, Value result, Value input) {
  if (call->getNumOperands() == 0 || !isBuffer(call->getOperand(0)))
    return false;
  Value dst = call->getOperand(0);
  if (traceView(dst).root != result)
    return false;
  return llvm::all_of(call->getOpOperands().drop_front(), [&](OpOperand &use) {
    auto type = dyn_cast<LocalTensorType>(use.get().getType());
    if (!type)
      return true;
    View read = traceView(use.get());
    if (read.root != input)
      return read.root != result;
    return startAlike(use.get(), dst) && isLaneWise(use) &&
           type.getElementBytes() == bufferType(dst).getElementBytes();
  });
}

static bool isLoadedAndStored(PipeSet pipes) {
  return (pipes & setOf(Pipe::MTE2)) && (pipes & setOf(Pipe::MTE3));
}

llvm::MapVector<LocalTensorAutoOp, LocalTensorAutoOp>
ascendc::findInPlaceChains(const Buffers &buffers, bool joinTransfers) {
  // In the order of their first calls, so that an input's chain is known.
  auto results = llvm::filter_to_vector<0>(buffers, [](const auto &entry) {
    return entry.second.isPlain() &&
           coversOnce(entry.second.firstCall, entry.first->getBlock());
  });
  std::ranges::sort(results, {},
                    [](auto &entry) { return entry.second.lifetime.first; });

  llvm::MapVector<LocalTensorAutoOp, LocalTensorAutoOp> heads;
  DenseMap<LocalTensorAutoOp, PipeSet> chainPipes;
  for (auto [result, buffer] : results) {
    Operation *call = buffer.firstCall;
    for (Value operand : call->getOperands()) {
      if (!isBuffer(operand))
        continue;
      LocalTensorAutoOp input = traceView(operand).allocation();
      if (!input || input == result || input->getBlock() != result->getBlock())
        continue;
      Buffer dying = buffers.lookup(input);
      if (!dying.isPlain() || dying.lastCall != call ||
          dying.firstCall == call ||
          blockBytesOf(input) != blockBytesOf(result) ||
          !mayOverwrite(call, result, input))
        continue;
      LocalTensorAutoOp head = heads.contains(input) ? heads[input] : input;
      PipeSet pipes = chainPipes.lookup(head) | dying.pipes | buffer.pipes;
      if (!joinTransfers && isLoadedAndStored(pipes))
        continue;
      chainPipes[head] = pipes;
      heads[result] = head;
      break;
    }
  }
  return heads;
}

void ascendc::computeInPlace(Operation *function) {
  Buffers buffers = findBuffers(function, Timeline(function));
  for (auto [result, head] :
       findInPlaceChains(buffers, /*joinTransfers=*/false)) {
    if (result->isBeforeInBlock(head))
      head->moveBefore(result);
    replaceBuffer(result, head);
  }
}

TW_PASS(ascendc, ComputeInPlacePass, func::FuncOp function) {
  computeInPlace(function);
  return success();
}
