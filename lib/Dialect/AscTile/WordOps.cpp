// The two 32-bit words of each element of an i64 tile.

#include "Dialect/AscTile/WordOps.h"

#define GET_OP_CLASSES
#include "Dialect/AscTile/WordOps.cpp.inc"
