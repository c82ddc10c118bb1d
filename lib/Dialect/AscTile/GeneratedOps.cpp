// The generated op code, alone because it is slow to compile.

#include "Dialect/AscTile/AscTile.h"
#include "Dialect/AscTile/Syntax.h"

#define GET_OP_CLASSES
#include "Dialect/AscTile/Ops.cpp.inc"
