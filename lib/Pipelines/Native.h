// The pipelines of the `cpu` and `sme` targets, which end in the LLVM dialect.

#pragma once

#include "tilewright/Pipelines/Options.h"

#include "mlir/Pass/PassManager.h"

namespace tilewright::native {

/// How much of a kernel to compile: all, or its checks for undefined lanes.
enum class Extent : uint8_t { WholeKernel, OnlyChecks };

void buildCPUPipeline(mlir::OpPassManager &passes, const Options &options,
                      Extent extent);
void buildSMEPipeline(mlir::OpPassManager &passes, const Options &options);

void registerDialects(mlir::DialectRegistry &registry);
/// The pipelines, and the passes in them.
void registerPipelines();

} // namespace tilewright::native
