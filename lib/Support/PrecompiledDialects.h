// The precompiled header of the passes that name both `asctile` and `ascendc`
// ops.

#pragma once

#include "Support/Precompiled.h"
#include "tilewright/Dialect/AscTile/IR/AscTile.h"
#include "tilewright/Dialect/AscendC/IR/VectorOps.h"
