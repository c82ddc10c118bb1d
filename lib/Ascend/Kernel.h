// What several stages agree on about a kernel: its cores, the flags on which
// they meet, and the parameters that its source does not have.

#pragma once

#include "Dialect/AscendC/AscendC.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tilewright::ascendc {

/// On the loop in which a core runs several blocks of a launch, and on the
/// parameter that holds the number of blocks.
inline constexpr llvm::StringLiteral kBlocksAttrName = "ascendc.blocks";
/// On a hidden pointer argument: the bytes that each block needs.
inline constexpr llvm::StringLiteral kWorkspaceAttrName = "ascendc.workspace";
/// On a planned function: the bytes that it uses, by memory.
inline constexpr llvm::StringLiteral kMemoryAttrName = "ascendc.memory";

/// The highest cross-core flag ids, counted from the top, belong to barriers.
enum BarrierFlag : uint8_t { kToCube = 1, kToVector, kBetweenVectors };

/// The vector cores in each block.
inline int64_t vectorCoresOf(mlir::func::FuncOp kernel) {
  auto ratio = kernel->getAttrOfType<mlir::IntegerAttr>(kCvRatioAttrName);
  return ratio ? ratio.getInt() : 1;
}

/// Adds a last parameter, whose `role` tells a launch what to pass.
inline mlir::Value addHiddenParameter(mlir::func::FuncOp kernel,
                                      llvm::StringRef name, mlir::Type type,
                                      mlir::NamedAttribute role,
                                      mlir::Location loc) {
  mlir::Builder builder(kernel);
  (void)kernel.insertArgument(
      kernel.getNumArguments(), type, builder.getDictionaryAttr(role),
      mlir::NameLoc::get(builder.getStringAttr(name), loc));
  return kernel.getArguments().back();
}

} // namespace tilewright::ascendc
