// Where tiles are live, and which of them must share storage.

#pragma once

#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/MapVector.h"

namespace tilewright::sme {

/// Liveness over structured control flow. There is one *point* at the start of
/// each block and one after each op, and a range is a set of points. A value
/// that only one branch of an `scf.if` uses is not live in the other.
class TileLiveness {
public:
  explicit TileLiveness(mlir::Operation *function) { number(function); }

  llvm::BitVector rangeOf(mlir::Value value) const;
  unsigned pointBefore(mlir::Operation *op) const { return spans.at(op).first; }
  unsigned pointAfter(mlir::Operation *op) const { return spans.at(op).second; }

private:
  void number(mlir::Operation *op);

  llvm::DenseMap<mlir::Operation *, std::pair<unsigned, unsigned>> spans;
  llvm::DenseMap<mlir::Block *, unsigned> starts;
  unsigned pointCount = 1;
};

/// For each operand that an op with regions passes on, in program order, the
/// block arguments and results that receive it.
using Flows =
    llvm::MapVector<mlir::OpOperand *, llvm::SmallVector<mlir::Value>>;
Flows findFlows(mlir::Operation *function);

/// The first value of a tile type, or null.
mlir::Value findTile(mlir::ValueRange values);
/// Every value of a tile type, in program order.
llvm::SmallVector<mlir::Value> findTiles(mlir::Operation *function);

/// Fails, with a diagnostic, if a tile enters or leaves the function, or passes
/// through control flow that is not structured.
mlir::LogicalResult checkTilesStayInside(mlir::Operation *function);

/// A web is a set of values that live in one tile.
class Webs {
public:
  struct Web {
    llvm::BitVector range;
    unsigned elementBytes;
    std::optional<unsigned> tile = std::nullopt;
  };

  /// Starts a web of one value.
  void add(mlir::Value value, llvm::BitVector range);
  bool contains(mlir::Value value) const { return indices.contains(value); }
  Web &of(mlir::Value value) { return webs[find(value)]; }
  void merge(mlir::Value a, mlir::Value b);
  /// Whether the values are in different webs that are live together.
  bool interfere(mlir::Value a, mlir::Value b);
  /// Every web: those of the largest tiles first, so that small ones do not
  /// fragment ZA, and then in program order.
  llvm::SmallVector<Web *> inPackingOrder();

  /// The first tile of this width that no placed web uses during `range`,
  /// trying the `preferred` ones first.
  std::optional<unsigned> findFreeTile(const llvm::BitVector &range,
                                       unsigned elementBytes,
                                       llvm::ArrayRef<unsigned> preferred = {});

private:
  unsigned find(mlir::Value value) {
    return sets.findLeader(indices.at(value));
  }

  llvm::DenseMap<mlir::Value, unsigned> indices;
  llvm::IntEqClasses sets;
  std::vector<Web> webs;
};

} // namespace tilewright::sme
