// LLVM's passes over a kernel. Its loops are already vectorised and unrolled,
// so what is left is to tidy them.

#include "Native/LLVM/Adjustments.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/SimplifyQuery.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Scalar/LoopStrengthReduce.h"
#include "llvm/Transforms/Utils/LoopRotationUtils.h"

using namespace llvm;
using namespace tilewright;

namespace {

/// An x86 address holds a base, a scaled counter and an offset. That serves a
/// loop of vectors, unless it multiplies or runs short of registers. Beside a
/// call nothing counts.
bool gainsByReduction(const Loop *loop) {
  constexpr size_t kFreeRegisters = 8;
  bool hasVectors = false, multiplies = false;
  SmallPtrSet<Value *, 16> held;
  for (BasicBlock *block : loop->blocks())
    for (Instruction &instruction : *block) {
      if (isa<CallInst>(instruction) && !isa<IntrinsicInst>(instruction))
        return false;
      bool isVector = instruction.getType()->isVectorTy();
      hasVectors |= isVector;
      multiplies |= !isVector &&
                    !loop->hasLoopInvariantOperands(&instruction) &&
                    is_contained({Instruction::Mul, Instruction::Shl},
                                 instruction.getOpcode());
      for (Value *operand : instruction.operands())
        if (operand->getType()->isIntOrPtrTy() && !isa<Constant>(operand) &&
            loop->isLoopInvariant(operand))
          held.insert(operand);
    }
  return loop->isInnermost() &&
         (multiplies || !hasVectors || held.size() > kFreeRegisters);
}

/// On all loops, strength reduction takes a quarter of code generation.
struct ReduceStrength : PassInfoMixin<ReduceStrength> {
  PreservedAnalyses run(Loop &loop, LoopAnalysisManager &analyses,
                        LoopStandardAnalysisResults &results,
                        LPMUpdater &updater) {
    return gainsByReduction(&loop)
               ? LoopStrengthReducePass().run(loop, analyses, results, updater)
               : PreservedAnalyses::all();
  }
};

/// Moves each loop's test to its end. LLVM's own pass also updates analyses
/// that nothing has asked for, in a time that grows with the square of the
/// nest.
struct RotateLoops : PassInfoMixin<RotateLoops> {
  PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
    constexpr unsigned kMostCopiedInstructions = 16;
    auto &loops = analyses.getResult<LoopAnalysis>(function);
    auto &dominators = analyses.getResult<DominatorTreeAnalysis>(function);
    SmallVector<Loop *, 4> outerFirst = loops.getLoopsInPreorder();
    for (Loop *loop : reverse(outerFirst))
      LoopRotation(
          loop, &loops, &analyses.getResult<TargetIRAnalysis>(function),
          &analyses.getResult<AssumptionAnalysis>(function), &dominators,
          /*SE=*/nullptr, /*MSSAU=*/nullptr, function.getDataLayout(),
          /*RotationOnly=*/false, kMostCopiedInstructions,
          /*IsUtilMode=*/false);
    PreservedAnalyses kept;
    return kept.preserve<LoopAnalysis>().preserve<DominatorTreeAnalysis>();
  }
};

void runOnFunctions(Module &module, TargetMachine *machine, StringRef pipeline,
                    bool reducesStrength = false) {
  LoopAnalysisManager ofLoops;
  FunctionAnalysisManager ofFunctions;
  CGSCCAnalysisManager ofCalls;
  ModuleAnalysisManager ofModules;
  PassBuilder builder(machine);
  builder.registerLoopAnalyses(ofLoops);
  builder.registerFunctionAnalyses(ofFunctions);
  builder.registerModuleAnalyses(ofModules);
  builder.crossRegisterProxies(ofLoops, ofFunctions, ofCalls, ofModules);
  builder.registerPipelineParsingCallback(
      [](StringRef name, FunctionPassManager &passes, auto) {
        if (name == "rotate")
          passes.addPass(RotateLoops());
        return name == "rotate";
      });
  FunctionPassManager passes;
  cantFail(builder.parsePassPipeline(passes, pipeline));
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    passes.run(function, ofFunctions);
    if (reducesStrength &&
        any_of(
            ofFunctions.getResult<LoopAnalysis>(function).getLoopsInPreorder(),
            gainsByReduction))
      createFunctionToLoopPassAdaptor(ReduceStrength())
          .run(function, ofFunctions);
  }
}

} // namespace

void native::tidy(Module &module) {
  runOnFunctions(module, /*machine=*/nullptr, "sroa,early-cse,simplifycfg");
}

void native::optimize(Module &module, TargetMachine &machine,
                      bool reducesStrength) {
  runOnFunctions(module, &machine,
                 "loop-simplify,lcssa,rotate,loop-mssa(licm),early-cse<memssa>,"
                 "instcombine<no-verify-fixpoint>,adce,simplifycfg",
                 reducesStrength);
  for (Function &function : module)
    avoidBackEndFaults(function);
}
