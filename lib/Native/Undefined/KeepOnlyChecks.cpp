// Cuts a kernel down to its checks for undefined lanes.

#include "Analysis/GlobalOverlap.h"
#include "Analysis/Owners.h"
#include "Dialect/AscTile/WaitOps.h"
#include "Transforms/TileBuilder.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

#define GEN_PASS_DEF_KEEPONLYCHECKSPASS
#include "Native/Passes.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::native {

namespace {

/// The ops that the checks depend on, through values, control and memory.
class Needs {
public:
  explicit Needs(func::FuncOp kernel) {
    kernel.walk([&](Operation *op) {
      if (auto branch = dyn_cast<RegionBranchOpInterface>(op))
        branch.getSuccessorOperandInputMapping(forwarded);
      if (auto access = dyn_cast<GlobalAccessOpInterface>(op);
          access && access.writesGlobal())
        writes.push_back(op);
      if (isa<SyncAllOp, FenceOp>(op))
        barriers.push_back(op);
      if (op->hasAttr(kNote))
        ops.insert(op);
    });
    for (const auto &[operand, receivers] : forwarded)
      for (Value receiver : receivers)
        senders[receiver].push_back(operand->get());
    for (size_t op = 0, value = 0; op < ops.size() || value < values.size();)
      op < ops.size() ? follow(ops[op++]) : follow(values[value++]);
  }

  SetVector<Operation *> ops;
  bool hasWrites = false;

private:
  void follow(Operation *op) {
    if (isa<func::FuncOp>(op))
      return;
    ops.insert(op->getParentOp());
    for (OpOperand &operand : op->getOpOperands())
      // Nothing can stand in for a pointer or a global tensor.
      if (!forwarded.contains(&operand) ||
          (isa<ShapedType>(operand.get().getType()) && !isTile(operand.get())))
        values.insert(operand.get());
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        if (inner.hasTrait<OpTrait::IsTerminator>() || isa<PollOp>(inner))
          ops.insert(&inner);
    if (auto access = dyn_cast<GlobalAccessOpInterface>(op);
        access && !access.writesGlobal())
      followRead(op);
  }

  void follow(Value value) {
    ops.insert(ownerOf(value));
    values.insert_range(senders.lookup(value));
    if (value.getDefiningOp<AccumulatorOp>())
      for (Operation *user : value.getUsers())
        if (isa<MatmulAccOp>(user))
          ops.insert(user);
  }

  /// Any block may have written any part of the array, in any iteration.
  void followRead(Operation *read) {
    auto arrayOf = [](Operation *access) {
      GlobalWindow anywhere;
      anywhere.pointer = windowOf(access).pointer;
      return anywhere;
    };
    llvm::erase_if(writes, [&](Operation *write) {
      if (!mayOverlap(arrayOf(read), arrayOf(write)))
        return false;
      ops.insert(write);
      ops.insert_range(barriers);
      return hasWrites = true;
    });
  }

  SetVector<Value> values;
  RegionBranchSuccessorMapping forwarded;
  DenseMap<Value, SmallVector<Value>> senders;
  SmallVector<Operation *> writes, barriers;
};

/// What a loop or branch that stays can carry in place of a value that is gone.
Value makeDummy(TileBuilder &b, Type type) {
  return isTile(type) ? b.make<EmptyOp>(type)
                      : b.make<arith::ConstantOp>(b.getZeroAttr(type));
}

} // namespace

TW_PASS(native, KeepOnlyChecksPass, ModuleOp module) {
  bool hasWrites = false;
  for (auto kernel :
       llvm::make_early_inc_range(module.getOps<func::FuncOp>())) {
    Needs needs(kernel);
    hasWrites |= needs.hasWrites;
    if (needs.ops.empty()) {
      kernel.erase();
      continue;
    }
    kernel.walk<WalkOrder::PreOrder, ReverseIterator>([&](Operation *op) {
      if (needs.ops.contains(op) || op->hasTrait<OpTrait::IsTerminator>())
        return WalkResult::advance();
      TileBuilder b(op);
      for (Value result : op->getResults())
        if (!result.use_empty())
          result.replaceAllUsesWith(makeDummy(b, result.getType()));
      op->erase();
      return WalkResult::skip();
    });
  }
  module->setAttr(kOnlyChecks, BoolAttr::get(module.getContext(), hasWrites));
  return success();
}

} // namespace tilewright::native
