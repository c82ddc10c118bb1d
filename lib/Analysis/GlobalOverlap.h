// May two windows of global memory share a byte?
//
// The answer is for one block, and errs toward yes. It assumes that index
// arithmetic does not overflow, and that a strided view does not overlap itself
// unless constants show that it does.

#pragma once

#include "mlir/IR/OpDefinition.h"

namespace tilewright::asctile {

/// On pointer arguments, with an integer: those with one number hold the same
/// address, and no other argument reaches their memory.
inline constexpr llvm::StringLiteral kAliasGroup = "asctile.alias_group";
/// On a pointer argument: its array has memory between its rows, which each
/// access must miss.
inline constexpr llvm::StringLiteral kIsStrided = "tilewright.strided";

/// A box of elements in a tensor, clipped to that tensor. All in elements.
struct GlobalWindow {
  /// The kernel's argument. Null means any memory at all.
  mlir::Value pointer;
  /// Where the tensor starts behind the pointer. Null means 0.
  mlir::OpFoldResult base;
  /// A null size is unknown, but the same in every window of this pointer.
  llvm::SmallVector<mlir::OpFoldResult> sizes;
  /// None for a dense tensor. The last, which is 1, may be left out.
  llvm::SmallVector<mlir::OpFoldResult> strides;
  /// One for each size. With none, the window may be anywhere behind the
  /// pointer.
  llvm::SmallVector<mlir::OpFoldResult> offsets;
  /// One for each size. A null extent spans its dimension, whatever the offset.
  llvm::SmallVector<mlir::OpFoldResult> extents;
};

/// The window of an op with `GlobalAccessOpInterface`.
GlobalWindow windowOf(mlir::Operation *access);

/// Whether two pointers may reach the same memory. Null reaches any.
bool mayShareArray(mlir::Value a, mlir::Value b);

/// Whether they may overlap within one iteration of every loop around both.
/// A loop around only one of them may be in any iteration.
bool mayOverlap(const GlobalWindow &a, const GlobalWindow &b);

/// Whether `earlier` in one iteration of `loop` may overlap `later` in a later
/// one: exactly `distance` iterations on, or any number. Loops around `loop`
/// stay in one iteration, and loops inside it may be in any. If `loop` is not
/// an `scf.for`, the two may come from any two executions of its regions. The
/// iterations of the kernel itself are its blocks.
bool mayOverlapAcross(const GlobalWindow &earlier, const GlobalWindow &later,
                      mlir::Operation *loop,
                      std::optional<int64_t> distance = std::nullopt);

} // namespace tilewright::asctile
