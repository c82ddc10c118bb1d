// The passes that suit tile IR to a chip.

#pragma once

#include "Support/Pass.h"

namespace tilewright::asctile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Ascend/Simplify/Passes.h.inc"

} // namespace tilewright::asctile
