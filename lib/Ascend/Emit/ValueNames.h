// Chooses a name for each variable of a printed kernel.

#pragma once

#include "Ascend/Emit/CppText.h"

#include "mlir/IR/Operation.h"

namespace tilewright::ascendc {

/// A value keeps the name that its author gave it, where it has one. The other
/// buffers are named after what fills them.
class ValueNames : public NameTable {
public:
  explicit ValueNames(mlir::Operation *kernel);

  std::string nameOf(mlir::Value value);

private:
  llvm::StringRef userNameOf(mlir::Value value) const;

  /// Lowering gives a tile's location, and so its name, to its index
  /// arithmetic.
  llvm::DenseSet<mlir::Location> tileLocations;
};

} // namespace tilewright::ascendc
