// Where this copy of Tilewright keeps its files, and which build it is.

#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace tilewright {

llvm::StringRef version();

/// Finds `relative` under the folder above the one that holds the loaded
/// library. The build tree, the install tree and the wheel all have that shape:
/// `lib/libTilewright.so` beside `lib/...` and `share/tilewright/...`.
llvm::Expected<std::string> findRuntimeFile(llvm::StringRef relative);

/// Changes whenever the file does: its path, size and time.
std::string fingerprintOf(llvm::StringRef path);

/// Changes whenever the compiler's library or LLVM does.
llvm::StringRef compilerFingerprint();

} // namespace tilewright
