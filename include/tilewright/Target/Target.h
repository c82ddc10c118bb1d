// The targets that a kernel compiles to.

#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace tilewright {

struct Chip;

struct Target {
  enum Kind : uint8_t { Ascend, SME, CPU };

  llvm::StringRef name;
  Kind kind;
  /// Null unless the target is an Ascend chip.
  const Chip *chip = nullptr;

  /// Every target, the default first.
  static llvm::ArrayRef<Target> all();
  /// The target with this name or platform name, or a usage error.
  static llvm::Expected<const Target &> lookup(llvm::StringRef name);
};

} // namespace tilewright
