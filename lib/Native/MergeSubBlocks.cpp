// Runs the cube core and the vector cores of a block as one program.
//
// Each core has its own copy of every value, except that cube tiles are shared
// and UB tiles exist on the vector cores alone. The cores advance op by op. A
// loop or branch in which the cube core works is shared, and carries the copies
// of all; any other is repeated whole for each vector core.

#include "Dialect/AscTile/AscTile.h"
#include "Dialect/AscendC/AscendC.h"
#include "Transforms/Rewrites.h"
#include "Transforms/SubBlocks.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"
#include "mlir/IR/IRMapping.h"

#define GEN_PASS_DEF_MERGESUBBLOCKSPASS
#include "Native/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::asctile;

namespace {

/// The vector cores are 0 and 1.
constexpr int kCube = 2;

bool isCubeTile(Type type) {
  return isTile(type) && !isTileIn(type, Memory::UB);
}

bool runsOnCube(Operation *op) {
  if (auto access = dyn_cast<GlobalAccessOpInterface>(op))
    return isCubeTile(access.getData().getType());
  return isa<MatmulAccOp>(op) || llvm::any_of(op->getResultTypes(), isCubeTile);
}

bool isShared(Operation *op) { return runsOnCube(op) || isa<SyncAllOp>(op); }

std::optional<DistribMode> takeDistrib(Operation *op) {
  std::optional<DistribMode> mode = distribOf(op);
  if (mode)
    op->removeAttr("distrib");
  return mode;
}

/// Makes `root`, a copy for one core, say which core that is.
Value specialize(Operation *root, int core, int coreCount) {
  Value replacement;
  root->walk([&](Operation *op) {
    // The cores share a write under `cv_strategy`, so it happens once.
    if (core == 1 && isa<GlobalAccessOpInterface>(op) &&
        op->hasAttr(kCVStrategy))
      return op->erase();
    TileBuilder b(op);
    if (isSubBlockQuery(op)) {
      Value number =
          b.scalar(op->getResult(0).getType(),
                   isa<ascendc::GetSubBlockIdxOp>(op) ? core : coreCount);
      if (op == root)
        replacement = number;
      return replace(op, number);
    }
    if (std::optional<unsigned> axis = halvedDimension(takeDistrib(op))) {
      OpOperand &offset = op->getOpOperand(1 + *axis);
      int64_t skipped = core * shapeOf(op->getResult(0))[*axis];
      offset.set(
          b.add(offset.get(), b.scalar(offset.get().getType(), skipped)));
    }
  });
  return replacement;
}

class Merger {
public:
  Merger(MLIRContext *context, bool onlyToCheck)
      : builder(context), onlyToCheck(onlyToCheck) {}

  LogicalResult run(func::FuncOp function) {
    Block &body = function.front();
    SmallVector<Operation *> old(
        llvm::make_pointer_range(body.without_terminator()));
    builder.setInsertionPoint(body.getTerminator());
    if (failed(mergeAll(old)))
      return failure();
    Operation *exit = body.getTerminator();
    for (OpOperand &operand : exit->getOpOperands())
      operand.set(copies[0].lookupOrDefault(operand.get()));
    for (Operation *op : llvm::reverse(old))
      op->erase();
    return success();
  }

private:
  LogicalResult mergeAll(ArrayRef<Operation *> ops) {
    while (!ops.empty()) {
      // A core finishes a line that it has begun to print.
      size_t count = 0;
      for (bool isInLine = false;
           count < ops.size() && (count == 0 || isInLine) &&
           !anyWithin(ops[count], isShared);
           ++count)
        if (auto print = dyn_cast<PrintOp>(ops[count]))
          isInLine = !cast<StringAttr>(print.getTexts().getValue().back())
                          .getValue()
                          .ends_with("\n");
      repeat(ops.take_front(count));
      if (count == 0 && failed(mergeShared(ops.front())))
        return failure();
      ops = ops.drop_front(std::max<size_t>(count, 1));
    }
    return success();
  }

  void repeat(ArrayRef<Operation *> ops) {
    for (Operation *op : ops)
      cloneFor(0, op);
    for (Operation *op : ops) {
      cloneFor(1, op);
      if (op->getNumRegions() == 0 && isMemoryEffectFree(op) &&
          llvm::none_of(op->getOperandTypes(),
                        [](Type t) { return isTile(t); }))
        cloneFor(kCube, op);
      else
        shareResults(op, 0, kCube);
    }
  }

  LogicalResult mergeShared(Operation *op) {
    if (op->getNumRegions() > 0)
      return mergeRegions(op);

    Operation *copy = builder.clone(*op, copies[kCube]);
    if (std::optional<DistribMode> mode = takeDistrib(copy)) {
      Value halves[] = {copies[0].lookupOrDefault(op->getOperand(0)),
                        copies[1].lookupOrDefault(op->getOperand(0))};
      Value source = halves[mode == DistribMode::FullVec1];
      if (std::optional<unsigned> axis = halvedDimension(mode)) {
        SmallVector<int64_t> shape(shapeOf(source));
        shape[*axis] *= 2;
        source = TileBuilder(copy).make<ConcatOp>(
            withShape(source.getType(), shape), halves, *axis);
      }
      copy->setOperand(0, source);
    }
    shareResults(op, kCube, {0, 1});
    return success();
  }

