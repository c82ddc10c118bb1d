// Converts `mmadL1`, which works on L1 tiles, to the steps of the cube unit.

#include "Import/HIVM/Converter.h"
#include "Target/Chip.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tilewright::hivm {

/// A window of an L1 tile.
struct Converter::Factor {
  Value tile;
  SmallVector<Value> offsets;
  SmallVector<int64_t> shape;
  unsigned kDim;
  bool isTransposed;
};

namespace {

/// The longer side of a fractal, whatever the element type.
constexpr int64_t kStepGranule = 32;

bool isZero(Value value) {
  if (auto fill = value.getDefiningOp<VBrcOp>())
    value = fill.getSrc();
  return isZeroIntegerOrFloat(value);
}

/// Whether zeros will do for what the value holds.
bool startsFromNothing(Value value) {
  return value.getDefiningOp<tensor::EmptyOp>() || isZero(value);
}

Value skipCasts(Value value) {
  while (auto cast = value.getDefiningOp<arith::IndexCastOp>())
    value = cast.getIn();
  return value;
}

/// Whether `clear` holds just when the destination is still as it began.
bool clearsOnlyAtStart(Value clear, Value destination) {
  auto carried = dyn_cast<BlockArgument>(destination);
  auto loop = carried ? dyn_cast<scf::ForOp>(carried.getOwner()->getParentOp())
                      : nullptr;
  auto test = clear.getDefiningOp<arith::CmpIOp>();
  if (!loop || !test || test.getPredicate() != arith::CmpIPredicate::eq ||
      !startsFromNothing(loop.getTiedLoopInit(carried)->get()))
    return false;
  Value index = skipCasts(test.getLhs()), bound = skipCasts(test.getRhs());
  if (bound == loop.getInductionVar())
    std::swap(index, bound);
  return index == loop.getInductionVar() &&
         isEqualConstantIntOrValue(bound, skipCasts(loop.getLowerBound()));
}

} // namespace

bool onlyFeedsProducts(Value value) {
  return llvm::all_of(value.getUses(), [](OpOperand &use) {
    if (auto slice = dyn_cast<tensor::ExtractSliceOp>(use.getOwner()))
      return onlyFeedsProducts(slice);
    auto mmad = dyn_cast<MmadL1Op>(use.getOwner());
    return mmad && !mmad.isDpsInit(&use);
  });
}

bool Converter::isAccumulated(Value value) {
  return llvm::any_of(value.getUses(), [](OpOperand &use) {
    if (auto loop = dyn_cast<scf::ForOp>(use.getOwner())) {
      BlockArgument carried = loop.getTiedLoopRegionIterArg(&use);
      return carried && isAccumulated(carried);
    }
    auto mmad = dyn_cast<MmadL1Op>(use.getOwner());
    return mmad && mmad.isDpsInit(&use) &&
           !matchPattern(mmad.getClear(), m_One());
  });
}

Value Converter::accumulatorOf(Operation *user, Value value) {
  auto type = cast<ShapedType>(value.getType());
  if (startsFromNothing(value) && type.hasStaticShape())
    return builderFor(user).make<asctile::AccumulatorOp>(
        asctile::tileType(type.getShape(), type.getElementType(), Memory::L0C),
        Value());
  Value accumulator = values.lookupOrNull(value);
  if (!accumulator || !accumulator.getDefiningOp<asctile::AccumulatorOp>()) {
    user->emitError("can add only to zeros or to the result of a matmul");
    return {};
  }
  Block *block = user->getBlock();
  if (value.getParentBlock() != block ||
      llvm::any_of(value.getUsers(), [&](Operation *other) {
        return other != user &&
               !block->findAncestorOpInBlock(*other)->isBeforeInBlock(user);
      })) {
    user->emitError("adds in place to a result that is used again");
    return {};
  }
  return accumulator;
}

