// The passes that work on `ascendc` IR.

#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace tilewright::ascendc {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Ascend/Schedule/Passes.h.inc"

} // namespace tilewright::ascendc
