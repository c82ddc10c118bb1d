// Writes the host function that tests an exported kernel's arguments for size.

#pragma once

#include "Export/Project.h"

namespace tilewright {

/// The body of a `Signature::findOverrun`, over runtime/project/extents.h.
llvm::Expected<std::string> writeOverrunTest(const Project &project);

} // namespace tilewright
