// What the files of the lowering, one for each family of ops, offer one
// another.

#pragma once

#include "Ascend/Lower/Lowering.h"

namespace tilewright::asclower {

// Parts of `asclower-asctile`.
void addShapeRules(LoweringRules &rules);
void addWordRules(LoweringRules &rules);
void addReductionRules(LoweringRules &rules);
void addSortRules(LoweringRules &rules);
void addDebugRules(LoweringRules &rules);

// Part of `asclower-asctile-data-transfer`.
void addElementRules(LoweringRules &rules);
/// Ends a rule with the stores that `body` makes, as atomics if there is a
/// `kind`.
mlir::LogicalResult storeInMode(Lowering &lower,
                                std::optional<asctile::AtomicKind> kind,
                                mlir::Type element, Lowering::Body body);

/// Reduces `count` elements by the instruction for a whole buffer.
mlir::Value reduceWhole(ascendc::CallBuilder &build, ascendc::Reduction kind,
                        mlir::Value buffer, int64_t count);

/// If `op` takes two tiles, and one is a broadcast that level 0 can read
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
