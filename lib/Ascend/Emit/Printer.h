// Prints a planned `ascendc` function as an Ascend C kernel.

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

} // namespace tilewright::ascendc
