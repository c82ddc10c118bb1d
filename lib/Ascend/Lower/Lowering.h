// What the lowering passes share: the conversion of types, and the running of a
// set of rules, one for each kind of op.

#pragma once

#include "Ascend/CallBuilder.h"
#include "Ascend/Lower/TileLayout.h"
#include "Dialect/AscTile/AscTile.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <functional>

namespace tilewright::asclower {

/// On a level-2 op in a mask region: the mask applies to it.
inline constexpr llvm::StringLiteral kMaskedAttrName = "ascendc.masked";

/// The buffer that holds a tile of this type.
ascendc::LocalTensorType storageOf(mlir::Type tile);
/// Tiles become flat buffers, and global tensors pointers. Other types stay.
mlir::Type loweredType(mlir::Type type);

/// `value` as one of `type`. What a pass lowers is joined to the rest by an
/// `unrealized_conversion_cast`, just after the value's definition.
mlir::Value join(mlir::Value value, mlir::Type type);
/// What such a cast made `value` from, or null.
mlir::Value joinedFrom(mlir::Value value);
/// Drops the casts that are unused, or that return to a type.
void dropNeedlessJoins(mlir::Operation *root);

/// Builds what replaces one op, just before it.
class Lowering : public ascendc::CallBuilder {
public:
  Lowering(mlir::OpBuilder &builder, mlir::Operation *op,
           BoundsAnalysis *bounds = nullptr)
      : CallBuilder(builder, op, bounds), op(op) {}

  /// The buffer of a tile or the pointer of a global tensor; a scalar as it is.
  static mlir::Value lowered(mlir::Value value) {
    return join(value, loweredType(value.getType()));
  }
  /// A new buffer for `tile`.
  mlir::Value allocateFor(mlir::Value tile);

  /// Each ends the rule: `return lower.replace(buffer)`.
  mlir::LogicalResult replace(mlir::Value result);
  mlir::LogicalResult erase();
  /// Replaces the op with one instruction over the whole of its result.
  mlir::LogicalResult replaceWith(ascendc::Opcode opcode,
                                  mlir::ValueRange inputs);
  /// Reports that the chip cannot do the op on `element`.
  mlir::LogicalResult unsupported(mlir::Type element);

private:
  mlir::LogicalResult finish(mlir::Value result);

  mlir::Operation *op;
};

/// Whether `op` has tiles among its operands and results, all in UB.
bool isOnVectorCore(mlir::Operation *op);
/// Whether it has one in any other memory.
bool isOnCubeCore(mlir::Operation *op);
inline bool always(mlir::Operation *) { return true; }

/// The elements that a rule takes in the op's tiles; others are an error.
/// Booleans share bytes, so they are no `Numbers`. An f64 is only ever moved,
/// so it is not `Computable` either.
enum class Takes : uint8_t { Anything, Numbers, Computable };

/// A rule fails only after it has reported an error.
class LoweringRules {
public:
  using Filter = bool (*)(mlir::Operation *);
  using Body =
      std::function<mlir::LogicalResult(mlir::Operation *, Lowering &)>;

  void add(llvm::StringRef opName, Body body, Filter filter = isOnVectorCore,
           Takes takes = Takes::Numbers) {
    rules[opName].push_back({std::move(body), filter, takes});
  }
  template <typename... Ops>
    requires(sizeof...(Ops) > 0)
  void add(const Body &body, Filter filter = isOnVectorCore,
           Takes takes = Takes::Numbers) {
    (add(Ops::getOperationName(), body, filter, takes), ...);
  }
  /// For the op that `body` names.
  template <typename Op>
  void add(mlir::LogicalResult (*body)(Op, Lowering &),
           Filter filter = isOnVectorCore, Takes takes = Takes::Numbers) {
    add<Op>([body](mlir::Operation *op,
                   Lowering &lower) { return body(mlir::cast<Op>(op), lower); },
            filter, takes);
  }
  /// Lowers each op to one instruction, with the op's operands as its inputs.
  template <typename... Ops>
  void add(ascendc::Opcode opcode) {
    add<Ops...>(std::bind_front(toInstruction, opcode));
  }
  static mlir::LogicalResult
  toInstruction(ascendc::Opcode opcode, mlir::Operation *op, Lowering &lower);

  /// Names more ops that no other pass would lower, though no rule takes them.
  void claim(Filter filter) { claims = filter; }

  /// An op on tiles that is left is an error, if it is claimed or has a rule.
  mlir::LogicalResult applyTo(mlir::Operation *root) const;
  /// The second half of that, for a pass that rewrites by other means.
  mlir::LogicalResult reportWhatIsLeft(mlir::Operation *root) const;
  /// Leaves to a later pass what no filter takes.
  mlir::LogicalResult applyWhereMatched(mlir::Operation *root) const;

private:
  struct Rule {
    Body body;
    Filter filter;
    Takes takes;
  };
  const Rule *ruleFor(mlir::Operation *op) const;

  Filter claims = nullptr;
  llvm::StringMap<llvm::SmallVector<Rule, 1>> rules;
};

} // namespace tilewright::asclower
