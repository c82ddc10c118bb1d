// Workspaces, and the hand-overs between cores that are built on them.

#include "Ascend/Mixed/HandOver.h"

#include "Ascend/Kernel.h"

#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::mixed {

constexpr int kGlobalMemorySpace = 22;

TensorOp createWorkspace(func::FuncOp function, Location loc,
                         RankedTensorType tile) {
  auto builder = OpBuilder::atBlockBegin(&function.front());
  Type element = tile.getElementType();
  auto pointer = UnrankedMemRefType::get(
      element, builder.getI64IntegerAttr(kGlobalMemorySpace));
  Value base = ascendc::addHiddenParameter(
      function, "workspace", pointer, {kNoAlias, builder.getUnitAttr()}, loc);
  SmallVector<int64_t> shape{1};
  llvm::append_range(shape, tile.getShape());
  auto workspace = TensorOp::create(builder, loc, globalType(shape, element),
                                    base, ValueRange());
  setSlotCount(workspace, 1);
  return workspace;
}

void setSlotCount(TensorOp workspace, int64_t slots) {
  SmallVector<int64_t> shape(shapeOf(workspace));
  shape.front() = slots;
  RankedTensorType type = globalType(shape, typeOf(workspace).getElementType());
  workspace.getResult().setType(type);
  auto function = workspace->getParentOfType<func::FuncOp>();
  int64_t bytes = type.getNumElements() * type.getElementTypeBitWidth() / 8;
  function.setArgAttr(cast<BlockArgument>(workspace.getBase()).getArgNumber(),
                      ascendc::kWorkspaceAttrName,
                      Builder(function).getI64IntegerAttr(bytes));
}

bool isHandOverAccess(Operation *op) {
  auto access = dyn_cast<GlobalAccessOpInterface>(op);
  auto tensor = access ? access.getGlobal().getDefiningOp<TensorOp>() : nullptr;
  return tensor && tensor->hasAttr(kHandOverAttrName);
}

std::vector<HandOver> HandOver::collect(Operation *root) {
  llvm::MapVector<Value, HandOver> found;
  root->walk([&](GlobalAccessOpInterface access) {
    if (!isHandOverAccess(access))
      return;
    HandOver &handOver = found[access.getGlobal()];
    handOver.tensor = access.getGlobal().getDefiningOp<TensorOp>();
    (access.writesGlobal() ? handOver.stores : handOver.loads)
        .push_back(access);
  });
  auto handOvers = llvm::make_second_range(found);
  return {handOvers.begin(), handOvers.end()};
}

} // namespace tilewright::mixed
