// Sends remarks through MLIR's remark engine.

#include "Support/Remarks.h"

#include "mlir/IR/Remarks.h"

using namespace mlir;

namespace {

struct AsDiagnostics : remark::detail::MLIRRemarkStreamerBase {
  void streamOptimizationRemark(const remark::detail::Remark &remark) override {
    emitRemark(remark.getLocation(), remark.getArgs().front().val);
  }
};

remark::RemarkOpts about(StringRef topic) {
  return remark::RemarkOpts::name(topic).category(topic);
}

} // namespace

void tilewright::remarkDone(Location loc, StringRef topic, const Twine &how) {
  if (auto remark = remark::passed(loc, about(topic)))
    remark << StringRef((topic + ": " + how).str());
}

void tilewright::remarkDeclined(Location loc, StringRef topic,
                                const Twine &why) {
  if (auto remark = remark::missed(loc, about(topic)))
    remark << StringRef(("not " + topic + ": " + why).str());
}

void tilewright::enableRemarks(MLIRContext &context) {
  (void)remark::enableOptimizationRemarks(
      context, std::make_unique<AsDiagnostics>(),
      std::make_unique<remark::RemarkEmittingPolicyAll>(),
      {".*", "", "", "", ""});
}
