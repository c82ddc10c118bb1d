// The passes for kernels that use both the cube core and the vector cores.

#pragma once

#include "Ascend/Schedule/MemoryProbe.h"
#include "Dialect/AscTile/AscTile.h"
#include "Dialect/AscendC/AscendC.h"
#include "Dialect/HIVM/HIVMDialect.h"
#include "Support/Pass.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tilewright::mixed {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Ascend/Mixed/Passes.h.inc"

/// This form measures the kernel by lowering a copy of it. The other takes it
/// that there is room.
std::unique_ptr<mlir::Pass>
createKeepHandOversOnChip(slicing::AddLowering lowering);

} // namespace tilewright::mixed
