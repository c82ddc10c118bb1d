// Prints a planned `ascendc` function as an Ascend C kernel, and its helpers.

#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <string>
#include <vector>

namespace tilewright::ascendc {

struct PrintedKernel {
  /// A translation unit that needs only `kernel_operator.h`.
  std::string text;
  /// The kernel's name in `text`: the function's, made a legal identifier.
  std::string symbol;
  /// Where each line of `text` came from. Line 1 is at index 0.
  std::vector<mlir::Location> lines;
};

/// Pointer parameters become `GM_ADDR`, and scalars keep their types, but a
/// bf16 goes as its bits. Fails, with a diagnostic, on an op that has no Ascend
/// C form.
mlir::FailureOr<PrintedKernel> printKernel(mlir::func::FuncOp kernel);

/// What goes before a printed kernel in the simulator.
inline constexpr llvm::StringLiteral kSimulatedMacros =
    "#define TW_CHECK(test, text) ascendc_assert(test, \"%s\", text)\n"
    "#define TW_PRINTF(format, ...) AscendC::printf(__VA_ARGS__)\n"
    "#define TW_DUMP(...) ::tilewright::sim::printRow(__VA_ARGS__)\n";

/// The lines that define what `code` uses: macros, and helpers in a namespace
/// `tw`.
std::string preludeFor(llvm::StringRef code);

} // namespace tilewright::ascendc
