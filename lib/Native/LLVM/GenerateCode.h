// The steps from the LLVM dialect to machine code.

#pragma once

#include "Native/LLVM/Machine.h"

namespace mlir {
class Operation;
} // namespace mlir

namespace tilewright::native {

/// LLVM IR for a module of the LLVM dialect, with `assembly` added. Its loops
/// are not yet optimised, since threads can share that work.
llvm::Expected<std::string> translateToLLVM(mlir::Operation *module,
                                            const Processor &processor,
                                            llvm::StringRef assembly);

enum class CodeForm : uint8_t { OptimizedIR, Assembly, Object };
/// One of `count` objects that are compiled apart, and hold a module together.
struct Share {
  size_t index = 0, count = 1;
};
/// Compiles what `translateToLLVM` gave.
llvm::Expected<std::string> generateCode(llvm::StringRef source, CodeForm form,
                                         Share share = {});

/// Compiles a small loop for nothing. A process's first compile also pays for
/// paging LLVM in and building its tables, which an idle core can do early.
void warmUpCodeGeneration();

} // namespace tilewright::native
