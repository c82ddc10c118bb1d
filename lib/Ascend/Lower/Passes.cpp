// What each pass runs. None has options or state.

#include "Ascend/Lower/Passes.h"
#include "Ascend/Lower/Rules.h"

using namespace mlir;

namespace tilewright::asclower {

#define GEN_PASS_DEF_FORMMASKSPASS
#define GEN_PASS_DEF_EXPANDMATHPASS
#define GEN_PASS_DEF_REDRESSI1TENSORPASS
#define GEN_PASS_DEF_LOWERARITHPASS
#define GEN_PASS_DEF_LOWERARITHBINARYPASS
#define GEN_PASS_DEF_LOWERATOMICPASS
#define GEN_PASS_DEF_LOWERASCTILEDATATRANSFERPASS
#define GEN_PASS_DEF_LOWERASCTILEPASS
#define GEN_PASS_DEF_LOWERASCTILEI1PASS
#define GEN_PASS_DEF_LOWERMATHPASS
#define GEN_PASS_DEF_LOWERSCFPASS
#define GEN_PASS_DEF_DISPLACECONCATPASS
#define GEN_PASS_DEF_REALIZECONVERSIONCASTPASS
#define GEN_PASS_DEF_EXPANDMASKPASS
#define GEN_PASS_DEF_LEGALIZEPASS
#include "Ascend/Lower/Passes.h.inc"

static LogicalResult perform(LogicalResult (*work)(func::FuncOp),
                             func::FuncOp function) {
  return work(function);
}

static LogicalResult perform(void (*addRules)(LoweringRules &),
                             func::FuncOp function) {
  LoweringRules rules;
  addRules(rules);
  return rules.applyTo(function);
}

/// An instance defines the `create` function that `Base` declares.
template <template <typename> class Base, auto Work>
struct PassOf : Base<PassOf<Base, Work>> {
  void runOnOperation() override {
    if (failed(perform(Work, this->getOperation())))
      this->signalPassFailure();
  }
};

template struct PassOf<impl::FormMasksPassBase, formMasks>;
template struct PassOf<impl::ExpandMathPassBase, addMathExpansionRules>;
template struct PassOf<impl::RedressI1TensorPassBase, packBooleanConstants>;
template struct PassOf<impl::LowerArithPassBase, addArithRules>;
template struct PassOf<impl::LowerArithBinaryPassBase, addArithBinaryRules>;
template struct PassOf<impl::LowerAtomicPassBase, addAtomicRules>;
template struct PassOf<impl::LowerAscTileDataTransferPassBase, lowerTransfers>;
template struct PassOf<impl::LowerAscTilePassBase, lowerComputations>;
template struct PassOf<impl::LowerAscTileI1PassBase, addBooleanRules>;
template struct PassOf<impl::LowerMathPassBase, addMathRules>;
template struct PassOf<impl::LowerSCFPassBase, lowerControlFlow>;
template struct PassOf<impl::DisplaceConcatPassBase, addConcatRules>;
template struct PassOf<impl::RealizeConversionCastPassBase,
                       removeConversionCasts>;
template struct PassOf<impl::ExpandMaskPassBase, expandMasks>;
template struct PassOf<impl::LegalizePassBase, legalizeCalls>;

} // namespace tilewright::asclower
