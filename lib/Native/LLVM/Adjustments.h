// What code generation does to a function of LLVM IR, beside LLVM's own passes.

#pragma once

namespace llvm {
class Function;
class TargetMachine;
} // namespace llvm

namespace tilewright::native {

/// Steers it around the faults of LLVM 22's back ends.
void avoidBackEndFaults(llvm::Function &function);

/// Moves loop nests to functions of their own, which can be compiled side by
/// side. It takes only those that run long enough to hide a call.
void outlineLoops(llvm::Function &function);

/// LLVM's loop strength reduction, for just the loops that gain by it on x86.
/// On all loops it takes a fifth of code generation.
void reduceStrength(llvm::Function &function, llvm::TargetMachine &machine);

} // namespace tilewright::native
