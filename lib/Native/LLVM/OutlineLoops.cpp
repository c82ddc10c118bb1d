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

double workOf(const Loop &loop, ScalarEvolution &evolution) {
  auto work = double(sizeOf(loop));
  for (const Loop *inner : loop)
    work += workOf(*inner, evolution) - double(sizeOf(*inner));
  unsigned trips = evolution.getSmallConstantMaxTripCount(&loop);
  return trips > 0 && trips <= kMostTrips ? trips * work : work;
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

} // namespace

void native::outlineLoops(Function &function) {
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
    for (SmallVector<Loop *> open(loops.begin(), loops.end()); !open.empty();) {
      const Loop &loop = *open.pop_back_val();
      if (sizeOf(loop) < kLeastSize)
        continue;
      if ((sizeOf(loop) > mostSize && !loop.isInnermost()) || hasResults(loop))
        append_range(open, loop);
      else if (workOf(loop, evolution) >= kLeastWork)
        chosen.push_back(loop.getBlocks().vec());
    }
  }
  CodeExtractorAnalysisCache cache(function);
  for (const std::vector<BasicBlock *> &blocks : chosen)
    CodeExtractor(blocks).extractCodeRegion(cache);
}
