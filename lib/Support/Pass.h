// Defines a pass that a `Passes.td` declares.

#pragma once

#include "mlir/Pass/Pass.h"

/// Begins the body of the pass `Name` of `tilewright::space`, which returns
/// whether it succeeded. `root` declares the op that it runs on, and its
/// options are in scope by name.
///
///     #define GEN_PASS_DEF_UNROLLLOOP
///     #include "Transforms/Passes.h" // last, after the dialects it loads
///
///     TW_PASS(asctile, UnrollLoop, Operation *root) { ... }
#define TW_PASS(space, Name, root)                                             \
  namespace {                                                                  \
  struct Name##Body : ::tilewright::space::impl::Name##Base<Name##Body> {      \
    using Base::Base;                                                          \
    ::mlir::LogicalResult runOn(root);                                         \
    void runOnOperation() override {                                           \
      if (::mlir::failed(runOn(getOperation())))                               \
        signalPassFailure();                                                   \
    }                                                                          \
  };                                                                           \
  }                                                                            \
  ::mlir::LogicalResult Name##Body::runOn(root)
