// The scalar helpers that a printed kernel may call.

#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace tilewright::ascendc {

/// The lines that define what `code` uses: `TW_CHECK`, and helpers in a
/// namespace `tw`.
std::vector<std::string> preludeFor(llvm::StringRef code);

} // namespace tilewright::ascendc
