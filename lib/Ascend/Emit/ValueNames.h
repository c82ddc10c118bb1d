// Chooses a name for each variable of a printed kernel.

#pragma once

#include "mlir/IR/Operation.h"
#include "llvm/ADT/StringSet.h"

namespace tilewright::ascendc {

/// A value keeps the name that its author gave it, where it has one. The other
/// buffers are named after what fills them. No two names clash.
class ValueNames {
public:
  explicit ValueNames(mlir::Operation *kernel);

  std::string nameOf(mlir::Value value);
  void reserve(llvm::StringRef name) { taken.insert(name); }
  /// `hint` itself where it is free, and otherwise `numbered(hint)`.
  std::string named(llvm::StringRef hint);
  std::string numbered(llvm::StringRef stem);

private:
  /// `named`, for a name that a user chose, which a header may have taken too.
  std::string usersOwn(llvm::StringRef hint);
  llvm::StringRef userNameOf(mlir::Value value) const;

  /// Lowering gives a tile's location, and so its name, to its index
  /// arithmetic.
  llvm::DenseSet<mlir::Location> tileLocations;
  llvm::StringSet<> taken;
  llvm::StringMap<unsigned> nextNumber;
};

} // namespace tilewright::ascendc
