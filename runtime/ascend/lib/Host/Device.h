// The state of the simulated device, which the ACL calls and launches share.

#pragma once

#include "acl/acl.h"
#include "tilewright/sim/Launch.h"

namespace tilewright::sim {

/// The live `aclrtMalloc` blocks, without names.
std::vector<Array> deviceArrays();

/// Makes this thread's next synchronising call fail with `message`.
void deferDeviceError(std::string message);

} // namespace tilewright::sim
