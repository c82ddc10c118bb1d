// The passes from the vector dialect to SME code.

#pragma once

#include "Support/Pass.h"

namespace tilewright::sme {

enum class StreamingMode : uint8_t { Default, Locally };

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Native/SME/Passes.h.inc"

} // namespace tilewright::sme
