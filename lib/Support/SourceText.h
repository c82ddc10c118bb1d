// Source files as editors save them.

#pragma once

#include "tilewright/Support/Error.h"

namespace tilewright {

/// UTF-8 with no byte order mark, whose lines end in line feeds. Nothing if
/// `bytes` starts as UTF-16 but is not.
std::optional<std::string> decodeSource(llvm::StringRef bytes);

/// Lines count from 1. One past the end is empty.
llvm::StringRef lineAt(llvm::StringRef text, unsigned line);

/// The line where `range` starts, without blanks at its end; empty if it cannot
/// be read. If `read` is null, the file is read from disk.
std::string sourceLineAt(const SourceRange &range, SourceReader read);

} // namespace tilewright
