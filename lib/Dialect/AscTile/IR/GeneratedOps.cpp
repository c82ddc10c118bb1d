// The generated op code, alone because it is slow to compile.

#include "Syntax.h"
#include "tilewright/Dialect/AscTile/IR/AscTile.h"

#define GET_OP_CLASSES
#include "tilewright/Dialect/AscTile/IR/Ops.cpp.inc"
