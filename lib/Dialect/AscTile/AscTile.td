// The `asctile` ops that most passes need. The others have headers of their own.

include "Dialect/AscTile/TransferOps.td"
include "Dialect/AscTile/ArithmeticOps.td"
include "Dialect/AscTile/ShapeOps.td"
include "Dialect/AscTile/CubeOps.td"
include "Dialect/AscTile/RegionOps.td"
include "Dialect/AscTile/DebugOps.td"
