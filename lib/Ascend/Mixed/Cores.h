// Which kind of core runs each op of a kernel, and which accesses to global
// memory must keep their order between two cores.

#pragma once

#include "Ascend/Kernel.h"
#include "Dialect/AscendC/AscendC.h"
#include "Transforms/Needs.h"
#include "Transforms/SubBlocks.h"

namespace tilewright::mixed {

using ascendc::CoreKind, ascendc::vectorCoresOf;
using Access = asctile::GlobalAccessOpInterface;

inline constexpr CoreKind kCoreKinds[] = {CoreKind::Cube, CoreKind::Vector};

inline CoreKind otherCore(CoreKind core) {
  return core == CoreKind::Cube ? CoreKind::Vector : CoreKind::Cube;
}

/// The core that holds a tile.
CoreKind coreOfTile(mlir::Value tile);

/// The one kind of core that can run `op`. Control flow, scalar arithmetic and
/// scalar reads have none: each core that needs them repeats them. Nor has an
/// assertion, which goes where its inputs are.
std::optional<CoreKind> fixedCoreOf(mlir::Operation *op);

/// Whether `op` holds only scalar arithmetic, branches and assertions, which
/// take no modelled time.
bool isFreeWork(mlir::Operation *op);

/// Whether the partition gave `function` both kinds of core.
bool isMixed(mlir::func::FuncOp function);
/// Whether `op` is a branch that the cores of a block may disagree on.
bool isDivergent(mlir::Operation *op);

/// Whether their order may matter, judged by their pointers alone. This is all
/// that can be said when one value may differ between the two cores.
bool mayConflictAnywhere(Access a, Access b);

/// Whether their order may matter when `earlier` runs first: in one iteration
/// of the loops around both, or, given `loop`, in an earlier iteration of it.
bool mayConflict(Access earlier, Access later, mlir::Operation *loop = nullptr);

/// The ops and values that one core needs in order to have its effects.
class CoreProgram : public Needs {
public:
  CoreProgram(mlir::func::FuncOp function, CoreKind core);

  /// Values that it needs, but that only the other core can compute.
  llvm::SmallVector<mlir::Value> imports;

private:
  void addAssertions(mlir::func::FuncOp function, CoreKind core);
  bool hasInputsOf(mlir::Operation *assertion) const;
};

/// Both programs of a kernel.
class CorePrograms {
public:
  explicit CorePrograms(mlir::func::FuncOp function)
      : cube(function, CoreKind::Cube), vector(function, CoreKind::Vector) {}

  const CoreProgram &of(CoreKind core) const {
    return core == CoreKind::Cube ? cube : vector;
  }
  template <typename T>
  bool bothNeed(T item) const {
    return cube.needs(item) && vector.needs(item);
  }
  /// The core that needs `item`, if exactly one does.
  template <typename T>
  std::optional<CoreKind> onlyCoreOf(T item) const {
    if (cube.needs(item) == vector.needs(item))
      return std::nullopt;
    return cube.needs(item) ? CoreKind::Cube : CoreKind::Vector;
  }

private:
  CoreProgram cube;
  CoreProgram vector;
};

} // namespace tilewright::mixed