  LogicalResult mergeRegions(Operation *op) {
    auto controlCountOf = [](Operation *branch) -> size_t {
      return isa<scf::ForOp>(branch) ? 3
                                     : isa<scf::IfOp, scf::ConditionOp>(branch);
    };
    auto expandTypes = [](TypeRange types) {
      SmallVector<Type> expanded;
      for (Type type : types)
        expanded.append(holdersOf(type).size(), type);
      return expanded;
    };
    auto isVectorWrite = [](Operation *inner) {
      auto access = dyn_cast<GlobalAccessOpInterface>(inner);
      return access && access.writesGlobal() && !runsOnCube(inner);
    };
    auto branch = dyn_cast<scf::IfOp>(op);
    if (!isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op) ||
        (branch && variesBySubBlock(branch.getCondition()) &&
         (anyWithin(op, isVectorWrite) || op->getNumResults() > 0))) {
      bool needsBothCores = anyWithin(op, [](Operation *inner) {
        return isa<SyncAllOp>(inner) || (runsOnCube(inner) && distribOf(inner));
      });
      if (!onlyToCheck || needsBothCores)
        return op->emitError("all the cores of a block must take this branch "
                             "together, since the cube core works in it");
      repeat(op);
      return success();
    }

    Operation *merged =
        cloneWithoutRegions(builder, op, expandTypes(op->getResultTypes()),
                            expand(op->getOperands(), controlCountOf(op)));
    for (auto [source, target] :
         llvm::zip(op->getRegions(), merged->getRegions())) {
      if (source.empty())
        continue;
      auto loop = dyn_cast<scf::ForOp>(op);
      ValueRange carried = source.getArguments().drop_front(loop ? 1 : 0);
      SmallVector<Type> types = expandTypes(carried.getTypes());
      Location loc = op->getLoc();
      Block *block = builder.createBlock(
          &target, {}, types, SmallVector<Location>(types.size(), loc));
      bind(carried, block->getArguments());
      if (loop) {
        // Every core makes as many trips as the cube core, from its own start.
        Value counter = loop.getInductionVar();
        Value shared = block->insertArgument(0U, counter.getType(), loc);
        TileBuilder b(op);
        b.setInsertionPointToEnd(block);
        Value trip = b.make<arith::DivSIOp>(
            b.sub(shared, merged->getOperand(0)), merged->getOperand(2));
        bool varies = variesBySubBlock(loop.getLowerBound()) ||
                      variesBySubBlock(loop.getStep());
        for (IRMapping &mapping : copies) {
          Value own =
              b.add(mapping.lookupOrDefault(loop.getLowerBound()),
                    b.mul(trip, mapping.lookupOrDefault(loop.getStep())));
          mapping.map(counter, varies ? own : shared);
        }
      }
      if (failed(mergeAll(llvm::to_vector(
              llvm::make_pointer_range(source.front().without_terminator())))))
        return failure();
      Operation *exit = source.front().getTerminator();
      builder.create(loc, exit->getName().getIdentifier(),
                     expand(exit->getOperands(), controlCountOf(exit)));
    }
    builder.setInsertionPointAfter(merged);
    bind(op->getResults(), merged->getResults());
    return success();
  }

  void cloneFor(int core, Operation *op) {
    Operation *copy = builder.clone(*op, copies[core]);
    if (Value number = specialize(copy, core % kCube, core == kCube ? 1 : 2))
      copies[core].map(op->getResult(0), number);
  }

  void shareResults(Operation *op, int owner, ArrayRef<int> others) {
    for (Value result : op->getResults())
      for (int core : others)
        copies[core].map(result, copies[owner].lookup(result));
  }

  /// The cube core decides the control operands, which come first.
  SmallVector<Value> expand(ValueRange values, size_t controlCount) {
    SmallVector<Value> expanded;
    for (auto [index, value] : llvm::enumerate(values))
      for (int core : holdersOf(value.getType()))
        if (index >= controlCount || core == kCube)
          expanded.push_back(copies[core].lookupOrDefault(value));
    return expanded;
  }

  void bind(ValueRange values, ValueRange expanded) {
    for (Value value : values) {
      for (IRMapping &mapping : copies)
        mapping.map(value, expanded.front());
      for (int core : holdersOf(value.getType())) {
        copies[core].map(value, expanded.front());
        expanded = expanded.drop_front();
      }
    }
  }

  static ArrayRef<int> holdersOf(Type type) {
    static constexpr int kCores[] = {0, 1, kCube};
    if (!isTile(type))
      return kCores;
    return isCubeTile(type) ? ArrayRef(kCores).take_back()
                            : ArrayRef(kCores).drop_back();
  }

  OpBuilder builder;
  bool onlyToCheck;
  IRMapping copies[3];
};

} // namespace

TW_PASS(native, MergeSubBlocksPass, func::FuncOp function) {
  for (Operation *op : collect(function)) {
    // Groups and strategies only say where their bodies run.
    if (isa<CubeGroupOp, VectorGroupOp, CVStrategyOp>(op)) {
      inlineRegion(op);
      continue;
    }
    std::optional<DistribMode> mode = distribOf(op);
    if (!mode)
      continue;
    if (cvRatio == 1)
      return op->emitError("a copy with `distrib` needs cv_ratio=2");
    if (!isa<CopyOp, CopyFixpipeOp>(op) ||
        (halvedDimension(mode) && (shapeOf(op->getOperand(0)).size() != 2 ||
                                   shapeOf(op->getResult(0)).size() != 2)))
      return op->emitError("only the copy of a matrix can be split or joined");
  }
  if (cvRatio > 1)
    spellOutBlockIndex(function);
  // A kernel that only divides its index back to the block's is one program.
  bool isNamed = anyWithin(function, [](Operation *op) {
    return isSubBlockQuery(op) && !op->use_empty();
  });
  bool isSplit = anyWithin(
      function, [](Operation *op) { return distribOf(op).has_value(); });
  if (cvRatio == 1 || !(isNamed || isSplit)) {
    specialize(function, 0, 1);
    return success();
  }
  if (!function.getBody().hasOneBlock())
    return function.emitError("a kernel has one block");
  return Merger(&getContext(), onlyToCheck).run(function);
}
