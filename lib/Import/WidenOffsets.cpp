// Computes in 64 bits the offsets that could wrap in fewer.
//
// An *offset* is a scalar that places or sizes a window of global memory or
// bounds a loop, or one that such a scalar is computed from. A mask and a
// remainder end the chain, since what feeds them may be a hash that wraps on
// purpose. The pass finds the offsets, then those that may wrap or that depend
// on one that may, and changes their type. Their other users get the low bits.

#include "Analysis/BoundsAnalysis.h"
#include "Analysis/RegionFlow.h"
#include "Dialect/AscendC/AscendC.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#define GEN_PASS_DEF_WIDENOFFSETS
#include "Import/Passes.h"

using namespace mlir;
using namespace mlir::arith;

namespace tilewright::asctile {
namespace {

/// Whether `op` on exact operands gives what the kernel's author means.
bool isOffsetArithmetic(Operation *op, BoundsAnalysis &bounds) {
  if (isa<ShLIOp, ShRSIOp>(op)) {
    uint64_t count = getConstantIntValue(op->getOperand(1)).value_or(-1);
    return count < widthOf(op->getResult(0).getType());
  }
  // A negative mask rounds down to a multiple.
  if (isa<AndIOp>(op))
    return llvm::any_of(op->getOperands(),
                        [&](Value mask) { return bounds.of(mask).high < 0; });
  return isa<AddIOp, SubIOp, MulIOp, DivSIOp, FloorDivSIOp, CeilDivSIOp,
             MinSIOp, MaxSIOp, OrIOp, XOrIOp, arith::SelectOp, ExtSIOp,
             IndexCastOp>(op);
}

bool isIndexLike(Value value) {
  return value.getType().isIntOrIndex() && !value.getType().isInteger(1);
}

bool isNarrow(Value value) {
  return value.getType().isInteger() && widthOf(value.getType()) < 64;
}

/// A sum of 8 or 16 bits may well count round on purpose.
bool mayWrapByAccident(Operation *op, BoundsAnalysis &bounds) {
  return (op->getResult(0).getType().isInteger(32) ||
          isa<MulIOp, ShLIOp>(op)) &&
         bounds.mayWrap(op);
}

/// The operands that give a place or a size in global memory.
SmallVector<OpOperand *> addressesOf(Operation *op) {
  SmallVector<OpOperand *> uses;
  auto add = [&](OperandRange range) {
    for (unsigned i = 0; i < range.size(); ++i)
      uses.push_back(&op->getOpOperand(range.getBeginOperandIndex() + i));
  };
  if (isa<TensorOp>(op))
    add(op->getOperands().drop_front());
  if (auto access = dyn_cast<GlobalAccessOpInterface>(op)) {
    add(access.getOffsets());
    add(access.getRealShape());
  }
  return uses;
}

class Widener {
public:
  void run(Operation *root) {
    // A loop that strides over the grid needs room to step past its end and to
    // be unrolled, so what multiplies a block's number is widened however
    // small.
    root->walk(
        [&](ascendc::GetBlockIdxOp op) { bounds.assume(op, {0, INT32_MAX}); });
    root->walk(
        [&](ascendc::GetBlockNumOp op) { bounds.assume(op, {1, INT32_MAX}); });
    findOffsets(root);
    findWideValues();
    rewrite();
  }

private:
  /// What an expression is made of, in rising order.
  enum class Kinship : uint8_t { Neutral, Offset, Foreign };

  RegionFlow flowOf(Value value) {
    Operation *op = value.getDefiningOp();
    if (!op || op->getNumRegions() > 0)
      return flowThroughRegions(value);
    RegionFlow flow{{value}, {}};
    if (isOffsetArithmetic(op, bounds) || exactRemainders.contains(op))
      for (OpOperand &operand : op->getOpOperands())
        if (isIndexLike(operand.get()))
          flow.sources.push_back(&operand);
    return flow;
  }

  void addOffset(Value first) {
    for (SmallVector<Value> pending{first}; !pending.empty();) {
      Value value = pending.pop_back_val();
      if (!isIndexLike(value) || getConstantIntValue(value) ||
          !offsets.insert(value))
        continue;
      RegionFlow flow = flowOf(value);
      llvm::append_range(pending, flow.values);
      for (OpOperand *source : flow.sources)
        pending.push_back(source->get());
    }
  }

  /// `Offset` for a sum or a quotient of offsets and plain values. A product
  /// that is no offset may be a hash, and so may a carried value.
  Kinship kinshipOf(Value value, int depth = 0) {
    constexpr int kDeepest = 6;
    if (offsets.contains(value))
      return Kinship::Offset;
    RegionFlow flow = flowOf(value);
    if (flow.sources.empty())
      return Kinship::Neutral;
    Operation *op = value.getDefiningOp();
    if (!op || op->getNumRegions() > 0 || isa<MulIOp, ShLIOp>(op) ||
        depth == kDeepest)
      return Kinship::Foreign;
    Kinship kinship = Kinship::Neutral;
    for (OpOperand *source : flow.sources)
      kinship = std::max(kinship, kinshipOf(source->get(), depth + 1));
    return kinship;
  }

