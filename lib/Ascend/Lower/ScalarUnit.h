// Tells the user of work that goes one element at a time.

#pragma once

#include "Ascend/CallBuilder.h"
#include "Support/Remarks.h"

#include "llvm/Support/FormatVariadic.h"

namespace tilewright::asclower {

/// `what` is the work that the chip's vector unit cannot do on `element`.
inline void remarkOnScalarUnit(const ascendc::CallBuilder &build,
                               const llvm::Twine &what, mlir::Type element) {
  remarkDone(build.loc, "left on the scalar unit",
             build.chip.name + " has no vector form of " + what +
                 llvm::formatv(" on {0}", element));
}

} // namespace tilewright::asclower
