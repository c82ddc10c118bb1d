// Turns `arm_sme.intr` ops into calls of LLVM's intrinsics.

#include "Dialect/ArmSME/ArmSME.h"
#include "Support/Ops.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#define GEN_PASS_DEF_CONVERTARMSMETOLLVMPASS
#include "Native/SME/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::sme;

namespace {

/// LLVM crashes on an intrinsic that no instruction matches, so check first.
LogicalResult checkOperands(Operation *op, StringRef name) {
  auto vectorAt = [&](unsigned index) {
    return cast<VectorType>(op->getOperand(index).getType());
  };
  auto checkImmediate = [&](unsigned index, int64_t limit) -> LogicalResult {
    std::optional<int64_t> value = getConstantIntValue(op->getOperand(index));
    if (value && *value >= 0 && *value < limit)
      return success();
    return op->emitOpError("needs a constant below ")
           << limit << " as operand " << index;
  };
  auto checkTypes = [&](bool agree) -> LogicalResult {
    return agree ? success()
                 : op->emitOpError("has no instruction for these types");
  };
  if (name == "cntsd")
    return success();
  if (name == "zero")
    return checkImmediate(0, 256);
  if (name == "str" || name.starts_with("ld1") || name.starts_with("st1")) {
    auto pointer = dyn_cast<LLVM::LLVMPointerType>(op->getOperand(1).getType());
    if (failed(checkTypes(pointer && pointer.getAddressSpace() == 0)))
      return failure();
    return name == "str" ? success()
                         : checkImmediate(2, 16 / vectorAt(0).getDimSize(0));
  }
  if (name.contains("mopa")) {
    VectorType operand = vectorAt(3), predicate = getPredicateType(operand);
    Type element = operand.getElementType();
    bool hasInstruction = name == "mopa" ? element.isF32()
                          : name == "mopa.wide"
                              ? element.isF16() || element.isBF16()
                              : element.isInteger(8);
    if (failed(checkTypes(hasInstruction && vectorAt(4) == operand &&
                          vectorAt(1) == predicate &&
                          vectorAt(2) == predicate)))
      return failure();
    return checkImmediate(0, 4);
  }
  bool isRead = name.starts_with("read");
  VectorType slice = vectorAt(isRead ? 0 : 3);
  if (failed(checkTypes(vectorAt(isRead ? 1 : 2) == getPredicateType(slice) &&
                        (!isRead || op->getResult(0).getType() == slice))))
    return failure();
  return checkImmediate(isRead ? 2 : 0,
                        name.contains("q.") ? 16 : getElementBytes(slice));
}

LogicalResult lower(Operation *op) {
  StringRef name = op->getName().getStringRef();
  if (!name.consume_front(kIntrinsicPrefix))
    return op->emitOpError("must be gone by now; run convert-vector-to-llvm "
                           "and allocate-arm-sme-tiles first");
  if (failed(checkOperands(op, name)))
    return failure();
  IRRewriter rewriter(op);
  StringAttr callee = rewriter.getStringAttr("llvm.aarch64.sme." + name);
  rewriter.replaceOpWithNewOp<LLVM::CallIntrinsicOp>(op, op->getResultTypes(),
                                                     callee, op->getOperands(),
                                                     LLVM::FastmathFlagsAttr());
  return success();
}

} // namespace

TW_PASS(sme, ConvertArmSMEToLLVMPass, func::FuncOp function) {
  return tryEach(function, [](Operation *op) {
    return isa_and_present<ArmSMEDialect>(op->getDialect()) ? lower(op)
                                                            : success();
  });
}
