// Lowers the computing ops of `asctile`; other files hold its larger families.

#include "Ascend/Lower/Cube.h"
#include "Ascend/Lower/Rules.h"
#include "Ascend/Traffic.h"
#include "Dialect/AscTile/WaitOps.h"
#include "Transforms/Rewrites.h"

#define GEN_PASS_DEF_LOWERASCTILEPASS
#include "Ascend/Lower/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

/// Whether the kernel's arrays are together too large for L2, as far as their
/// sizes are known at its start. Null if that never holds or never matters.
Value overflowsL2(func::FuncOp kernel) {
  auto views = collect<asctile::TensorOp>(kernel);
  if (llvm::none_of(views, [](Operation *view) {
        return view->hasAttr(asctile::kReadOnce);
      }))
    return {};
  asctile::TileBuilder b(&kernel.front().front());
  asctile::Lookahead ahead(b, kernel);
  llvm::MapVector<Value, Index> arrays;
  for (asctile::TensorOp view : views)
    if (!arrays.contains(view.getBase()))
      arrays[view.getBase()] = ahead.bytesOf(view).value_or(0);
  Index total = 0;
  for (Index bytes : llvm::make_second_range(arrays))
    total = total + bytes;
  Condition overflows = total > Chip::of(kernel).l2Bytes;
  return overflows.isNever() ? Value() : overflows.materialize(b, b.getLoc());
}

LogicalResult lowerTensor(asctile::TensorOp tensor, Lowering &lower,
                          Value overflows) {
  // Transfers read the sizes, offset and strides from this op itself.
  bool isPlain = !tensor.getOffset() && tensor.getStrides().empty();
  for (Operation *user : tensor->getUsers())
    if (!isPlain && !isa<UnrealizedConversionCastOp>(user))
      return user->emitError("a global tensor with an offset or strides cannot "
                             "be carried by a loop or chosen by a branch");
  Value bypasses = tensor->hasAttr(asctile::kReadOnce) ? overflows : Value();
  if (tensor.getDisableL2Cache())
    bypasses = lower.constant(lower.builder.getI1Type(), 1);
  return lower.replace(lower.create<GlobalTensorOp>(
      loweredType(tensor.getType()), tensor.getBase(), bypasses));
}

bool hasNoTileAccess(Operation *tensor) {
  return llvm::none_of(
      tensor->getUsers(),
      llvm::IsaPred<asctile::GlobalAccessOpInterface, asctile::DumpTensorOp>);
}

LogicalResult lowerDim(asctile::DimOp dim, Lowering &lower) {
  auto tensor = dim.getGlobal().getDefiningOp<asctile::TensorOp>();
  Index size = lower.index(tensor.getMixedSizes()[dim.getIndex()]);
  return lower.replace(lower.convert(lower.value(size), dim.getType()));
}

bool hasKnownTensor(Operation *dim) {
  return dim->getOperand(0).getDefiningOp<asctile::TensorOp>();
}

LogicalResult lowerSplat(asctile::SplatOp splat, Lowering &lower) {
  Type stored = storageOf(splat.getType()).getElementType();
  return lower.replaceWith(Opcode::Duplicate,
                           lower.convert(splat.getScalar(), stored));
}

/// The instruction takes no count above the width, which already shifts every
/// bit out.
template <Opcode Direction>
LogicalResult lowerShift(Operation *shift, Lowering &lower) {
  Value count = shift->getOperand(1);
  Type type = count.getType();
  count = lower.builder.createOrFold<arith::MinUIOp>(
      lower.loc, count, lower.constant(type, type.getIntOrFloatBitWidth()));
  return lower.replaceWith(Direction,
                           {lower.lowered(shift->getOperand(0)), count});
}

LogicalResult lowerEmpty(asctile::EmptyOp empty, Lowering &lower) {
  return lower.replace(lower.allocateFor(empty));
}

LogicalResult lowerArange(asctile::ArangeOp arange, Lowering &lower) {
  TileLayout tile = TileLayout::of(arange.getType());
  // A 16-bit float cannot count far, so it counts in f32 and rounds once.
  Type counter =
      tile.element.isFloat() ? lower.builder.getF32Type() : tile.element;
  Value first = lower.convert(arange.getStart(), counter);
  Value ramp = lower.allocate(tile.size(), counter);
  lower.create<CreateVecIndexOp>(ramp, first, Index(tile.size()));
  return lower.replace(lower.cast(ramp, tile.element, tile.size()));
}

