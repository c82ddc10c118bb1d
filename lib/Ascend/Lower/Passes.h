// The passes from `asctile` to `ascendc`.

#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace tilewright::asclower {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Ascend/Lower/Passes.h.inc"

} // namespace tilewright::asclower
