// What every target must know of a kernel that tells its vector cores apart.

#include "Transforms/SubBlocks.h"

#include "Dialect/AscTile/ElementOps.h"
#include "Dialect/AscendC/AscendC.h"
#include "Transforms/Needs.h"
#include "Transforms/Rewrites.h"

using namespace mlir;

namespace tilewright::asctile {

using ascendc::GetBlockIdxOp, ascendc::GetSubBlockIdxOp,
    ascendc::GetSubBlockNumOp;

bool isSubBlockQuery(Operation *op) {
  return isa<GetSubBlockIdxOp, GetSubBlockNumOp>(op);
}

bool variesBySubBlock(Value value) {
  SetVector<Value> sources;
  sources.insert(value);
  for (size_t next = 0; next < sources.size(); ++next) {
    Operation *owner = ownerOf(sources[next]);
    if (isSubBlockQuery(owner) || isa<AtomicUpdateOp>(owner))
      return true;
    if (!isa<func::FuncOp>(owner))
      sources.insert_range(consumedBy(owner));
    sources.insert_range(carriedWith(sources[next]));
  }
  return false;
}

void spellOutBlockIndex(Operation *function) {
  if (!anyWithin(function, isSubBlockQuery))
    return;
  for (GetBlockIdxOp index : collect<GetBlockIdxOp>(function)) {
    TileBuilder b(index);
    Value block = b.clone(*index)->getResult(0);
    for (Operation *user : llvm::to_vector(index->getUsers()))
      if (isa<arith::DivSIOp>(user) &&
          user->getOperand(1).getDefiningOp<GetSubBlockNumOp>())
        replace(user, block);
    if (!index->use_empty()) {
      Value first = b.mul(block, b.make<GetSubBlockNumOp>(block.getType()));
      block = b.add(first, b.make<GetSubBlockIdxOp>(block.getType()));
    }
    replace(index, block);
  }
  function->walk([](GetSubBlockNumOp count) { eraseIfDead(count); });
}

void assumeSubBlocks(Operation *root, int64_t count) {
  root->walk([&](Operation *op) {
    bool isCount = isa<GetSubBlockNumOp>(op);
    if (isCount || (count == 1 && isSubBlockQuery(op)))
      replace(op, TileBuilder(op).scalar(op->getResult(0).getType(),
                                         isCount ? count : 0));
  });
}

std::optional<DistribMode> distribOf(Operation *op) {
  if (auto mode = op->getAttrOfType<DistribModeAttr>("distrib"))
    return mode.getValue();
  return std::nullopt;
}

std::optional<unsigned> halvedDimension(std::optional<DistribMode> mode) {
  if (mode == DistribMode::SplitByM || mode == DistribMode::JoinByM)
    return 0;
  if (mode == DistribMode::SplitByN || mode == DistribMode::JoinByN)
    return 1;
  return std::nullopt;
}

} // namespace tilewright::asctile
