// The `arm_sme` dialect.

#pragma once

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace tilewright::sme {

/// Every vector length is a multiple of this.
inline constexpr unsigned kGranuleBits = 128;
inline constexpr llvm::StringLiteral kIntrinsicPrefix = "arm_sme.intr.";

bool isTileType(mlir::Type type);
bool isSliceType(mlir::Type type);
bool isPredicateType(mlir::Type type);

mlir::VectorType getTileType(mlir::Type element);
mlir::VectorType getSliceType(mlir::VectorType tile);
mlir::VectorType getPredicateType(mlir::VectorType tileOrSlice);

/// The width of the elements of a tile, or of the tile that an id names. It is
/// also the number of such tiles in ZA.
unsigned getElementBytes(mlir::Type tileOrId);

/// The 128-bit tiles that tile `id` covers, as a mask of 16 bits.
unsigned getCoveredTiles(unsigned elementBytes, unsigned id);

} // namespace tilewright::sme

#include "Dialect/ArmSME/ArmSMEDialect.h.inc"

#define GET_OP_CLASSES
#include "Dialect/ArmSME/ArmSMEOps.h.inc"
