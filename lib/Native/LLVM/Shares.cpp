// Parts a kernel at its loops, so that several threads can generate its code.

#include "Native/LLVM/Adjustments.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

using namespace llvm;
using namespace tilewright;

namespace {

/// In instructions. A function of its own costs the compiler as much as the
/// first, and a call costs the kernel under a hundredth of the second.
constexpr size_t kLeastSize = 24;
constexpr double kLeastWork = 3000;
/// A higher bound comes from the counter's type, and says nothing of the loop.
constexpr unsigned kMostTrips = 1 << 20;

size_t sizeOf(const Loop &loop) {
  size_t size = 0;
  for (BasicBlock *block : loop.blocks())
    size += block->size();
  return size;
}

/// What the back end takes, in instructions on one register.
size_t costOf(const BasicBlock &block) {
  constexpr size_t kBlockCost = 16, kRegisterBits = 256;
  size_t cost = kBlockCost;
  for (const Instruction &instruction : block)
    cost += std::max<size_t>(
        1, instruction.getType()->getPrimitiveSizeInBits().getKnownMinValue() /
               kRegisterBits);
  return cost;
}

template <typename Blocks>
size_t totalCostOf(const Blocks &blocks) {
  return sum_of(map_range(blocks, costOf), size_t(0));
}

double workOfTurn(const Loop &loop, ScalarEvolution &evolution);

double workOf(const Loop &loop, ScalarEvolution &evolution) {
  unsigned trips = evolution.getSmallConstantMaxTripCount(&loop);
  return workOfTurn(loop, evolution) *
         (trips > 0 && trips <= kMostTrips ? trips : 1);
}

double workOfTurn(const Loop &loop, ScalarEvolution &evolution) {
  auto work = double(sizeOf(loop));
  for (const Loop *inner : loop)
    work += workOf(*inner, evolution) - double(sizeOf(*inner));
  return work;
}

/// Either the loop is long, or its neighbours are.
bool hidesCall(const Loop &loop, ScalarEvolution &evolution) {
  const Loop *outer = loop.getParentLoop();
  return workOf(loop, evolution) >= kLeastWork ||
         (outer && workOfTurn(*outer, evolution) >=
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
    TargetLibraryInfoImpl known(function.getParent()->getTargetTriple());
    TargetLibraryInfo library(known);
    AssumptionCache assumptions(function);
    ScalarEvolution evolution(function, library, assumptions, dominators,
                              loops);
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
      } else if (hidesCall(loop, evolution)) {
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
