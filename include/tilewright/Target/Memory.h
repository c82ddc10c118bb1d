// The on-chip memories and pipes, shared by the dialects and the chip table.

#pragma once

#include "mlir/IR/OpImplementation.h"

#include "tilewright/Target/Memory.h.inc"
