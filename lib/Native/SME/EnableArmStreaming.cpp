// Marks functions to run in streaming mode.

#include "mlir/Dialect/Func/IR/FuncOps.h"

#define GEN_PASS_DEF_ENABLEARMSTREAMINGPASS
#include "Native/SME/Passes.h"

using namespace mlir;
using tilewright::sme::StreamingMode;

TW_PASS(sme, EnableArmStreamingPass, func::FuncOp function) {
  if (function.isExternal() || function->hasAttr("enable_arm_streaming_ignore"))
    return success();
  bool isLocal = mode == StreamingMode::Locally;
  auto isScalable = llvm::IsaPred<ScalableVectorType>;
  if (isLocal && (llvm::any_of(function.getArgumentTypes(), isScalable) ||
                  llvm::any_of(function.getResultTypes(), isScalable)))
    return function.emitError(
        "a scalable vector cannot cross the boundary of a "
        "locally streaming function, where its length changes");
  auto unit = UnitAttr::get(function.getContext());
  function->removeAttr(isLocal ? "arm_streaming" : "arm_locally_streaming");
  function->setAttr(isLocal ? "arm_locally_streaming" : "arm_streaming", unit);
  if (enableZA)
    function->setAttr("arm_new_za", unit);
  return success();
}
