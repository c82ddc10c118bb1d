// The `hivm` dialect and its attributes, which also mark loops of tile IR.

#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dialect.h"

#include "Dialect/HIVM/HIVMDialect.h.inc"
#include "Dialect/HIVM/HIVMEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "Dialect/HIVM/HIVMAttrs.h.inc"

namespace tilewright::hivm {

/// On `scf.for`, a `CoreTypeAttr`: the loop is a stage of a mixed kernel.
inline constexpr llvm::StringLiteral kLoopCoreTypeAttrName =
    "hivm.loop_core_type";

/// On a cube loop's first matmul: the number of slices to cut that loop into.
inline constexpr llvm::StringLiteral kCubeSliceCountAttrName =
    "hivm.tile_mix_cube_num";

std::optional<CoreType> getLoopCoreType(mlir::scf::ForOp loop);

/// Registers `hivm`, and the dialects whose ops and attributes its modules
/// hold.
void registerHIVMDialects(mlir::DialectRegistry &registry);

} // namespace tilewright::hivm
