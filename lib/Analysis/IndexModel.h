// Integer values as polynomials, and proofs of inequalities between them.
//
// This adds to `BoundsAnalysis` only how values relate to each other. What
// cannot be expanded becomes an unknown, with bounds from there or in terms of
// older unknowns. A proof replaces the newest unknown by a bound, until a
// constant is left. A value inside the chosen loop has two meanings, one in an
// earlier iteration and one in a later.

#pragma once

#include "Analysis/BoundsAnalysis.h"
#include "Analysis/Polynomial.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tilewright::asctile {

enum class Iteration : uint8_t { Earlier, Later };

class IndexModel {
public:
  /// `loop` may be null. Without a distance, the later iteration is any.
  IndexModel(mlir::Operation *loop, std::optional<int64_t> distance);

  Polynomial evaluate(mlir::OpFoldResult index, Iteration iteration);
  /// An unknown for a size that no value holds.
  Polynomial sizeOf(mlir::Value tensor, unsigned dimension);
  void assumePositive(const Polynomial &value);
  /// Keeps what it can use of the fact that `value` is 0; true if any.
  bool assumeZero(const Polynomial &value);

  bool provesNonNegative(const Polynomial &value);
  /// `value` with remainders written out and the assumed zeros applied.
  Polynomial simplify(Polynomial value) const;

private:
  enum class Kind : uint8_t { Opaque, Quotient, Remainder, Min, Max };

  struct Unknown {
    Kind kind = Kind::Opaque;
    Polynomial lhs, rhs;
    llvm::SmallVector<Polynomial, 1> lowerBounds, upperBounds;
    /// For a remainder, its value in terms of the quotient.
    Polynomial expansion;
  };

  Polynomial add(Unknown unknown);
  Polynomial bounded(llvm::ArrayRef<Polynomial> lower,
                     llvm::ArrayRef<Polynomial> upper = {});
  std::optional<Polynomial> find(Kind kind, const Polynomial &lhs,
                                 const Polynomial &rhs) const;
  const Unknown *asUnknown(const Polynomial &value, Kind kind) const;

  Polynomial quotient(const Polynomial &lhs, const Polynomial &rhs);
  Polynomial remainder(const Polynomial &lhs, const Polynomial &rhs);
  Polynomial extremum(Kind kind, const Polynomial &lhs, const Polynomial &rhs);
  /// An unknown with the bounds that the analysis gives `value`.
  Polynomial opaque(mlir::Value value);
  /// For an operand that may be a hash, and so no polynomial of its parts.
  Polynomial evaluateAllowingWrap(mlir::Value value, Iteration iteration);

  bool isInLoop(mlir::Value value) const;
  Polynomial expand(mlir::OpResult result, Iteration iteration);
  Polynomial expand(mlir::BlockArgument argument, Iteration iteration);
  std::optional<Polynomial> increment(mlir::scf::ForOp forOp,
                                      mlir::BlockArgument argument);
  bool prove(const Polynomial &value, int &budget) const;

  mlir::Operation *loop;
  BoundsAnalysis analysis;
  Polynomial distance;
  llvm::SmallVector<Unknown, 0> unknowns;
  llvm::SmallVector<std::pair<Polynomial::Unknown, Polynomial>, 0> equalities;
  llvm::DenseMap<mlir::Value, Polynomial> values[2];
  llvm::DenseMap<mlir::OperationName, Polynomial> launchQueries;
  llvm::DenseMap<std::pair<mlir::Value, unsigned>, Polynomial> sizes;
  int depth = 0;
};

} // namespace tilewright::asctile
