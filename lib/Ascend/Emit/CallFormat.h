// Fills in the format of an `ApiCall`.

#pragma once

#include "Ascend/Emit/Expressions.h"
#include "Dialect/AscendC/AscendC.h"

namespace tilewright::ascendc {

/// Fails, with a diagnostic, if the format names something that `call` lacks.
mlir::FailureOr<std::string> expandCallFormat(ApiCall call,
                                              ExpressionLookup lookup);

/// Cuts one line of C++ into its statements, each with its semicolon. A block
/// in braces gives a line for each brace, and indented lines between.
llvm::SmallVector<std::string> splitStatements(llvm::StringRef code);

} // namespace tilewright::ascendc