/// Each way to round has the vendor's name.
RoundMode hardwareMode(asctile::RoundMode mode) {
  return symbolizeRoundMode("CAST_" + asctile::stringifyRoundMode(mode).upper())
      .value_or(RoundMode::CAST_NONE);
}

LogicalResult lowerCast(asctile::CastOp cast, Lowering &lower) {
  TileLayout from = TileLayout::of(cast.getSource());
  Type to = cast.getType().getElementType();
  return lower.replace(lower.cast(lower.lowered(cast.getSource()), to,
                                  from.size(),
                                  hardwareMode(cast.getResolvedMode())));
}

bool usesCube(Operation *op) {
  auto call = dyn_cast<ApiCall>(op);
  return isOnCubeCore(op) || isa<CoreRegionOp>(op) ||
         (call && call.getPipe() == Pipe::FIX);
}

LogicalResult lowerSyncAll(asctile::SyncAllOp barrier, Lowering &lower) {
  auto kernel = barrier->getParentOfType<func::FuncOp>();
  lower.create<SyncAllOp>(!anyWithin(kernel, usesCube));
  return lower.erase();
}

LogicalResult lowerFence(asctile::FenceOp, Lowering &lower) {
  lower.create<PipeBarrierOp>(Pipe::ALL);
  lower.create<DataSyncBarrierOp>();
  return lower.erase();
}

LogicalResult lowerPoll(asctile::PollOp, Lowering &lower) {
  lower.create<DataSyncBarrierOp>();
  return lower.erase();
}

/// Transfers, conditions, concatenation and masks have passes of their own.
bool isComputation(Operation *op) {
  using namespace asctile;
  return isa_and_present<AscTileDialect>(op->getDialect()) &&
         op->getNumRegions() == 0 &&
         !isa<GlobalAccessOpInterface, CopyOp, CopyFixpipeOp, InsertOp, CmpOp,
              CmpSOp, asctile::SelectOp, ConcatOp, YieldOp>(op);
}

/// These are not errors, so that the passes can be run in any order.
void explainViewsLeft(Operation *root) {
  root->walk([](Operation *op) {
    if (isa<asctile::TensorOp>(op))
      emitRemark(op->getLoc())
          << "'asctile.tensor' stays until its accesses are lowered; run "
             "-asclower-asctile-data-transfer first";
    if (isa<asctile::DimOp>(op))
      emitRemark(op->getLoc()) << "'asctile.dim' stays: its tensor is not the "
                                  "result of an 'asctile.tensor'";
  });
}

} // namespace

TW_PASS(asclower, LowerAscTilePass, func::FuncOp function) {
  LoweringRules rules;
  rules.add<asctile::AddSOp>(Opcode::Adds);
  rules.add<asctile::SubSOp>(Opcode::Subs);
  rules.add<asctile::MulSOp>(Opcode::Muls);
  rules.add<asctile::DivSOp>(Opcode::Divs);
  rules.add<asctile::MinSOp>(Opcode::Mins);
  rules.add<asctile::MaxSOp>(Opcode::Maxs);
  rules.add<asctile::ShLSOp>(lowerShift<Opcode::ShiftLeft>);
  rules.add<asctile::ShRSOp>(lowerShift<Opcode::ShiftRight>);
  rules.add<asctile::ReluOp>(Opcode::Relu);
  rules.add(lowerSplat, isOnVectorCore, Takes::Anything);
  rules.add(lowerEmpty, isOnVectorCore, Takes::Anything);
  rules.add(lowerArange, isOnVectorCore, Takes::Computable);
  rules.add(lowerCast);
  rules.add(lowerDim, hasKnownTensor);
  rules.add(lowerSyncAll, always);
  rules.add(lowerFence, always);
  rules.add(lowerPoll, always);
  addShapeRules(rules);
  addWordRules(rules);
  addReductionRules(rules);
  addSortRules(rules);
  addDebugRules(rules);
  addCubeProductRules(rules);
  addCubeShapeRules(rules);
  rules.claim(isComputation);

  // A tensor goes last, once nothing asks for its sizes.
  LoweringRules tensors;
  Value overflows = overflowsL2(function);
  tensors.add<asctile::TensorOp>(
      [&](Operation *op, Lowering &lower) {
        return lowerTensor(cast<asctile::TensorOp>(op), lower, overflows);
      },
      hasNoTileAccess, Takes::Anything);
  if (failed(lowerAccumulators(function)) || failed(rules.applyTo(function)) ||
      failed(tensors.applyTo(function)))
    return failure();
  explainViewsLeft(function);
  return success();
}
