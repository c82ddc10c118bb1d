// The passes that bring any input to the one form of tile IR.

#pragma once

#include "mlir/Pass/Pass.h"

namespace tilewright::asctile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Import/Passes.h.inc"

} // namespace tilewright::asctile
