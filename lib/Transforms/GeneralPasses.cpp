// Upstream's general passes, guarded.
//
// They take `arith` and `math` ops to be pure. On tiles that is wrong under a
// mask, and for an operand that is an accumulator. So while such a pass runs,
// the operands and results of those ops go through `asctile.pin`, which it can
// neither merge, fold nor move.

#include "Transforms/Passes.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace tilewright::asctile {
namespace {

bool needsPins(Operation *op) {
  if (isMasked(op))
    return true;
  return op->getNumResults() > 0 && op->getNumRegions() == 0 &&
         llvm::any_of(op->getOperands(), mayBeAccumulator) &&
         !isa_and_present<AscTileDialect>(op->getDialect()) &&
         isMemoryEffectFree(op);
}

void pin(Operation *op) {
  TileBuilder b(op);
  for (OpOperand &operand : op->getOpOperands())
    operand.set(b.make<PinOp>(operand.get()));
  b.setInsertionPointAfter(op);
  for (Value result : op->getResults()) {
    Value pinned = b.make<PinOp>(result);
    result.replaceAllUsesExcept(pinned, pinned.getDefiningOp());
  }
}

using PassFactory = std::unique_ptr<Pass> (*)();

/// Runs the pass that `Factory` makes, and takes its flag and options.
template <PassFactory Factory>
class GuardedPass : public PassWrapper<GuardedPass<Factory>, OperationPass<>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(GuardedPass)

  GuardedPass() { pipeline.addPass(Factory()); }

  StringRef getName() const override { return inner().getName(); }
  StringRef getArgument() const override { return inner().getArgument(); }
  StringRef getDescription() const override { return inner().getDescription(); }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<scf::SCFDialect>();
    pipeline.getDependentDialects(registry);
  }

  LogicalResult initializeOptions(
      StringRef options,
      function_ref<LogicalResult(const Twine &)> errorHandler) override {
    return pipeline.begin()->initializeOptions(options, errorHandler);
  }

  void runOnOperation() override {
    Operation *root = this->getOperation();
    root->walk([](Operation *op) { importStructuralOp(op); });
    for (Operation *op : collect(root))
      if (op != root && needsPins(op))
        pin(op);
    if (failed(this->runPipeline(pipeline, root)))
      this->signalPassFailure();
    root->walk([](Operation *op) {
      if (isa<PinOp>(op))
        replace(op, op->getOperands());
      else
        importStructuralOp(op);
    });
  }

private:
  const Pass &inner() const { return *pipeline.begin(); }

  OpPassManager pipeline;
};

/// Upstream's default would canonicalize each callee, unguarded.
std::unique_ptr<Pass> createBareInliner() {
  return createInlinerPass({}, [](OpPassManager &) {});
}

std::unique_ptr<Pass> createInlinerWithCleanUp() {
  return createInlinerPass({}, [](OpPassManager &passes) {
    passes.addPass(createCanonicalizePass());
  });
}

template <PassFactory Factory>
std::unique_ptr<Pass> guard() {
  return std::make_unique<GuardedPass<Factory>>();
}

} // namespace

std::unique_ptr<Pass> createCanonicalizePass() {
  return guard<createCanonicalizerPass>();
}
std::unique_ptr<Pass> createCSEPass() { return guard<mlir::createCSEPass>(); }
std::unique_ptr<Pass> createLICMPass() {
  return guard<createLoopInvariantCodeMotionPass>();
}
std::unique_ptr<Pass> createInlinePass() { return createBareInliner(); }

void registerGeneralPasses() {
  registerPass(createCanonicalizePass);
  registerPass(createCSEPass);
  registerPass(createLICMPass);
  registerPass(createInlinerWithCleanUp);
  registerPass(guard<createControlFlowSinkPass>);
  registerPass(guard<createRemoveDeadValuesPass>);
  registerPass(guard<createSCCPPass>);
  registerPass(guard<createTopologicalSortPass>);

  registerBubbleDownMemorySpaceCasts();
  registerCompositeFixedPointPass();
  registerGenerateRuntimeVerification();
  registerLocationSnapshot();
  registerLoopInvariantSubsetHoisting();
  registerMem2Reg();
  registerPrintIRPass();
  registerPrintOpStats();
  registerSROA();
  registerStripDebugInfo();
  registerSymbolDCE();
  registerSymbolPrivatize();
  registerViewOpGraph();
}

} // namespace tilewright::asctile
