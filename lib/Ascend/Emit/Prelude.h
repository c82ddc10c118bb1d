// The scalar helpers that a printed kernel may call.

#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>

namespace tilewright::ascendc {

/// What goes before a printed kernel in the simulator.
inline constexpr llvm::StringLiteral kSimulatedMacros =
    "#define TW_CHECK(test, text) ascendc_assert(test, \"%s\", text)\n"
    "#define TW_PRINTF(format, ...) AscendC::printf(__VA_ARGS__)\n"
    "#define TW_DUMP(...) ::tilewright::sim::printRow(__VA_ARGS__)\n";

/// The lines that define what `code` uses: macros, and helpers in a namespace
/// `tw`.
std::string preludeFor(llvm::StringRef code);

} // namespace tilewright::ascendc
