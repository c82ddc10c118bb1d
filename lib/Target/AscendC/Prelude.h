// The scalar helpers that a printed kernel may call.

#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace tilewright::ascendc {

/// The lines of a namespace `tw` with the helpers that `code` calls, if any.
std::vector<std::string> preludeFor(llvm::StringRef code);

} // namespace tilewright::ascendc
