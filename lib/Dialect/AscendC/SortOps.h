// The ops of the `ascendc` dialect that sort.

#pragma once

#include "Dialect/AscendC/AscendC.h"

#define GET_OP_CLASSES
#include "Dialect/AscendC/SortOps.h.inc"
