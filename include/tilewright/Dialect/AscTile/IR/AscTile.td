// The `asctile` dialect, but for WaitOps.td, which few passes need.

#ifndef TILEWRIGHT_ASCTILE_ASCTILE_TD
#define TILEWRIGHT_ASCTILE_ASCTILE_TD

include "tilewright/Dialect/AscTile/IR/TransferOps.td"
include "tilewright/Dialect/AscTile/IR/ArithmeticOps.td"
include "tilewright/Dialect/AscTile/IR/ShapeOps.td"
include "tilewright/Dialect/AscTile/IR/CubeOps.td"
include "tilewright/Dialect/AscTile/IR/RegionOps.td"
include "tilewright/Dialect/AscTile/IR/DebugOps.td"

#endif // TILEWRIGHT_ASCTILE_ASCTILE_TD
