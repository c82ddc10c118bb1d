// What the rest of the driver sees of the `cpu` and `sme` targets.

#pragma once

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace tilewright {

class Backend;

const Backend &cpuBackend();
const Backend &smeBackend();

void registerNativeDialects(mlir::DialectRegistry &registry);
/// The pipelines, and the passes in them.
void registerNativePipelines();

} // namespace tilewright
