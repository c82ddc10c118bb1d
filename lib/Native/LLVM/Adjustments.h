// What happens to LLVM IR before a back end takes it.

#pragma once

#include <cstddef>

namespace llvm {
class Function;
class Module;
class TargetMachine;
} // namespace llvm

namespace tilewright::native {

/// The passes that gain by seeing the whole kernel.
void tidy(llvm::Module &module);

/// Leaves bodies to only one share of the functions, of `count` that cost about
/// the same to compile. It parts a function at loops that can hide a call.
void keepShare(llvm::Module &module, size_t index, size_t count);

/// The other passes. `reducesStrength` does that where an x86 loop gains by it.
void optimize(llvm::Module &module, llvm::TargetMachine &machine,
              bool reducesStrength);

/// Steers optimised IR around the faults of LLVM 22's back ends.
void avoidBackEndFaults(llvm::Function &function);

} // namespace tilewright::native
