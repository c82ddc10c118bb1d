// Chooses a row pitch for each UB tile. Tiles that meet element by element form
// a class, and share one pitch that aligns the rows of its narrowest type.

#include "Analysis/RegionFlow.h"
#include "Dialect/AscTile/AscTile.h"
#include "Dialect/AscTile/ElementOps.h"
#include "Target/Chip.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/EquivalenceClasses.h"

#define GEN_PASS_DEF_PADTILES
#include "Ascend/Simplify/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::asctile;

namespace {

/// A single row is aligned as it is, and a single column is best left packed.
bool isPaddable(Value value) {
  return isTileIn(value, Memory::UB) && shapeOf(value).back() > 1 &&
         typeOf(value).getNumElements() > shapeOf(value).back();
}

/// Whether the op's instructions start each row on a block.
bool worksByRows(Operation *op) {
  if (auto access = ElementAccess::of(op))
    return access->hasRuns();
  return isa_and_present<AscTileDialect>(op->getDialect()) &&
         !op->hasTrait<OpTrait::Elementwise>() &&
         !isa<EmptyOp, ReduceAs1dOp, ReindexOp, ReshapeOp, SplatOp, YieldOp>(
             op);
}

class PitchClasses {
public:
  void add(Operation *op);
  void pad();

private:
  void join(Value a, Value b);
  void joinCarried(Operation *op);

  llvm::EquivalenceClasses<Value> classes;
  DenseSet<Value> wantsRows, staysDense;
};

void PitchClasses::join(Value a, Value b) {
  if (isPaddable(a) && isPaddable(b) && shapeOf(a).back() == shapeOf(b).back())
    classes.unionSets(a, b);
}

void PitchClasses::joinCarried(Operation *op) {
  for (const RegionFlow &flow : findCarried(op))
    for (Value value : flow.values)
      for (OpOperand *source : flow.sources)
        join(value, source->get());
  if (isa<scf::ForOp, scf::WhileOp>(op))
    return;
  for (Region &region : op->getRegions())
    for (Block &block : region) {
      staysDense.insert_range(block.getArguments());
      if (block.mightHaveTerminator())
        for (auto [result, yielded] :
             llvm::zip(op->getResults(), block.getTerminator()->getOperands()))
          join(result, yielded);
    }
}

void PitchClasses::add(Operation *op) {
  if (op->getNumRegions() > 0)
    return joinCarried(op);
  SmallVector<Value> tiles = op->getOperands();
  llvm::append_range(tiles, op->getResults());
  llvm::erase_if(tiles, std::not_fn(isPaddable));
  // A mask counts the elements of the flattened tile, and a signature is fixed.
  if (isMasked(op) ||
      isa<SelectLanesOp, CallOpInterface, func::ReturnOp,
          UnrealizedConversionCastOp>(op) ||
      op->getNumSuccessors() > 0)
    staysDense.insert_range(tiles);
  if (worksByRows(op))
    wantsRows.insert_range(tiles);
  for (Value tile : tiles) {
    classes.insert(tile);
    for (Value result : op->getResults())
      join(tile, result);
  }
}

void setPitch(Value tile, int64_t pitch) {
  RankedTensorType type = typeOf(tile).cloneWithEncoding(
      LocalAttr::get(tile.getContext(), Memory::UB, pitch));
  tile.setType(type);
  if (auto constant = tile.getDefiningOp<arith::ConstantOp>())
    constant.setValueAttr(
        cast<DenseElementsAttr>(constant.getValue()).reshape(type));
}

void PitchClasses::pad() {
  for (const auto *entry : classes) {
    if (!entry->isLeader())
      continue;
    int64_t width = shapeOf(entry->getData()).back(), block = 1;
    bool isWanted = false, isAllowed = true;
    for (Value tile : classes.members(*entry)) {
      auto constant = tile.getDefiningOp<arith::ConstantOp>();
      isWanted |= wantsRows.contains(tile);
      isAllowed &= !staysDense.contains(tile) &&
                   (!constant || isa<DenseElementsAttr>(constant.getValue()));
      if (int64_t bytes = typeOf(tile).getElementTypeBitWidth() / 8)
        block = std::max(block, kBlockBytes / bytes);
    }
    if (isWanted && isAllowed && width % block != 0)
      for (Value tile : classes.members(*entry))
        setPitch(tile, llvm::alignTo(width, block));
  }
}

} // namespace

TW_PASS(asctile, PadTiles, Operation *root) {
  PitchClasses classes;
  root->walk([&](Operation *op) { classes.add(op); });
  classes.pad();
  return success();
}
