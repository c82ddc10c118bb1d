// All of the `asctile` dialect.

#ifndef TILEWRIGHT_ASCTILE_ASCTILE_TD
#define TILEWRIGHT_ASCTILE_ASCTILE_TD

include "tilewright/Dialect/AscTile/IR/TransferOps.td"
include "tilewright/Dialect/AscTile/IR/ArithmeticOps.td"
include "tilewright/Dialect/AscTile/IR/ShapeOps.td"
include "tilewright/Dialect/AscTile/IR/CubeOps.td"
include "tilewright/Dialect/AscTile/IR/RegionOps.td"
include "tilewright/Dialect/AscTile/IR/DebugOps.td"

#endif // TILEWRIGHT_ASCTILE_ASCTILE_TD
