// LLVM's passes over a kernel. Its loops are already vectorised and unrolled,
// so what is left is to tidy them.

#include "Native/LLVM/Adjustments.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Scalar/LoopStrengthReduce.h"

using namespace llvm;
using namespace tilewright;

namespace {

/// An x86 address holds a base, a scaled counter and an offset. That serves a
/// loop of vectors, unless it multiplies. Beside a call nothing counts.
bool gainsByReduction(const Loop *loop) {
  bool hasVectors = false, multiplies = false;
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
    }
  return loop->isInnermost() && (multiplies || !hasVectors);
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
  runOnFunctions(module, /*machine=*/nullptr,
                 "sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>");
}

void native::optimize(Module &module, TargetMachine &machine,
                      bool reducesStrength) {
  runOnFunctions(module, &machine,
                 "loop-mssa(loop-rotate,licm),early-cse<memssa>,"
                 "instcombine<no-verify-fixpoint>,adce,simplifycfg",
                 reducesStrength);
  for (Function &function : module)
    avoidBackEndFaults(function);
}
