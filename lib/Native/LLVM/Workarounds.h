// Steers optimised LLVM IR around the faults of LLVM 22's back ends.

#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace tilewright::native {

void avoidBackEndFaults(llvm::Function &function);

} // namespace tilewright::native
