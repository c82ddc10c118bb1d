// The window of global memory that a call stays within.

#include "Ascend/Schedule/GlobalWindows.h"

#include "Dialect/AscendC/AscendC.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace tilewright;
using asctile::GlobalWindow;

GlobalWindow ascendc::windowOf(Value tensor) {
  GlobalWindow window;
  // A call may start past its window's start, and stays within the window.
  while (auto view = tensor.getDefiningOp<GlobalWindowOp>()) {
    tensor = view.getSource();
    if (!tensor.getDefiningOp<GlobalTensorOp>())
      continue;
    if (view.getBase())
      window.base = getAsOpFoldResult(view.getBase());
    window.sizes = getAsOpFoldResult(view.getSizes());
    window.strides = getAsOpFoldResult(view.getStrides());
    window.offsets = getAsOpFoldResult(view.getOffsets());
    for (int64_t extent : view.getExtents())
      window.extents.push_back(
          extent < 0 ? OpFoldResult()
                     : getAsIndexOpFoldResult(view.getContext(), extent));
  }
  if (auto array = tensor.getDefiningOp<GlobalTensorOp>())
    window.pointer = array.getPointer();
  return window;
}

bool ascendc::mayShareArray(const GlobalWindow &a, const GlobalWindow &b) {
  GlobalWindow first, second;
  first.pointer = a.pointer;
  second.pointer = b.pointer;
  return asctile::mayOverlap(first, second);
}
