// Lowers an accumulator together with its uses.
//
// Nothing but Mmad can write L0C, and the first product starts from zero or the
// bias for free. So an accumulator starts *fresh*, a truth that is followed
// through the control flow, and only a read that may find it fresh pays to
// clear it.

#include "Analysis/Dependence.h"
#include "Ascend/Lower/Cube.h"
#include "Support/Ops.h"
#include "Transforms/Needs.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;
using asctile::AccumulatorOp;
using asctile::MatmulAccOp;

namespace {

/// The users of a tile. Those that were lowered earlier reach it through casts
/// and views.
SmallVector<Operation *> usersOf(Value tile) {
  SmallVector<Operation *> users;
  for (Operation *user : tile.getUsers())
    if (isa<UnrealizedConversionCastOp, ViewLikeOpInterface>(user))
      llvm::append_range(users, usersOf(user->getResult(0)));
    else
      users.push_back(user);
  return users;
}

/// A user of `tile`, or of what control flow makes of it, that may run after a
/// product has changed `acc` since `from`. Null if there is none.
Operation *findLateUser(Value acc, Value tile, Operation *from) {
  auto mayBeTile = [&](Value value) {
    return value.getType() == tile.getType() && !value.use_empty();
  };
  for (Operation *user : usersOf(tile)) {
    if (asctile::mayChangeBetween(acc, from, user))
      return user;
    Operation *carrier =
        user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp() : user;
    if (!isa<RegionBranchOpInterface, arith::SelectOp>(carrier) ||
        carrier->isAncestor(acc.getParentBlock()->getParentOp()))
      continue;
    for (Region &region : carrier->getRegions())
      if (!region.empty() && llvm::any_of(region.getArguments(), mayBeTile) &&
          asctile::mayChange(carrier, acc))
        return user;
    for (Value result : carrier->getResults())
      if (Operation *late =
              mayBeTile(result) ? findLateUser(acc, result, carrier) : nullptr)
        return late;
  }
  return nullptr;
}

/// A read cannot copy, so its users must get the accumulator itself.
LogicalResult readInPlace(asctile::ReadOp read) {
  if (Operation *user = findLateUser(read.getAcc(), read, read)) {
    InFlightDiagnostic error = emitError(
        user->getLoc(), "L0C cannot keep a sum while products are added to "
                        "its accumulator; copy it to UB first");
    error.attachNote(read.getLoc()) << "the accumulator is read here";
    return error;
  }
  replace(read, read.getAcc());
  return success();
}

class AccumulatorLowering {
public:
  explicit AccumulatorLowering(AccumulatorOp accumulator)
      : accumulator(accumulator), builder(accumulator),
        loc(accumulator.getLoc()) {}

  LogicalResult run() {
    if (failed(checkCubeTile(accumulator, accumulator)))
      return failure();
    for (Operation *user : accumulator->getUsers())
      if (auto product = dyn_cast<MatmulAccOp>(user))
        if (failed(checkProduct(user, product.getLhs(), product.getRhs(),
                                product.getAcc())))
          return failure();

    buffer = LocalTensorAutoOp::create(builder, loc,
                                       storageOf(accumulator.getType()));
    if (accumulator.getBias())
      bias = Lowering::lowered(accumulator.getBias());
    no = arith::ConstantIntOp::create(builder, loc, 0, 1);
    Value yes = arith::ConstantIntOp::create(builder, loc, 1, 1);
    findUses();
    visit(*accumulator->getBlock(), yes);
    accumulator.replaceAllUsesWith(join(buffer, accumulator.getType()));
    accumulator.erase();
    return success();
  }

private:
  void findUses() {
    for (Operation *user : usersOf(accumulator)) {
      bool adds = isa<MatmulAccOp>(user);
      for (; user != accumulator->getParentOp(); user = user->getParentOp())
        holdsProduct[user] |= adds;
    }
  }

  /// Returns whether the accumulator is still fresh at the end of `block`.
  Value visit(Block &block, Value isFresh) {
    for (Operation &op : llvm::make_early_inc_range(block)) {
      auto found = holdsProduct.find(&op);
      if (found == holdsProduct.end())
        continue;
      bool adds = found->second;
      holdsProduct.erase(found);
      builder.setInsertionPoint(&op);
      if (adds && isFresh != no &&
          isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op) &&
          !llvm::is_contained(op.getOperands(), accumulator.getResult())) {
        isFresh = thread(&op, isFresh);
        continue;
      }
      if (auto product = dyn_cast<MatmulAccOp>(op)) {
        Lowering lower(builder, product);
        multiply(product, lower, buffer, bias, isFresh);
        product.erase();
      } else {
        clearIf(&op, isFresh);
        for (Region &region : op.getRegions())
          for (Block &inner : region)
            visit(inner, no);
      }
      isFresh = no;
    }
    return isFresh;
  }

