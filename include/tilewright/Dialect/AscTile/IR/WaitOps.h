// The ops of `asctile` for blocks that wait for each other.

#pragma once

#include "tilewright/Dialect/AscTile/IR/AscTile.h"

#define GET_OP_CLASSES
#include "tilewright/Dialect/AscTile/IR/WaitOps.h.inc"
