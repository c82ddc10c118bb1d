// The ops of `asctile` for sorting and for random numbers.

#pragma once

#include "Dialect/AscTile/AscTile.h"

#define GET_OP_CLASSES
#include "Dialect/AscTile/OrderOps.h.inc"
