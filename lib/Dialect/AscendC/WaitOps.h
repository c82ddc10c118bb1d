// The op of `ascendc` with which blocks hand over through global memory.

#pragma once

#include "Dialect/AscendC/AscendC.h"

#define GET_OP_CLASSES
#include "Dialect/AscendC/WaitOps.h.inc"
