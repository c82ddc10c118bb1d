// What the rest of the driver sees of the `cpu` and `sme` targets.

#pragma once

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace tilewright {

class Backend;
struct Target;

const Backend &cpuBackend();
const Backend &smeBackend();
/// `cpu`, but a launch runs only the kernel's checks for undefined lanes, and
/// changes no array.
const Target &laneCheckTarget();

void registerNativeDialects(mlir::DialectRegistry &registry);
/// The pipelines, and the passes in them.
void registerNativePipelines();

} // namespace tilewright
