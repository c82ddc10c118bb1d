// Makes control flow carry buffers in place of tiles.

#include "Ascend/Lower/Passes.h"

#include "Ascend/Lower/Lowering.h"

#include "mlir/Dialect/SCF/Transforms/Patterns.h"

namespace tilewright::asclower {
#define GEN_PASS_DEF_LOWERSCFPASS
#include "Ascend/Lower/Passes.h.inc"
} // namespace tilewright::asclower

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

struct LowerSCF : asclower::impl::LowerSCFPassBase<LowerSCF> {
  void runOnOperation() override {
    TensorTypeConverter converter;
    ConversionTarget target(getContext());
    RewritePatternSet patterns(&getContext());
    target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
    scf::populateSCFStructuralTypeConversionsAndLegality(converter, patterns,
                                                         target);
    patterns.add<ConvertSelect>(converter, &getContext());
    target.addDynamicallyLegalOp<arith::SelectOp>([&](arith::SelectOp select) {
      return !select.getCondition().getType().isInteger() ||
             converter.isLegal(select.getType());
    });
    LoweringRules check;
    check.claim([](Operation *op) {
      return isa_and_present<scf::SCFDialect>(op->getDialect());
    });
    if (failed(applyPartialConversion(getOperation(), target,
                                      std::move(patterns))) ||
        failed(check.reportWhatIsLeft(getOperation())))
      signalPassFailure();
  }
};

} // namespace
