// What passes need to know of prints and assertions.
//
// An assertion orders nothing: a launch that fails one has no result, so other
// work may move across it. That is why it switches off no optimisation.

#pragma once

#include "Dialect/AscTile/AscTile.h"

namespace tilewright::asctile {

/// On a kernel, and on each of its assertions once that is lowered: they are
/// for the simulator, and not for a device.
inline constexpr llvm::StringLiteral kSimulatedAssertions =
    "asctile.simulated_assertions";
/// On a kernel: it has lost prints or assertions, so a launch runs its debug
/// build as well.
inline constexpr llvm::StringLiteral kOmitsDebugOps = "asctile.omits_debug_ops";

/// On a print or a dump: a format spec, as in Python, for each value or for all
/// the elements. A dump that has one does not end its line.
inline constexpr llvm::StringLiteral kFormats = "asctile.formats";
/// The spec that prints an integer as `True` or `False`.
inline constexpr llvm::StringLiteral kBooleanFormat = "?";
/// Ends the spec of an i64 that is to be read without sign.
inline constexpr llvm::StringLiteral kUnsignedSuffix = "u";

/// On a lowered print or dump: the format that the simulator takes, which says
/// more than a device's can.
inline constexpr llvm::StringLiteral kSimulatedFormat =
    "asctile.simulated_format";

inline llvm::StringRef formatOf(mlir::Operation *op, size_t index) {
  auto formats = op->getAttrOfType<mlir::ArrayAttr>(kFormats);
  auto spec = formats && index < formats.size()
                  ? llvm::dyn_cast<mlir::StringAttr>(formats[index])
                  : mlir::StringAttr();
  return spec ? spec.getValue() : "";
}

inline bool isDebugOp(mlir::Operation *op) {
  return llvm::isa<AssertOp, PrintOp, DumpTensorOp>(op);
}

} // namespace tilewright::asctile
