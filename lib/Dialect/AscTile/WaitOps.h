// The ops of `asctile` for blocks that wait for each other.

#pragma once

#include "Dialect/AscTile/AscTile.h"

#define GET_OP_CLASSES
#include "Dialect/AscTile/WaitOps.h.inc"
