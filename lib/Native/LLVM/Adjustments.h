// What code generation does to a function of LLVM IR, beside LLVM's own passes.

#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace tilewright::native {

/// Steers it around the faults of LLVM 22's back ends.
void avoidBackEndFaults(llvm::Function &function);

/// Moves loop nests to functions of their own, which can be compiled side by
/// side. It takes only those that run long enough to hide a call.
void outlineLoops(llvm::Function &function);

} // namespace tilewright::native
