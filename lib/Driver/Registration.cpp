// Everything is registered by name: MLIR's `registerAll*` functions would bring
// in upstream's `arm_sme` dialect and flags, which clash with ours.

#include "tilewright/Driver/Registration.h"

#include "Driver/InputDialects.h"
#include "Driver/Native/Backends.h"
#include "tilewright/Conversion/AscTileToAscendC/Passes.h"
#include "tilewright/Conversion/HIVMToAscTile/Passes.h"
#include "tilewright/Dialect/AscTile/IR/AscTile.h"
#include "tilewright/Dialect/AscTile/Transforms/Passes.h"
#include "tilewright/Dialect/AscendC/IR/AscendC.h"
#include "tilewright/Dialect/AscendC/Transforms/Passes.h"
#include "tilewright/Dialect/HIVM/IR/HIVMDialect.h"
#include "tilewright/Driver/Pipelines.h"
#include "tilewright/Mixed/Passes.h"
#include "tilewright/Slicing/SlicingInterface.h"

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
  registerNativeDialects(registry);
  registerInputDialects(registry);
  func::registerInlinerExtension(registry);
}

void tilewright::registerPasses() {
  asclower::registerAscLowerPasses();
  asctile::registerGeneralPasses();
  asctile::registerAscTilePasses();
  hivm::registerHIVMToAscTilePasses();
  ascendc::registerAscendCPasses();
  mixed::registerMixedPasses();
  registerNativePipelines();
  registerPipelines();
}