  /// Carries the truth through the regions of `op`.
  Value thread(Operation *op, Value isFresh) {
    bool isBranch = isa<scf::IfOp>(op);
    if (!isBranch)
      op->insertOperands(op->getNumOperands(), isFresh);
    op = addResults(op, isFresh.getType());
    bool endsUsed = true;
    for (Region &region : op->getRegions()) {
      if (region.empty()) {
        builder.createBlock(&region);
        scf::YieldOp::create(builder, loc);
      }
      Value atStart =
          isBranch ? isFresh : region.addArgument(isFresh.getType(), loc);
      Value atEnd = visit(region.front(), atStart);
      Operation *terminator = region.front().getTerminator();
      terminator->insertOperands(terminator->getNumOperands(), atEnd);
      endsUsed &= atEnd == no;
    }

    auto loop = dyn_cast<scf::ForOp>(op);
    if (!endsUsed)
      return op->getResults().back();
    if (!loop)
      return no;
    builder.setInsertionPoint(loop);
    CallBuilder calls(builder, loop);
    bool runs = !loop.getUnsignedCmp() &&
                calls.index(loop.getLowerBound()).highest() <
                    calls.index(loop.getUpperBound()).lowest();
    return runs ? no : op->getResults().back();
  }

  /// Multiplies a fractal of zeros into each fractal of the accumulator, so
  /// that next to no room is needed in L0A and L0B.
  void clearIf(Operation *reader, Value isFresh) {
    if (isFresh == no)
      return;
    CallBuilder calls(builder, reader);
    calls.loc = loc;
    calls.when(Condition(builder, isFresh), [&] {
      Type element = elementOf(buffer).isFloat() ? Type(builder.getF16Type())
                                                 : builder.getI8Type();
      int64_t size = kFractalRows * perBlock(element);
      Value zeros = calls.allocate(2 * size, element, Memory::L1);
      fillWithZeros(calls, zeros);
      auto loadZeros = [&](Memory memory, int64_t fractals) {
        Value factor = calls.allocate(fractals * size, element, memory);
        if (calls.chip.has(Feature::LoadData2DV2))
          calls.create<LoadDataG2LV2Op>(factor, zeros, Index(fractals),
                                        Index(1), fractals, fractals, false);
        else
          calls.create<LoadDataG2LOp>(factor, zeros, Index(fractals), 1, 0);
        return factor;
      };
      Value lhs = loadZeros(Memory::L0A, 1),
            rhs = loadZeros(Memory::L0B, bias ? 2 : 1);
      FractalBuffer sums(buffer, accumulator.getType(), calls.chip);
      Value fromZero = calls.constant(builder.getI1Type(), !bias);
      auto multiply = [&](Value dst, Index column, int64_t columns) {
        Value start = bias ? calls.view(bias, column, columns) : Value();
        calls.create<MmadOp>(dst, lhs, rhs, fromZero, start, kFractalRows,
                             columns, perBlock(element), false, false);
      };
      // Mmad reads a bias only from every second strip on. So an odd strip gets
      // the second halves of pairs of fractals, last to first, and each pair's
      // first half is replaced by what comes next.
      int64_t step = bias ? 2 * kFractalRows : kFractalRows;
      if (bias)
        calls.forEachApart(
            sums.columns - kFractalRows, step, [&](Index column) {
              calls.forEach(0, sums.rows, kFractalRows, [&](Index done) {
                Index row = 2 * (sums.rows - kFractalRows) - done;
                multiply(calls.view(buffer,
                                    column * sums.rows + row * kFractalRows,
                                    2 * kFractalRows * kFractalRows),
                         column, step);
              });
            });
      calls.forEachApart(sums.columns, step, [&](Index column) {
        calls.forEachApart(sums.rows, kFractalRows, [&](Index row) {
          multiply(sums.from(calls, row, column), column, kFractalRows);
        });
      });
    });
  }

  AccumulatorOp accumulator;
  OpBuilder builder;
  Location loc;
  Value buffer, bias;
  /// The constant false: the accumulator is known to hold its value.
  Value no;
  /// The ops that use the accumulator or hold a use, and whether one adds to
  /// it.
  DenseMap<Operation *, bool> holdsProduct;
};

} // namespace

LogicalResult asclower::lowerAccumulators(Operation *root) {
  for (auto read : collect<asctile::ReadOp>(root))
    if (failed(readInPlace(read)))
      return failure();
  for (auto accumulator : collect<AccumulatorOp>(root))
    if (isOnCubeCore(accumulator) &&
        failed(AccumulatorLowering(accumulator).run()))
      return failure();
  return success();
}
