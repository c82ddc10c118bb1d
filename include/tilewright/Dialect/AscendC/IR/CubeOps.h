// The cube core's ops of the `ascendc` dialect, and its cross-core flags.

#pragma once

#include "tilewright/Dialect/AscendC/IR/AscendC.h"

#define GET_OP_CLASSES
#include "tilewright/Dialect/AscendC/IR/CubeOps.h.inc"
