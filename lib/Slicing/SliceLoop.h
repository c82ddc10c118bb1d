// Moves the ops of one axis into a loop over its slices.

#pragma once

#include "Slicing/Axis.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <variant>

namespace tilewright::slicing {

/// The unit attribute on a loop over slices.
inline constexpr llvm::StringLiteral kSubTileAttrName = "sub_tile";

struct SliceRequest {
  mlir::Operation *seed;
  /// An index into `getAxes(seed)`.
  unsigned axis;
  /// The block that gets the loop; it holds `seed`, at any depth.
  mlir::Block *scope;
  /// Tiles in this memory stay whole, in front of the loop.
  std::optional<Memory> keepWhole;
};

/// A way to slice that keeps every result.
struct SlicePlan {
  SliceRequest request;
  Axis axis;
  /// The ops of the scope that move into the loop, in order.
  llvm::SmallVector<mlir::Operation *> members;
  /// The ops among the members that must wait for the loop to end.
  llvm::SmallVector<mlir::Operation *> followers;
  /// Ops on the axis that stay outside and work on whole tiles.
  llvm::SmallVector<Obstacle> leftOut;

  /// The first op left out that is more than a load or a constant, or null.
  const Obstacle *findUncutComputation() const;
};

/// Finds the largest group around the seed that can share a loop, or what
/// stops the seed itself. It changes no IR.
std::variant<SlicePlan, Obstacle> planSlices(const SliceRequest &request);

/// Builds the loop. `size` is a multiple of the axis's granule, below its
/// extent. A short last slice is clipped if the axis allows, and otherwise
/// gets code of its own.
mlir::scf::ForOp buildSliceLoop(const SlicePlan &plan, int64_t size);

/// Adds to `diagnostic` a note at the obstacle, and one at its other side.
void explain(mlir::InFlightDiagnostic &diagnostic, const Obstacle &obstacle);

} // namespace tilewright::slicing
