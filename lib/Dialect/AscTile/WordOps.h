// The two 32-bit words of each element of an i64 tile.

#pragma once

#include "Dialect/AscTile/AscTile.h"

#define GET_OP_CLASSES
#include "Dialect/AscTile/WordOps.h.inc"
