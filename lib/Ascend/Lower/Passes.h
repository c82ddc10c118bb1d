// The passes from `asctile` to `ascendc`.

#pragma once

#include "Support/Pass.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tilewright::asclower {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Ascend/Lower/Passes.h.inc"

} // namespace tilewright::asclower
