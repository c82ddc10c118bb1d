// The paths along which a core moves data.

#pragma once

#include "Api/Operation.h"

namespace tilewright::sim {

/// Checks that the chip has the path and that both ends are aligned, and sets
/// the call's pipe. False if the path belongs to the other kind of core.
bool choosePath(Operation &call, const TensorRef &dst, const TensorRef &src);

/// The core of this block that owns `memory`.
Core &ownerOf(Operation &call, Memory memory, int subBlock = 0);

} // namespace tilewright::sim
