// Parts a kernel at its loops, so that several threads can generate its code.

#include "Native/LLVM/Adjustments.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

using namespace llvm;
using namespace tilewright;

namespace {

/// In instructions. A function of its own costs the compiler as much as the
/// first, and a call costs the kernel under a hundredth of the second.
constexpr size_t kLeastSize = 24;
constexpr double kLeastWork = 3000;
constexpr double kUnknown = INFINITY;

size_t sizeOf(const Loop &loop) {
  size_t size = 0;
  for (BasicBlock *block : loop.blocks())
    size += block->size();
  return size;
}

/// What the back end takes, in scalar instructions.
size_t costOf(const BasicBlock &block) {
  constexpr size_t kBlockCost = 24, kFunctionCost = 48, kRegisterCost = 3,
                   kRegisterBits = 256;
  size_t cost = kBlockCost + (block.isEntryBlock() ? kFunctionCost : 0);
  for (const Instruction &instruction : block) {
    TypeSize bits = instruction.getType()->getPrimitiveSizeInBits();
    cost += std::max<size_t>(1, kRegisterCost * bits.getKnownMinValue() /
                                    kRegisterBits);
  }
  return cost;
}

template <typename Blocks>
size_t totalCostOf(const Blocks &blocks) {
  return sum_of(map_range(blocks, costOf), size_t(0));
}

/// About the most that a loop's bound can be. Tiles are clipped by a minimum
/// with their size, which this finds far sooner than scalar evolution does.
double mostOf(const Value *bound, int depth = 12) {
  if (auto *constant = dyn_cast<ConstantInt>(bound))
    return constant->getValue().signedRoundToDouble();
  auto *step = dyn_cast<Instruction>(bound);
  if (!step || depth == 0)
    return kUnknown;
  auto of = [&](unsigned at) {
    return mostOf(step->getOperand(at), depth - 1);
  };
  if (auto *extreme = dyn_cast<MinMaxIntrinsic>(step))
    return extreme->isMin() ? std::min(of(0), of(1)) : std::max(of(0), of(1));
  switch (step->getOpcode()) {
  case Instruction::Select:
    return std::max(of(1), of(2));
  case Instruction::Add:
    return of(0) + of(1);
  case Instruction::Mul:
    return of(0) * of(1);
  case Instruction::SDiv:
  case Instruction::UDiv:
    return of(0) / of(1);
  case Instruction::Sub:
  case Instruction::And:
  case Instruction::SExt:
    return of(0);
  default:
    return kUnknown;
  }
}

/// For a loop as `scf.for` leaves it; 1 if the trips are not bounded.
double tripsOf(const Loop &loop) {
  using namespace PatternMatch;
  Value *counter = nullptr, *bound = nullptr;
  const APInt *step = nullptr;
  if (!loop.getLoopLatch() ||
      !match(loop.getHeader()->getTerminator(),
             m_Br(m_ICmp(m_Value(counter), m_Value(bound)), m_BasicBlock(),
                  m_BasicBlock())))
    return 1;
  auto *carried = dyn_cast<PHINode>(counter);
  if (!carried || carried->getParent() != loop.getHeader() ||
      !match(carried->getIncomingValueForBlock(loop.getLoopLatch()),
             m_Add(m_Specific(carried), m_APInt(step))))
    return 1;
  // One that goes on from an earlier loop takes only what that has left.
  bool isTail = none_of(carried->incoming_values(), IsaPred<ConstantInt>);
  double trips = mostOf(bound) / step->signedRoundToDouble();
  return !isTail && std::isfinite(trips) ? std::max(trips, 1.0) : 1;
}

double workOfTurn(const Loop &loop) {
  auto work = double(sizeOf(loop));
  for (const Loop *inner : loop)
    work += workOfTurn(*inner) * tripsOf(*inner) - double(sizeOf(*inner));
  return work;
}

/// Either the loop is long, or its neighbours are.
bool hidesCall(const Loop &loop) {
  const Loop *outer = loop.getParentLoop();
  return workOfTurn(loop) * tripsOf(loop) >= kLeastWork ||
         (outer && workOfTurn(*outer) >=
                       kLeastWork * double(outer->getSubLoops().size()));
}

/// An outlined loop would store such a value in each of its turns.
bool hasResults(const Loop &loop) {
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block)
      for (User *user : instruction.users())
        if (!loop.contains(cast<Instruction>(user)))
          return true;
  return false;
}

/// Until what is left of `function` costs about `wanted`.
void outlineLoops(Function &function, size_t wanted) {
  std::vector<std::vector<BasicBlock *>> chosen;
  {
    DominatorTree dominators(function);
    LoopInfo loops(dominators);
    size_t mostSize = function.getInstructionCount() / 3;
    size_t left = totalCostOf(function);
    for (SmallVector<Loop *> open(loops.begin(), loops.end()); !open.empty();) {
      // The largest first, which makes the fewest functions.
      llvm::sort(open,
                 [](Loop *a, Loop *b) { return sizeOf(*a) < sizeOf(*b); });
      const Loop &loop = *open.pop_back_val();
      if (sizeOf(loop) < kLeastSize || left <= wanted)
        break;
      if ((sizeOf(loop) > mostSize && !loop.isInnermost()) ||
          hasResults(loop)) {
        append_range(open, loop);
      } else if (hidesCall(loop)) {
        chosen.push_back(loop.getBlocks().vec());
        left -= totalCostOf(make_pointee_range(loop.blocks()));
      }
    }
  }
  CodeExtractorAnalysisCache cache(function);
  for (const std::vector<BasicBlock *> &blocks : chosen)
    CodeExtractor(blocks).extractCodeRegion(cache);
}

} // namespace

void native::keepShare(Module &module, size_t index, size_t count) {
  auto functionsByCost = [&] {
    SmallVector<std::pair<size_t, Function *>> functions;
    for (Function &function : module)
      if (!function.isDeclaration())
        functions.emplace_back(totalCostOf(function), &function);
    llvm::sort(functions, less_first());
    return functions;
  };
  auto whole = functionsByCost();
  size_t fair = sum_of(make_first_range(whole), size_t(0)) / count;
  for (auto [cost, function] : whole)
    if (cost > fair)
      outlineLoops(*function, fair);
  // The largest first. Every share makes the same deal.
  std::vector<size_t> loads(count);
  auto parts = functionsByCost();
  for (auto [cost, function] : reverse(parts)) {
    auto lightest = min_element(loads);
    *lightest += cost;
    function->setLinkage(GlobalValue::ExternalLinkage);
    if (lightest != loads.begin() + index)
      function->deleteBody();
  }
}
