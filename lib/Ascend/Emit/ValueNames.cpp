// Chooses a name for each variable of a printed kernel.

#include "Ascend/Emit/ValueNames.h"

#include "Dialect/AscendC/AscendC.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

/// What the first call that touches `buffer` does, as a word.
static StringRef roleOf(Value buffer) {
  if (bufferType(buffer).getElementType().isUnsignedInteger())
    return "scratch";
  while (!buffer.use_empty()) {
    Operation *first = nullptr;
    for (Operation *user : buffer.getUsers())
      if (!first || first->getBlock() != user->getBlock() ||
          user->isBeforeInBlock(first))
        first = user;
    if (auto view = dyn_cast<ViewLikeOpInterface>(first)) {
      buffer = view.getViewDest();
      continue;
    }
    auto call = dyn_cast<ApiCall>(first);
    if (!call)
      break;
    if (call.getPipe() == Pipe::MTE2 || call.getPipe() == Pipe::MTE1)
      return "loaded";
    if (first->getOperand(0) != buffer)
      return "scratch";
    StringRef name = first->getName().stripDialect();
    return name.take_until([](char c) { return c == '_' || c == '.'; });
  }
  return "tile";
}

static StringRef stemOf(Value value) {
  Operation *op = value.getDefiningOp();
  if (scf::getForInductionVarOwner(value))
    return "i";
  if (!op)
    return isa<FunctionOpInterface>(value.getParentBlock()->getParentOp())
               ? "arg"
               : "carried";
  return isa<LocalTensorAutoOp>(op)  ? roleOf(value)
         : isa<GetBlockIdxOp>(op)    ? "block"
         : isa<GetBlockNumOp>(op)    ? "blocks"
         : isa<GetSubBlockIdxOp>(op) ? "sub_block"
                                     : "v";
}

ValueNames::ValueNames(Operation *kernel) {
  kernel->walk([&](Operation *op) {
    if (isa<LocalTensorAutoOp, GlobalTensorOp, GlobalWindowOp, AssertOp>(op))
      tileLocations.insert(op->getLoc());
  });
}

StringRef ValueNames::userNameOf(Value value) const {
  Location loc = value.getLoc();
  if (value.getType().isIntOrIndexOrFloat() && tileLocations.contains(loc))
    return "";
  while (auto callSite = dyn_cast<CallSiteLoc>(loc))
    loc = callSite.getCallee();
  auto named = dyn_cast<NameLoc>(loc);
  return named ? named.getName().getValue() : "";
}

std::string ValueNames::nameOf(Value value) {
  StringRef userName = userNameOf(value), stem = stemOf(value);
  if (userName.empty())
    return numbered(stem);
  return stem == "scratch" ? named((userName + "_scratch").str())
                           : usersOwn(userName);
}
