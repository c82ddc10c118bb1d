// Which memory accesses must keep their order when ops are sliced or moved.

#pragma once

#include "Slicing/Axis.h"

namespace tilewright::slicing {

struct Access {
  mlir::Operation *op;
  /// A global tensor, memref or accumulator; null for anything.
  mlir::Value target;
  bool writes;
};

/// The accesses of `op` and of all inside it.
llvm::SmallVector<Access> collectAccesses(mlir::Operation *op);

/// Whether the two may touch one place, one of them writing, during one run of
/// `scope`.
bool mayConflict(const Access &a, const Access &b, mlir::Block *scope);

/// Whether running all of one slice before the next keeps the two in order.
bool staysOrderedWhenSliced(const Access &a, const Access &b, const Axis &axis,
                            mlir::Block *scope);

} // namespace tilewright::slicing
