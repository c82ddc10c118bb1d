// The op of `ascendc` with which blocks hand over through global memory.

#pragma once

#include "tilewright/Dialect/AscendC/IR/AscendC.h"

#define GET_OP_CLASSES
#include "tilewright/Dialect/AscendC/IR/WaitOps.h.inc"
