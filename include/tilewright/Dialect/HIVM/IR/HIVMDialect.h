// The `hivm` dialect and its attributes, which also mark loops of tile IR.

#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dialect.h"

#include "tilewright/Dialect/HIVM/IR/HIVMDialect.h.inc"
#include "tilewright/Dialect/HIVM/IR/HIVMEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "tilewright/Dialect/HIVM/IR/HIVMAttrs.h.inc"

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
