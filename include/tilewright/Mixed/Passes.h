// The passes for kernels that use both the cube core and the vector cores.

#pragma once

#include "tilewright/Dialect/AscTile/IR/AscTile.h"
#include "tilewright/Dialect/AscendC/IR/AscendC.h"
#include "tilewright/Dialect/HIVM/IR/HIVMDialect.h"
#include "tilewright/Slicing/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace tilewright::mixed {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tilewright/Mixed/Passes.h.inc"

/// This form measures the kernel by lowering a copy of it. The other takes it
/// that there is room.
std::unique_ptr<mlir::Pass>
createKeepHandOversOnChip(slicing::AddLowering lowering);

} // namespace tilewright::mixed
