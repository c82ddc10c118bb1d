// The passes that decide in what steps and order a kernel reads global memory.

#pragma once

#include "Support/Pass.h"

namespace tilewright::asctile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Ascend/Locality/Passes.h.inc"

} // namespace tilewright::asctile
