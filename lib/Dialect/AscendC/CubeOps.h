// The cube core's ops of the `ascendc` dialect, and its cross-core flags.

#pragma once

#include "Dialect/AscendC/AscendC.h"

#define GET_OP_CLASSES
#include "Dialect/AscendC/CubeOps.h.inc"
