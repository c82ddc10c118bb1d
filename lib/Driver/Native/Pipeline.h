// The pipelines of the `cpu` and `sme` targets, which end in the LLVM dialect.

#pragma once

#include "tilewright/Driver/Options.h"

#include "mlir/Pass/PassManager.h"

namespace tilewright::native {

void buildCPUPipeline(mlir::OpPassManager &passes, const Options &options);
void buildSMEPipeline(mlir::OpPassManager &passes, const Options &options);

} // namespace tilewright::native