  /// A test of an offset must agree with the place that it guards.
  bool testsOffset(CmpIOp test) {
    if (!isIndexLike(test.getLhs()) ||
        test.getPredicate() >= CmpIPredicate::ult)
      return false;
    Kinship lhs = kinshipOf(test.getLhs()), rhs = kinshipOf(test.getRhs());
    if (test.getPredicate() <= CmpIPredicate::ne)
      return std::max(lhs, rhs) == Kinship::Offset;
    return lhs == Kinship::Offset || rhs == Kinship::Offset;
  }

  void findOffsets(Operation *root) {
    root->walk([&](Operation *op) {
      llvm::append_range(addresses, addressesOf(op));
      if (auto loop = dyn_cast<scf::ForOp>(op))
        addOffset(loop.getInductionVar());
    });
    for (OpOperand *address : addresses)
      addOffset(address->get());

    root->walk([&](Operation *op) {
      auto test = dyn_cast<CmpIOp>(op);
      if (test && testsOffset(test)) {
        tests.push_back(test);
      } else if (isa<RemSIOp, DivSIOp, FloorDivSIOp, CeilDivSIOp>(op) &&
                 isIndexLike(op->getOperand(0)) &&
                 kinshipOf(op->getOperand(0)) == Kinship::Offset) {
        if (isa<RemSIOp>(op))
          exactRemainders.insert(op);
        addOffset(op->getResult(0));
      } else if (isa<MinSIOp, MaxSIOp>(op) && isIndexLike(op->getResult(0)) &&
                 kinshipOf(op->getResult(0)) == Kinship::Offset) {
        addOffset(op->getResult(0));
      } else {
        return;
      }
      for (Value operand : op->getOperands())
        addOffset(operand);
    });
  }

  void findWideValues() {
    DenseMap<Value, SmallVector<Value>> dependents;
    for (Value value : offsets) {
      if (!isNarrow(value))
        continue;
      RegionFlow flow = flowOf(value);
      for (OpOperand *source : flow.sources)
        dependents[source->get()].push_back(value);
      if (Operation *op = value.getDefiningOp();
          op && !flow.sources.empty() && mayWrapByAccident(op, bounds))
        wide.insert(value);
    }
    for (size_t next = 0; next < wide.size(); ++next)
      wide.insert_range(dependents.lookup(wide[next]));
  }

  /// The 64-bit value of which `value` is the low bits, or null.
  Value exactFormOf(Value value) const {
    Operation *op = value.getDefiningOp();
    return op && narrowings.contains(op) ? op->getOperand(0) : Value();
  }

  void widen(OpOperand &use) const {
    Value value = use.get();
    if (!isNarrow(value))
      return;
    Value exact = exactFormOf(value);
    TileBuilder b(use.getOwner());
    use.set(exact ? exact : b.createOrFold<ExtSIOp>(b.getI64Type(), value));
  }

  void rewrite() {
    SmallVector<OpOperand *> sources;
    for (Value value : wide)
      llvm::append_range(sources, flowOf(value).sources);
    for (Value value : wide) {
      OpBuilder b(value.getContext());
      b.setInsertionPointAfterValue(value);
      Type type = value.getType();
      value.setType(b.getI64Type());
      auto low = TruncIOp::create(b, value.getLoc(), type, value);
      value.replaceAllUsesExcept(low, low);
      narrowings.insert(low);
    }
    for (OpOperand *source : sources)
      widen(*source);
    for (OpOperand *address : addresses)
      if (exactFormOf(address->get()))
        widen(*address);
    for (CmpIOp test : tests)
      if (exactFormOf(test.getLhs()) || exactFormOf(test.getRhs()))
        for (OpOperand &operand : test->getOpOperands())
          widen(operand);
    for (Value value : wide)
      if (auto extension = value.getDefiningOp<ExtSIOp>())
        replace(extension, extension.getIn());
    for (Operation *low : narrowings)
      finishNarrowing(cast<TruncIOp>(low));
  }

  static void finishNarrowing(TruncIOp low) {
    Value exact = low.getIn();
    for (Operation *user : llvm::to_vector(low->getUsers())) {
      if (isa<IndexCastOp>(user))
        user->setOperand(0, exact);
      else if (isa<ExtSIOp>(user) && user->getResult(0).getType().isInteger(64))
        replace(user, exact);
    }
    if (low->use_empty())
      return low.erase();
    // Nobody means a loop's counter to wrap.
    if (!loopCountedBy(exact) ||
        BoundsAnalysis().of(exact).fits(widthOf(low.getType())))
      return;
    TileBuilder b(low);
    b.setInsertionPointAfter(low);
    Value fits = b.make<CmpIOp>(CmpIPredicate::eq, exact,
                                b.make<ExtSIOp>(exact.getType(), low));
    AssertOp::create(b, fits,
                     "the loop's counter does not fit int32; cast a bound to "
                     "int64");
  }

  /// Of the values as they were, before `rewrite` changes their types.
  BoundsAnalysis bounds;
  SetVector<Value> offsets, wide;
  SmallVector<OpOperand *> addresses;
  SmallVector<CmpIOp> tests;
  DenseSet<Operation *> exactRemainders;
  SetVector<Operation *> narrowings;
};

} // namespace

TW_PASS(asctile, WidenOffsets, Operation *root) {
  Widener().run(root);
  return success();
}

} // namespace tilewright::asctile
