// The conversion from `hivm` to tile IR.

#pragma once

#include "mlir/Pass/Pass.h"

namespace tilewright::hivm {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tilewright/Conversion/HIVMToAscTile/Passes.h.inc"

} // namespace tilewright::hivm
