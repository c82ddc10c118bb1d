// C++ spellings of types, literals and names. Users' text passes through here,
// and stays text.

#pragma once

#include "mlir/IR/BuiltinAttributes.h"

#include <string>

namespace tilewright::ascendc {

/// The C++ name of a scalar, tensor or pointer type; empty if it has none.
std::string cppType(mlir::Type type);

/// A literal of exactly the attribute's type.
std::string cppLiteral(mlir::TypedAttr value);

std::string cppString(llvm::StringRef text);

/// `text` with nothing that could end or continue a `//` comment.
std::string cppComment(llvm::StringRef text);

/// `name` as an ASCII identifier, which may still be taken or reserved.
std::string cppIdentifier(llvm::StringRef name);

/// Calls `visit` with each identifier in `code`.
void forEachIdentifier(llvm::StringRef code,
                       llvm::function_ref<void(llvm::StringRef)> visit);

} // namespace tilewright::ascendc
