// Which accesses to global memory must keep their order between two cores.

#include "Ascend/Mixed/Conflicts.h"

#include "Analysis/GlobalOverlap.h"
#include "Ascend/Mixed/Cores.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::mixed {

SmallVector<Access> accessesIn(Operation *op) {
  SmallVector<Access> accesses;
  op->walk([&](Access access) { accesses.push_back(access); });
  return accesses;
}

static bool commute(Access a, Access b) {
  auto first = dyn_cast<AtomicRMWOp>(*a), second = dyn_cast<AtomicRMWOp>(*b);
  if (first && second)
    return first.getKind() == second.getKind();
  return !a.writesGlobal() && !b.writesGlobal();
}

bool mayConflictAnywhere(Access a, Access b) {
  GlobalWindow first, second;
  first.pointer = windowOf(a).pointer;
  second.pointer = windowOf(b).pointer;
  return !commute(a, b) && mayOverlap(first, second);
}

/// The overlap analysis takes a value to be the same in both windows.
static bool countsSubBlocks(Access access) {
  return variesBySubBlock(access.getGlobal()) ||
         llvm::any_of(access.getOffsets(), variesBySubBlock) ||
         llvm::any_of(access.getRealShape(), variesBySubBlock);
}

bool mayConflict(Access earlier, Access later, Operation *loop) {
  if (!mayConflictAnywhere(earlier, later))
    return false;
  if (countsSubBlocks(earlier) && countsSubBlocks(later))
    return true;
  return loop ? mayOverlapAcross(windowOf(earlier), windowOf(later), loop)
              : mayOverlap(windowOf(earlier), windowOf(later));
}

} // namespace tilewright::mixed