FailureOr<Converter::Factor> Converter::stageFactor(MmadL1Op mmad, bool isLhs) {
  TileBuilder b = builderFor(mmad);
  Value value = isLhs ? mmad.getA() : mmad.getB();
  auto type = cast<ShapedType>(value.getType());
  if (!isa<RankedTensorType>(type) || !type.hasStaticShape())
    return mmad.emitError("needs on-chip tensors of static shape");
  Factor factor;
  factor.shape = llvm::to_vector(type.getShape());
  factor.isTransposed = isLhs ? mmad.getATranspose() : mmad.getBTranspose();
  factor.kDim = isLhs != factor.isTransposed;
  factor.offsets = b.zeroOffsets(2);

  std::optional<int64_t> realK = getConstantIntValue(mmad.getRealK());
  bool limitsK = !realK || *realK < factor.shape[factor.kDim];
  while (auto slice = value.getDefiningOp<tensor::ExtractSliceOp>()) {
    if (slice.getSourceType().getRank() != 2 ||
        (limitsK && !isZeroInteger(slice.getMixedOffsets()[factor.kDim])))
      return slice.emitError("is not a window that a matmul can read");
    for (auto [offset, more] :
         llvm::zip(factor.offsets, slice.getMixedOffsets()))
      offset = b.createOrFold<arith::AddIOp>(offset, toI32(b, remap(more)));
    value = slice.getSource();
  }

  auto load = value.getDefiningOp<LoadOp>();
  bool padsWithZero =
      load && (!load.getPadValue() || isZero(load.getPadValue()) ||
               load.getSrc().getType().getShape() ==
                   load.getDst().getType().getShape());
  if (!padsWithZero) {
    if (limitsK)
      return mmad.emitError("with a real K below the tile's needs factors that "
                            "are loaded, and padded with zeros");
    Value tile =
        load && onlyFeedsProducts(value) ? Value() : operandOf(mmad, value);
    if (load && !tile)
      return load.emitError("for a matmul can pad only with zero");
    if (!tile)
      return failure();
    factor.tile = b.copy(tile, Memory::L1);
    return factor;
  }

  // What lies past the real K is not loaded, and so is zero.
  OpBuilder::InsertionGuard guard(builder);
  OpFoldResult limit = limitsK ? remap(mmad.getRealK()) : OpFoldResult();
  if (!limitsK || realK ||
      DominanceInfo().properlyDominates(mmad.getRealK(), load))
    builder.setInsertionPoint(loadPlaces.lookup(load));
  else if (hasStoreBetween(load, mmad))
    return mmad.emitError(
        "needs its real K to be known before its factors load");
  factor.tile = emitLoad(load, Memory::L1, limit, factor.kDim);
  if (isLhs)
    factor.tile.getDefiningOp()->setAttr(asctile::kIsMatrixA,
                                         builder.getUnitAttr());
  return factor;
}

LogicalResult Converter::convertMmad(MmadL1Op mmad) {
  TileBuilder b = builderFor(mmad);
  if (!mmad.getResult() || !mmad.getDst().getType().hasStaticShape())
    return mmad.emitError("must write an on-chip tensor of static shape");
  FailureOr<Factor> lhs = stageFactor(mmad, /*isLhs=*/true);
  FailureOr<Factor> rhs =
      failed(lhs) ? lhs : stageFactor(mmad, /*isLhs=*/false);
  if (failed(rhs))
    return failure();

  auto take = [&](const Factor &factor, Memory memory, Value k, int64_t size) {
    SmallVector<Value> offsets = factor.offsets;
    SmallVector<int64_t> shape = factor.shape;
    offsets[factor.kDim] =
        b.createOrFold<arith::AddIOp>(offsets[factor.kDim], k);
    shape[factor.kDim] = size;
    Value window = b.make<asctile::CopyOp>(
        asctile::tileType(shape, getElementTypeOrSelf(factor.tile), memory),
        factor.tile, offsets);
    return factor.isTransposed
               ? b.make<asctile::TransposeOp>(window, ArrayRef<int64_t>{1, 0})
               : window;
  };
  auto constant = [&](int64_t n) { return toI32(b, b.getIndexAttr(n)); };

  ShapedType result = mmad.getDst().getType();
  int64_t depth = lhs->shape[lhs->kDim];
  int64_t bytesPerK =
      llvm::alignTo(std::max<int64_t>(*llvm::max_element(result.getShape()), 1),
                    kStepGranule) *
      llvm::divideCeil(mmad.getA().getType().getElementTypeBitWidth(), 8);
  int64_t step = std::max<int64_t>(
      llvm::alignDown(Chip::of(mmad).capacity(Memory::L0A) / bytesPerK,
                      kStepGranule),
      kStepGranule);
  auto type = asctile::tileType(result.getShape(), result.getElementType(),
                                Memory::L0C);

  bool isFresh = matchPattern(mmad.getClear(), m_One()) ||
                 startsFromNothing(mmad.getDst());
  if (isFresh && depth <= step && !isAccumulated(mmad.getResult())) {
    Value x = take(*lhs, Memory::L0A, constant(0), depth);
    Value y = take(*rhs, Memory::L0B, constant(0), depth);
    values.map(mmad.getResult(),
               b.make<asctile::MatmulOp>(type, x, y, Value()));
    return success();
  }
  if (!isFresh && !matchPattern(mmad.getClear(), m_Zero()) &&
      !clearsOnlyAtStart(mmad.getClear(), mmad.getDst()))
    return mmad.emitError(
        "needs a clear flag that is constant, or true in the "
        "first iteration of the loop that carries its result");
  Value accumulator = isFresh ? b.make<asctile::AccumulatorOp>(type, Value())
                              : accumulatorOf(mmad, mmad.getDst());
  if (!accumulator)
    return failure();
  values.map(mmad.getResult(), accumulator);

  auto add = [&](Value k, int64_t size) {
    Value x = take(*lhs, Memory::L0A, k, size);
    Value y = take(*rhs, Memory::L0B, k, size);
    asctile::MatmulAccOp::create(b, accumulator, x, y);
  };
  int64_t looped = depth <= step ? 0 : depth - depth % step;
  if (looped) {
    auto loop =
        scf::ForOp::create(b, constant(0), constant(looped), constant(step));
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(loop.getBody());
    add(loop.getInductionVar(), step);
  }
  if (looped < depth)
    add(constant(looped), depth - looped);
  return success();
}

} // namespace tilewright::hivm
