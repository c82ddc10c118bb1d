// What the rest of the driver sees of the `cpu` and `sme` targets.

#pragma once

namespace tilewright {

class Backend;

const Backend &cpuBackend();
const Backend &smeBackend();
/// `cpu`, but a launch runs only the kernel's checks for undefined lanes, and
/// changes no array.
const Backend &laneCheckBackend();

} // namespace tilewright
