// Upstream dialects that input may hold, but that no pass of ours makes. Their
// headers are slow to compile, so they have a file that rarely changes.

#include "Pipelines/Registration.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;

void tilewright::registerInputDialects(DialectRegistry &registry) {
  registry
      .insert<gpu::GPUDialect, index::IndexDialect, linalg::LinalgDialect>();
}
