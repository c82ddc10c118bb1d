// Which accesses to global memory must keep their order between two cores.

#pragma once

#include "Dialect/AscTile/AscTile.h"

namespace tilewright::mixed {

using Access = asctile::GlobalAccessOpInterface;

/// `op` itself if it is an access, and those inside it.
llvm::SmallVector<Access> accessesIn(mlir::Operation *op);

/// Whether their order may matter, judged by their pointers alone. This is all
/// that can be said when one value may differ between the two cores.
bool mayConflictAnywhere(Access a, Access b);

/// Whether their order may matter when `earlier` runs first: in one iteration
/// of the loops around both, or, given `loop`, in an earlier iteration of it.
bool mayConflict(Access earlier, Access later, mlir::Operation *loop = nullptr);

} // namespace tilewright::mixed
