// The `ascendc` dialect and its core ops. Each other family of ops has a header
// of its own, so that a file pays only for those that it names.

#pragma once

#include "Target/Memory.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

#include "Dialect/AscendC/AscendCDialect.h.inc"
#include "Dialect/AscendC/AscendCEnums.h.inc"

#include "Dialect/AscendC/AscendCAttrInterfaces.h.inc"
#include "Dialect/AscendC/AscendCOpInterfaces.h.inc"

#define GET_ATTRDEF_CLASSES
#include "Dialect/AscendC/AscendCAttrs.h.inc"

#define GET_TYPEDEF_CLASSES
#include "Dialect/AscendC/AscendCTypes.h.inc"

#define GET_OP_CLASSES
#include "Dialect/AscendC/CoreOps.h.inc"

namespace tilewright::ascendc {

/// Marks a function as a kernel.
inline constexpr llvm::StringLiteral kGlobalAttrName = "ascendc.global";
/// The vector cores in each block of a mixed kernel.
inline constexpr llvm::StringLiteral kCvRatioAttrName = "ascendc.cv_ratio";

inline bool isBuffer(mlir::Value value) {
  return mlir::isa<LocalTensorType>(value.getType());
}
/// The type of `buffer`, which must be a local tensor.
inline LocalTensorType bufferType(mlir::Value buffer) {
  return mlir::cast<LocalTensorType>(buffer.getType());
}

/// The type of a local or global tensor's elements, or a scalar's own.
mlir::Type elementOf(mlir::Value value);

/// Whether `root` allocates in a memory of the cube core.
bool allocatesOnCube(mlir::Operation *root);

/// `$first, $(first + 1), ...`: the format of `count` consecutive operands.
std::string formatOperands(unsigned first, unsigned count);

} // namespace tilewright::ascendc
