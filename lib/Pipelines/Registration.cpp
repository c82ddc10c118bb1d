// Everything is registered by name: MLIR's `registerAll*` functions would bring
// in upstream's `arm_sme` dialect and flags, which clash with ours.

#include "Pipelines/Registration.h"

#include "Ascend/Lower/Passes.h"
#include "Ascend/Mixed/Passes.h"
#include "Ascend/Schedule/Passes.h"
#include "Ascend/Simplify/Passes.h"
#include "Dialect/AscTile/AscTile.h"
#include "Dialect/AscendC/AscendC.h"
#include "Dialect/HIVM/HIVMDialect.h"
#include "Import/Passes.h"
#include "Pipelines/InputDialects.h"
#include "Pipelines/Native.h"
#include "Pipelines/Pipelines.h"
#include "Slicing/SlicingInterface.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

void tilewright::registerDialects(DialectRegistry &registry) {
  registry.insert<asctile::AscTileDialect>();
  registry.insert<arith::ArithDialect>();
  registry.insert<func::FuncDialect>();
  registry.insert<math::MathDialect>();
  registry.insert<memref::MemRefDialect>();
  registry.insert<scf::SCFDialect>();
  registry.insert<tensor::TensorDialect>();
  registry.insert<ascendc::AscendCDialect>();
  hivm::registerHIVMDialects(registry);
  slicing::registerSlicingModels(registry);
  native::registerDialects(registry);
  registerInputDialects(registry);
  func::registerInlinerExtension(registry);
}

void tilewright::registerPasses() {
  asclower::registerLowerPasses();
  registerGeneralPasses();
  asctile::registerTransformPasses();
  asctile::registerSimplifyPasses();
  asctile::registerImportPasses();
  ascendc::registerSchedulePasses();
  mixed::registerMixedPasses();
  native::registerPipelines();
  registerPipelines();
}
