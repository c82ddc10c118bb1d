// The on-chip memories and pipes, shared by the dialects and the chip table.

#pragma once

#include "mlir/IR/OpImplementation.h"

#include "Target/Memory.h.inc"
