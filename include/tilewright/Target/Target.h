// The targets that a kernel compiles to.

#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace tilewright {

struct Chip;

struct Target {
  llvm::StringRef name;
  /// Null unless the target is an Ascend chip.
  const Chip *chip;

  /// Every target, the default first.
  static llvm::ArrayRef<Target> all();
  /// The target with this name or platform name, or a usage error.
  static llvm::Expected<const Target &> lookup(llvm::StringRef name);
};

} // namespace tilewright
