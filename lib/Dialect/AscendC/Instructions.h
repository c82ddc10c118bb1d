// Finds the dialect's vector calls in the table of capabilities.

#pragma once

#include "Dialect/AscendC/AscendC.h"
#include "Target/Chip.h"

namespace tilewright::ascendc {

/// On a vector call: flushing subnormals cannot change the kernel's result.
inline constexpr llvm::StringLiteral kMayFlushAttrName = "ascendc.may_flush";

/// Whether keeping subnormals costs more than going through f32, in which the
/// operands and results of this type are normal.
bool isCheaperInF32(const Chip &chip, Opcode opcode, mlir::Type element);
bool hasLevel2(const Chip &chip, Opcode opcode, mlir::Type element);
bool hasLevel0(const Chip &chip, Opcode opcode, mlir::Type element);
/// Whether Gather can reach all of a source of this type.
bool hasGather(const Chip &chip, LocalTensorType source);
/// The reductions of a whole buffer, and the library's along one axis.
bool hasWholeReduction(const Chip &chip, Reduction kind, mlir::Type element);
bool hasAxisReduction(const Chip &chip, Reduction kind, mlir::Type element);

/// The instruction that combines two buffers as `kind` does.
Opcode opcodeOf(Reduction kind);

/// Reports at `op` that its chip lacks `what`.
template <typename... Parts>
mlir::LogicalResult unsupported(mlir::Operation *op, Parts &&...what) {
  return op->emitError().append(std::forward<Parts>(what)...,
                                " is not supported on ", Chip::of(op).name);
}

} // namespace tilewright::ascendc
