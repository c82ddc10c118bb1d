// Registers Tilewright's dialects, passes and pipelines with MLIR.

#pragma once

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace tilewright {

/// Adds our dialects, and the upstream ones that kernels may use.
void registerDialects(mlir::DialectRegistry &registry);
/// Of those, the ones that no pass of ours makes.
void registerInputDialects(mlir::DialectRegistry &registry);

/// Makes every pass and pipeline known by its flag.
void registerPasses();

} // namespace tilewright
