// The inliner interface of a dialect whose ops may be moved into any function.

#pragma once

#include "mlir/Transforms/InliningUtils.h"

namespace tilewright {

struct AlwaysInline final : mlir::DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(mlir::Region *, mlir::Region *, bool,
                       mlir::IRMapping &) const override {
    return true;
  }
  bool isLegalToInline(mlir::Operation *, mlir::Region *, bool,
                       mlir::IRMapping &) const override {
    return true;
  }
};

} // namespace tilewright
