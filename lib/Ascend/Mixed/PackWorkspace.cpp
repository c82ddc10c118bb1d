// -ascendc-pack-workspace: merges a kernel's workspaces into one last argument.

#include "Ascend/CallBuilder.h"
#include "Ascend/Kernel.h"
#include "Support/Assert.h"
#include "Transforms/Calls.h"

#define GEN_PASS_DEF_PACKWORKSPACE
#include "Ascend/Mixed/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::mixed;

namespace {

/// Global memory is fastest in whole lines of this size.
constexpr int64_t kLineBytes = 512;

/// Points `tensor` at `offset` bytes into its block's part of `workspace`.
void relocate(GlobalTensorOp tensor, Value workspace, int64_t offset,
              int64_t bytesPerBlock) {
  OpBuilder builder(tensor);
  CallBuilder calls(builder, tensor);
  Type i32 = builder.getI32Type();
  Index block = calls.index(calls.create<GetBlockIdxOp>(i32).getResult());
  int64_t bytes = bytesOf(tensor.getType().getElementType());
  TW_ASSERT(offset % bytes == 0 && bytesPerBlock % bytes == 0,
            "a part of the workspace starts at a whole element");
  Value whole =
      calls.create<GlobalTensorOp>(tensor.getType(), workspace, Value());
  Value part = calls.create<GlobalWindowOp>(
      whole.getType(), whole, block * (bytesPerBlock / bytes) + offset / bytes,
      Value(), ValueRange(), ValueRange(), ValueRange(), ArrayRef<int64_t>());
  replace(tensor, part);
}

} // namespace

TW_PASS(mixed, PackWorkspace, func::FuncOp function) {
  if (function.isExternal())
    return success();
  if (failed(refuseCalls(function)))
    return failure();
  BitVector isPart(function.getNumArguments() + 1);
  SmallVector<std::pair<GlobalTensorOp, int64_t>> offsets;
  int64_t total = 0;
  Type pointer;
  for (BlockArgument argument : function.getArguments()) {
    auto bytes = function.getArgAttrOfType<IntegerAttr>(argument.getArgNumber(),
                                                        kWorkspaceAttrName);
    auto type = dyn_cast<UnrankedMemRefType>(argument.getType());
    if (!bytes || !type)
      continue;
    isPart.set(argument.getArgNumber());
    pointer = type.cloneWith(std::nullopt,
                             IntegerType::get(function.getContext(), 8));
    for (Operation *user : argument.getUsers()) {
      if (!isa<GlobalTensorOp>(user))
        return user->emitError(
            "a workspace must be lowered before it is packed");
      offsets.emplace_back(cast<GlobalTensorOp>(user), total);
    }
    if (!argument.use_empty())
      total += roundUp(bytes.getInt(), kLineBytes);
  }
  if (isPart.none())
    return success();

  Value workspace = addHiddenParameter(
      function, "workspace", pointer,
      {kWorkspaceAttrName, Builder(function).getI64IntegerAttr(total)},
      function.getLoc());
  for (auto [tensor, offset] : offsets)
    relocate(tensor, workspace, offset, total);
  isPart[isPart.size() - 1] = offsets.empty();
  (void)function.eraseArguments(isPart);
  return success();
}
