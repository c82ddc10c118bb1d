// What the lowering passes share: the conversion of types, and the running of a
// set of rules, one for each kind of op, through MLIR's dialect conversion.

#pragma once

#include "Ascend/CallBuilder.h"
#include "Ascend/Lower/TileLayout.h"
#include "Dialect/AscTile/AscTile.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/DialectConversion.h"

namespace tilewright::asclower {

/// On a level-2 op in a mask region: the mask applies to it.
inline constexpr llvm::StringLiteral kMaskedAttrName = "ascendc.masked";

/// Tiles become flat buffers, and global tensors pointers. Values that a pass
/// does not convert are joined to the rest by `unrealized_conversion_cast`.
class TensorTypeConverter : public mlir::TypeConverter {
public:
  TensorTypeConverter();
};

/// The buffer that holds a tile of this type.
ascendc::LocalTensorType storageOf(mlir::Type tile);

/// Builds what replaces one op, just before it.
class Lowering : public ascendc::CallBuilder {
public:
  Lowering(mlir::ConversionPatternRewriter &rewriter, mlir::Operation *op,
           BoundsAnalysis &bounds)
      : CallBuilder(rewriter, op, &bounds), rewriter(rewriter), op(op) {}

  /// The buffer of a tile or the pointer of a global tensor; a scalar as it is.
  mlir::Value lowered(mlir::Value value);
  /// A new buffer for `tile`.
  mlir::Value allocateFor(mlir::Value tile);

  /// Each ends the rule: `return lower.replace(buffer)`.
  mlir::LogicalResult replace(mlir::ValueRange results);
  mlir::LogicalResult erase() { return replace({}); }
  /// Replaces the op with one instruction over the whole of its result.
  mlir::LogicalResult replaceWith(ascendc::Opcode opcode,
                                  mlir::ValueRange inputs);
  /// Reports that the chip cannot do the op on `element`.
  mlir::LogicalResult unsupported(mlir::Type element);

  mlir::ConversionPatternRewriter &rewriter;

private:
  mlir::Operation *op;
};

/// A rule fails only after it has reported an error.
class LoweringRules {
public:
  using Filter = bool (*)(mlir::Operation *);
  using Rule =
      std::function<mlir::LogicalResult(mlir::Operation *, Lowering &)>;

  /// Whether `op` has tiles among its operands and results, all in UB.
  static bool isOnVectorCore(mlir::Operation *op);
  /// Whether it has one in any other memory.
  static bool isOnCubeCore(mlir::Operation *op);
  static bool always(mlir::Operation *) { return true; }

  template <typename Op>
  void add(mlir::LogicalResult (*rule)(Op, Lowering &),
           Filter filter = isOnVectorCore) {
    add(Op::getOperationName(), filter,
        [rule](mlir::Operation *op, Lowering &lower) {
          return rule(mlir::cast<Op>(op), lower);
        });
  }
  /// Lowers an op to one instruction, with the op's operands as its inputs.
  template <typename Op>
  void add(ascendc::Opcode opcode) {
    add(Op::getOperationName(), opcode);
  }
  void add(llvm::StringRef opName, Filter filter, Rule rule);

  /// Names more ops that no other pass would lower, though no rule takes them.
  void claim(Filter filter) { claims = filter; }

  /// An op on tiles that is left is an error, if it is claimed or has a rule.
  mlir::LogicalResult applyTo(mlir::Operation *root) const;
  /// The second half of that, for a pass that rewrites by other means.
  mlir::LogicalResult reportWhatIsLeft(mlir::Operation *root) const;
  /// Leaves to a later pass what no filter takes.
  mlir::LogicalResult applyWhereMatched(mlir::Operation *root) const;

private:
  void add(llvm::StringRef opName, ascendc::Opcode opcode);
  const Rule *ruleFor(mlir::Operation *op) const;

  Filter claims = nullptr;
  llvm::StringMap<llvm::SmallVector<std::pair<Filter, Rule>, 1>> rules;
};

} // namespace tilewright::asclower
