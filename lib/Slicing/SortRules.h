// The slicing rules of `sort_by`, as OpAxes.h describes them.

#pragma once

#include "Dialect/AscTile/OrderOps.h"
#include "Slicing/OpAxes.h"

namespace tilewright::slicing {

Axes sortAxes(asctile::SortByOp op);
mlir::Value startSort(asctile::SortByOp op, TileBuilder &b);
mlir::Value continueSort(asctile::SortByOp op, mlir::Value running);
mlir::Value finishSort(asctile::SortByOp op, TileBuilder &b,
                       mlir::Value running);

} // namespace tilewright::slicing
