// What the files of the lowering, one for each family of ops, offer the passes
// and one another.

#pragma once

#include "Ascend/Lower/Lowering.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tilewright::asclower {

// The whole of a pass.
mlir::LogicalResult formMasks(mlir::func::FuncOp function);
mlir::LogicalResult packBooleanConstants(mlir::func::FuncOp function);
mlir::LogicalResult lowerTransfers(mlir::func::FuncOp function);
mlir::LogicalResult lowerComputations(mlir::func::FuncOp function);
mlir::LogicalResult lowerControlFlow(mlir::func::FuncOp function);
mlir::LogicalResult removeConversionCasts(mlir::func::FuncOp function);
mlir::LogicalResult expandMasks(mlir::func::FuncOp function);
mlir::LogicalResult legalizeCalls(mlir::func::FuncOp function);

// The rules of a pass that does nothing else.
void addMathExpansionRules(LoweringRules &rules);
void addArithRules(LoweringRules &rules);
void addArithBinaryRules(LoweringRules &rules);
void addAtomicRules(LoweringRules &rules);
void addBooleanRules(LoweringRules &rules);
void addMathRules(LoweringRules &rules);
void addConcatRules(LoweringRules &rules);

// Parts of `lowerComputations`.
void addShapeRules(LoweringRules &rules);
void addReductionRules(LoweringRules &rules);
void addDebugRules(LoweringRules &rules);

/// Reduces `count` elements by the instruction for a whole buffer.
mlir::Value reduceWhole(ascendc::CallBuilder &build, ascendc::Reduction kind,
                        mlir::Value buffer, int64_t count);

/// If an operand of the binary `op` is a broadcast that level 0 can read
/// through a stride of zero, emits the instruction that way and returns its
/// result.
mlir::Value applyToRepeatedOperand(Lowering &lower, mlir::Operation *op,
                                   ascendc::Opcode opcode);

/// The library's range of angles ends at 65504, and that of Tan just before.
inline constexpr int64_t kWidestAngle = 65500;

/// Computes again each of `count` results whose f32 angle is finite and wider
/// than `kWidestAngle`. A tile with no such angle pays only for the test.
void redoWideAngles(ascendc::CallBuilder &build, ascendc::MathFunction function,
                    mlir::Value results, mlir::Value angles, int64_t count);

} // namespace tilewright::asclower
