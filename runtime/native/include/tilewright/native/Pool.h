// Spreads the blocks of a launch over a pool of threads.

#pragma once

#include "tilewright/native/Blocks.h"

namespace tilewright::native {

/// Runs the blocks on up to `threads` threads, the caller's among them, and
/// leaves the fault of the lowest block in `launch`. The kernel must have no
/// barrier. While another launch has the pool, the caller works alone.
void runOnPool(TilewrightLaunch &launch, int threads);

} // namespace tilewright::native
