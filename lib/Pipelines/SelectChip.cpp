// Sets the module's chip to the one that its pipeline was built for.

#include "Pipelines/Pipelines.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;
using namespace tilewright;

namespace {

struct SelectChip : PassWrapper<SelectChip, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SelectChip)

  explicit SelectChip(StringRef name) {
    if (!name.empty())
      target = name.str();
  }
  SelectChip(const SelectChip &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "tilewright-select-chip"; }
  StringRef getDescription() const override {
    return "Set the Ascend chip of a module";
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    const Chip &own = Chip::of(module);
    const Chip *chip = target.empty() ? &own : Chip::lookup(target);
    if (!chip) {
      emitError(module.getLoc()) << "'" << target << "' is not an Ascend chip";
      return signalPassFailure();
    }
    if (target.empty() && own.arch != Chip::all()[0].arch) {
      emitError(module.getLoc())
          << "the module is for " << own.name
          << "; give the pipeline the option target=" << own.name;
      return signalPassFailure();
    }
    module->setAttr(kArchAttrName,
                    StringAttr::get(&getContext(), chip->attributeValue()));
  }

  Option<std::string> target{*this, "target",
                             llvm::cl::desc("The chip's target name")};
};

} // namespace

std::unique_ptr<Pass> tilewright::createSelectChipPass(StringRef target) {
  return std::make_unique<SelectChip>(target);
}
