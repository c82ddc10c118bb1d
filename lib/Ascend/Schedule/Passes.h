// The passes that work on `ascendc` IR.

#pragma once

#include "Support/Pass.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tilewright::ascendc {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Ascend/Schedule/Passes.h.inc"

} // namespace tilewright::ascendc
