// Upstream dialects that input may hold, but that no pass of ours makes.

#pragma once

#include "mlir/IR/DialectRegistry.h"

namespace tilewright {

void registerInputDialects(mlir::DialectRegistry &registry);

} // namespace tilewright
