// The passes over tile IR.

#pragma once

#include "Support/Pass.h"

namespace tilewright::asctile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Transforms/Passes.h.inc"

} // namespace tilewright::asctile
