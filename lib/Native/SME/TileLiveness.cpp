// Where tiles are live, and which of them must share storage.

#include "Native/SME/TileLiveness.h"

#include "Dialect/ArmSME/ArmSME.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/CallInterfaces.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::sme;

void TileLiveness::number(Operation *op) {
  unsigned before = pointCount - 1;
  for (Region &region : op->getRegions())
    for (Block &block : region) {
      starts[&block] = pointCount++;
      for (Operation &inner : block)
        number(&inner);
    }
  spans[op] = {before, pointCount++};
}

llvm::BitVector TileLiveness::rangeOf(Value value) const {
  llvm::BitVector range(pointCount);
  Block *home = value.getParentBlock();
  Operation *definition = value.getDefiningOp();
  unsigned first = definition ? pointAfter(definition) : starts.at(home);
  range.set(first);
  for (Operation *user : value.getUsers()) {
    while (user->getBlock() != home) {
      range.set(starts.at(user->getBlock()), pointBefore(user) + 1);
      Region *region = user->getParentRegion();
      user = user->getParentOp();
      bool runsOnce =
          isa<scf::IfOp, scf::IndexSwitchOp, scf::ExecuteRegionOp>(user) &&
          region->hasOneBlock();
      if (!runsOnce)
        range.set(pointBefore(user), pointAfter(user));
      if (region == home->getParent())
        break;
    }
    if (user->getBlock() == home && first <= pointBefore(user))
      range.set(first, pointBefore(user) + 1);
  }
  return range;
}

Flows sme::findFlows(Operation *function) {
  RegionBranchSuccessorMapping mapping;
  function->walk([&](RegionBranchOpInterface op) {
    op.getSuccessorOperandInputMapping(mapping);
  });
  Flows flows;
  function->walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      if (auto found = mapping.find(&operand); found != mapping.end())
        flows[&operand] = found->second;
  });
  return flows;
}

Value sme::findTile(ValueRange values) {
  for (Value value : values)
    if (isTileType(value.getType()))
      return value;
  return {};
}

SmallVector<Value> sme::findTiles(Operation *function) {
  SmallVector<Value> tiles;
  auto add = [&](ValueRange values) {
    llvm::copy_if(values, std::back_inserter(tiles),
                  [](Value value) { return isTileType(value.getType()); });
  };
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    add(op->getResults());
    for (Region &region : op->getRegions())
      for (Block &block : region)
        add(block.getArguments());
  });
  return tiles;
}

LogicalResult sme::checkTilesStayInside(Operation *function) {
  auto crossing = [](Operation *op) {
    return op->emitError("a ZA tile cannot cross a function boundary; pass it "
                         "through memory");
  };
  for (Value tile : findTiles(function)) {
    if (auto argument = dyn_cast<BlockArgument>(tile)) {
      if (!argument.getOwner()->isEntryBlock())
        return emitError(tile.getLoc(), "a ZA tile cannot be passed by a "
                                        "branch; use scf.for or scf.if");
      if (argument.getOwner()->getParentOp() == function)
        return crossing(function);
    } else if (isa<CallOpInterface>(tile.getDefiningOp())) {
      return crossing(tile.getDefiningOp());
    }
    for (Operation *user : tile.getUsers())
      if (isa<CallOpInterface>(user) || (user->getParentOp() == function &&
                                         user->hasTrait<OpTrait::ReturnLike>()))
        return crossing(user);
  }
  return success();
}

void Webs::add(Value value, llvm::BitVector range) {
  indices[value] = webs.size();
  sets.grow(webs.size() + 1);
  webs.push_back({std::move(range), getElementBytes(value.getType())});
}

void Webs::merge(Value a, Value b) {
  unsigned first = find(a), second = find(b), kept = sets.join(first, second);
  webs[kept].range |= webs[kept == first ? second : first].range;
}

bool Webs::interfere(Value a, Value b) {
  return find(a) != find(b) && of(a).range.anyCommon(of(b).range);
}

SmallVector<Webs::Web *> Webs::inPackingOrder() {
  SmallVector<Web *> roots;
  for (auto [index, web] : llvm::enumerate(webs))
    if (sets.findLeader(index) == index)
      roots.push_back(&web);
  llvm::sort(roots, [](const Web *a, const Web *b) {
    return std::tuple(a->elementBytes, a->range.find_first(), a) <
           std::tuple(b->elementBytes, b->range.find_first(), b);
  });
  return roots;
}

std::optional<unsigned> Webs::findFreeTile(const llvm::BitVector &range,
                                           unsigned elementBytes,
                                           ArrayRef<unsigned> preferred) {
  unsigned taken = 0;
  for (const Web &web : webs)
    if (web.tile && web.range.anyCommon(range))
      taken |= getCoveredTiles(web.elementBytes, *web.tile);
  SmallVector<unsigned> candidates(preferred);
  llvm::append_range(candidates, llvm::seq(elementBytes));
  for (unsigned tile : candidates)
    if (tile < elementBytes && !(getCoveredTiles(elementBytes, tile) & taken))
      return tile;
  return std::nullopt;
}
