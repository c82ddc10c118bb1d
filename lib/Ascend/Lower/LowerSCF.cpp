// Makes control flow carry buffers in place of tiles.

#include "Ascend/Lower/Rules.h"

#include "mlir/Dialect/SCF/Transforms/Patterns.h"

#define GEN_PASS_DEF_LOWERSCFPASS
#include "Ascend/Lower/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::asclower;

namespace {

/// A select on one condition is what canonicalizing leaves of a branch.
struct ConvertSelect : OpConversionPattern<arith::SelectOp> {
  using OpConversionPattern::OpConversionPattern;

  LogicalResult
  matchAndRewrite(arith::SelectOp select, OpAdaptor converted,
                  ConversionPatternRewriter &rewriter) const override {
    rewriter.replaceOpWithNewOp<arith::SelectOp>(select, select.getCondition(),
                                                 converted.getTrueValue(),
                                                 converted.getFalseValue());
    return success();
  }
};

} // namespace

TW_PASS(asclower, LowerSCFPass, func::FuncOp function) {
  TensorTypeConverter converter;
  ConversionTarget target(*function.getContext());
  RewritePatternSet patterns(function.getContext());
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  scf::populateSCFStructuralTypeConversionsAndLegality(converter, patterns,
                                                       target);
  patterns.add<ConvertSelect>(converter, function.getContext());
  target.addDynamicallyLegalOp<arith::SelectOp>([&](arith::SelectOp select) {
    return !select.getCondition().getType().isInteger() ||
           converter.isLegal(select.getType());
  });
  LoweringRules check;
  check.claim([](Operation *op) {
    return isa_and_present<scf::SCFDialect>(op->getDialect());
  });
  if (failed(applyPartialConversion(function, target, std::move(patterns))))
    return failure();
  return check.reportWhatIsLeft(function);
}
