// -asctile-legalize-cube-moves: finds another way for each move that the cube
// core's instructions cannot make. The steps run in an order in which none
// undoes an earlier one.

#include "Analysis/Dependence.h"
#include "Ascend/Mixed/Builders.h"
#include "Ascend/Mixed/HandOver.h"
#include "Ascend/Traffic.h"
#include "Target/Fractal.h"
#include "Transforms/Calls.h"

#include "mlir/Transforms/RegionUtils.h"

#define GEN_PASS_DEF_LEGALIZECUBEMOVES
#include "Ascend/Mixed/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::asctile;
using namespace tilewright::mixed;

namespace {

bool isOperandMemory(Value tile) {
  return isTileIn(tile, Memory::L0A) || isTileIn(tile, Memory::L0B);
}

void flipTransposition(CopyOp copy) {
  bool wasTransposing = isTransposingCopy(copy);
  copy->removeAttr(kTransposeA);
  copy->removeAttr(kTransposeB);
  if (!wasTransposing)
    copy->setAttr(isTileIn(copy.getResult(), Memory::L0A) ? kTransposeA
                                                          : kTransposeB,
                  UnitAttr::get(copy.getContext()));
}

//===- Transposes ---------------------------------------------------------===//

/// Only the copy from L1 to L0 can transpose.
LogicalResult foldTranspose(TransposeOp transpose) {
  Value source = transpose.getSource();
  if (isTileIn(source, Memory::UB) || isTileIn(source, Memory::L0C))
    return success();
  if (llvm::is_sorted(transpose.getPermutation())) {
    replace(transpose, source);
    return success();
  }
  if (auto copy = source.getDefiningOp<CopyOp>();
      copy && isOperandMemory(source)) {
    auto flipped = cast<CopyOp>(MixBuilder(transpose).clone(*copy));
    flipped.getResult().setType(transpose.getType());
    flipTransposition(flipped);
    replace(transpose, flipped.getResult());
    return success();
  }
  for (Operation *user : llvm::make_early_inc_range(transpose->getUsers())) {
    auto copy = dyn_cast<CopyOp>(user);
    if (!copy || !isOperandMemory(copy) || copy.getOffsets().size() != 2)
      return transpose.emitError("a tile in ")
             << stringifyMemory(memoryOf(source))
             << " can be transposed only on its way from L1 to L0A or L0B, "
                "with no loop or branch carrying it in between";
    copy->setOperands({source, copy.getOffsets()[1], copy.getOffsets()[0]});
    flipTransposition(copy);
  }
  transpose.erase();
  return success();
}

//===- Windows of L1 ------------------------------------------------------===//

/// The tile that `producer` puts in L1, put in UB as well. Null if control
/// flow carried it.
Value shadowInUB(Operation *producer) {
  if (auto stacking = dyn_cast_if_present<ReshapeOp>(producer)) {
    Value rows = shadowInUB(stacking.getSource().getDefiningOp());
    return rows ? TileBuilder(stacking).reshape(rows, shapeOf(stacking)) : rows;
  }
  return isa_and_nonnull<LoadOp, CopyOp, CopyFixpipeOp>(producer)
             ? repeatIntoUB(producer)
             : Value();
}

/// Whether `load` would read the same at `user`.
bool canRepeatAt(LoadOp load, Operation *user) {
  Operation *last = load->getBlock()->findAncestorOpInBlock(*user);
  for (Operation *op = load; op != last;)
    if (op = op->getNextNode(); mustKeepOrder(load, op))
      return false;
  return true;
}

Value loadWindow(MixBuilder &builder, LoadOp load, RankedTensorType window,
                 ValueRange at) {
  SmallVector<Value> offsets = load.getOffsets(), real = load.getRealShape();
  size_t leading = offsets.size() - at.size();
  for (auto [dim, offset] : llvm::enumerate(at)) {
    Value &start = offsets[leading + dim];
    Index skipped = builder.index(offset);
    start = builder.value(builder.index(start) + skipped);
    if (!real.empty())
      real[dim] = builder.value(
          clamp(builder.index(real[dim]) - skipped, 0, window.getDimSize(dim)));
  }
  return LoadOp::create(builder, window, load.getGlobal(), offsets, Value(),
                        real);
}

/// A window must start on a fractal. Any other gets an L1 tile of its own.
LogicalResult alignWindow(CopyOp copy) {
  Value source = copy.getSource();
  if (!isTileIn(source, Memory::L1))
    return success();
  bool isAligned = !isTileIn(copy.getResult(), Memory::BT) ||
                   offsetBounds(copy.getOffsets().back()).low >= 0;
  for (auto [dim, offset] : llvm::enumerate(copy.getOffsets()))
    isAligned &= offsetBounds(offset).isMultipleOf(
        windowGranule(typeOf(source), memoryOf(copy.getResult()),
                      isTransposingCopy(copy), dim));
  if (isAligned)
    return success();

  SmallVector<int64_t> shape(copy.getType().getShape());
  if (isTransposingCopy(copy))
    std::reverse(shape.begin(), shape.end());
  RankedTensorType type = withShape(source.getType(), shape);
  MixBuilder builder(copy);
  Value window;
  if (auto load = source.getDefiningOp<LoadOp>();
      load && canRepeatAt(load, copy))
    window = loadWindow(builder, load, type, copy.getOffsets());
  else if (Value shadow = shadowInUB(source.getDefiningOp()))
    window = builder.window(shadow, type, copy.getOffsets());
  else
    return copy.emitError("a window of an L1 tile that a loop or branch "
                          "carries must start at multiples of ")
           << squareSide(type.getElementType());
  copy.getSourceMutable().assign(window);
  copy.getOffsetsMutable().assign(builder.zeroOffsets(shape.size()));
  return success();
}

/// Where the move to BT cannot widen bf16, the vector core does.
LogicalResult widenBias(CopyOp copy) {
  Type element = copy.getType().getElementType();
  if (!isTileIn(copy.getResult(), Memory::BT) ||
      !Chip::anyHas(Instruction::FloatBias, element) ||
      Chip::of(copy).has(Instruction::FloatBias, element))
    return success();
  Value shadow = shadowInUB(copy.getSource().getDefiningOp());
  if (!shadow ||
      !llvm::all_of(copy->getUsers(), llvm::IsaPred<MatmulOp, AccumulatorOp>))
    return copy.emitError("on ")
           << Chip::of(copy).name
           << " a bf16 bias cannot be carried by a loop or branch";
  MixBuilder builder(copy);
  Type f32 = builder.getF32Type();
  Value wide = CastOp::create(builder, withElement(shadow.getType(), f32),
                              RoundMode::Default, shadow);
  copy.getSourceMutable().assign(builder.move(wide, Memory::L1));
  copy.getResult().setType(withElement(copy.getType(), f32));
  return success();
}

//===- From L0C to L1 -----------------------------------------------------===//

/// The fixpipe writes strips of 16 elements, or of 32 bytes from two of those.
bool writesWholeStrips(Operation *copy) {
  RankedTensorType result = typeOf(copy->getResult(0));
  if (result.getElementTypeBitWidth() != 8)
    return result.getElementTypeBitWidth() == 16;
  int64_t columns = llvm::alignTo(result.getShape().back(), kBlockBytes);
  int64_t available =
      llvm::alignTo(shapeOf(copy->getOperand(0)).back(), kFractalRows);
  return isZeroInteger(copyOffsets(copy).back()) && columns <= available;
}

void routeChain(Operation *copy) {
  Value source = copy->getOperand(0), result = copy->getResult(0);
  if (!isTileIn(source, Memory::L0C) || !isTileIn(result, Memory::L1))
    return;
  RankedTensorType type = typeOf(result);
  ValueRange offsets = copyOffsets(copy);
  MixBuilder builder(copy);
  if (!fixpipeCanStartAt(copy, offsets))
    return replace(copy, builder.move(shadowInUB(copy), Memory::L1));
  if (writesWholeStrips(copy))
    return;

  Value workspace = createWorkspace(copy->getParentOfType<func::FuncOp>(),
                                    copy->getLoc(), type);
  builder.storeSourceOf(copy, workspace, builder.placeWindow(offsets));
  SmallVector<Value> origin = builder.zeroOffsets(type.getRank() + 1);
  replace(copy, builder.load(workspace, type, origin).getResult());
}

//===- Transfers that start inside a strip --------------------------------===//

/// Whether `access` would start at a part of its tile where no cube transfer
/// can.
Condition startsBadly(MixBuilder &builder, GlobalAccessOpInterface access) {
  Condition isBad = false;
  auto testOverhang = [&](Value offset, int64_t granule) {
    Bounds known = offsetBounds(offset);
    if (known.low >= 0 || known.isMultipleOf(granule))
      return;
    Index start = builder.index(offset);
    isBad = isBad || (start < 0 && (0 - start) % granule > 0);
  };
  Value tile = access.getData();
  OperandRange offsets = access.getOffsets();
  testOverhang(offsets.back(),
               FractalLayout::of(typeOf(tile), memoryOf(tile), Chip::of(access))
                   .stripColumns);

  int64_t rows = fixpipeRowGranule(access);
  if (!isTileIn(tile, Memory::L0C) || rows == 1 || offsets.size() < 2)
    return isBad;
  testOverhang(offsets[offsets.size() - 2], rows);
  // Rows that run backwards, or lie too far apart, are stored one by one.
  auto view = access.getGlobal().getDefiningOp<TensorOp>();
  if (!view || view.getStrides().empty())
    return isBad;
  Value pitch = view.getStrides().back();
  Bounds known = offsetBounds(pitch);
  Index step = builder.index(pitch).within(known.low, known.high);
  return isBad || step < 0 || step > UINT32_MAX;
}

/// Only a load can stack rows in L1, so one that may start badly always goes
/// through the vector core.
void guardStacking(ReshapeOp op) {
  auto load = op.getSource().getDefiningOp<LoadOp>();
  if (!load || !isTileIn(load, Memory::L1))
    return;
  if (MixBuilder builder(op); !startsBadly(builder, load).isNever())
    replace(op, builder.move(shadowInUB(op), Memory::L1));
}

/// Where a cube transfer may not be able to start, a run-time test sends it
/// through the vector core.
void guardStart(GlobalAccessOpInterface access) {
  Value tile = access.getData();
  if (!isTile(tile) || isTileIn(tile, Memory::UB))
    return;
  MixBuilder builder(access);
  Condition isBad = startsBadly(builder, access);
  if (isBad.isNever())
    return;

  auto branch = scf::IfOp::create(builder, access->getResultTypes(),
                                  builder.condition(isBad),
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  branch->setAttr(kRareAttrName, builder.getUnitAttr());
  access->replaceAllUsesWith(branch);
  builder.setInsertionPointToStart(branch.thenBlock());
  Operation *detour = builder.clone(*access);
  auto yield = scf::YieldOp::create(builder, detour->getResults());
  builder.setInsertionPointToStart(branch.elseBlock());
  access->moveBefore(scf::YieldOp::create(builder, access->getResults()));

  if (!access.writesGlobal()) {
    Value shadow = shadowInUB(detour);
    builder.setInsertionPoint(yield);
    return replace(detour, builder.move(shadow, memoryOf(tile)));
  }
  builder.setInsertionPoint(detour);
  auto fixpipe = dyn_cast<StoreFixpipeOp>(detour);
  if (!fixpipe)
    return detour->setOperand(0, builder.move(tile, Memory::UB));
  Type type = tileType(shapeOf(tile), getElementTypeOrSelf(access.getGlobal()));
  Value finished = CopyFixpipeOp::create(
      builder, type, tile, builder.zeroOffsets(shapeOf(tile).size()),
      fixpipe.getQuantize(), fixpipe.getRelu(), DistribModeAttr());
  StoreOp::create(builder, finished, access.getGlobal(), access.getOffsets(),
                  access.getRealShape());
  fixpipe.erase();
}

void eraseDeadOps(func::FuncOp function) {
  IRRewriter rewriter(function);
  (void)runRegionDCE(rewriter, function->getRegions());
}

} // namespace

TW_PASS(mixed, LegalizeCubeMoves, func::FuncOp function) {
  if (failed(refuseCalls(function)))
    return failure();
  function.walk(guardStacking);
  for (TransposeOp transpose : collect<TransposeOp>(function))
    if (transpose.isWellFormed() && failed(foldTranspose(transpose)))
      return failure();
  eraseDeadOps(function);

  for (CopyOp copy : collect<CopyOp>(function))
    if (failed(widenBias(copy)) || failed(alignWindow(copy)))
      return failure();
  eraseDeadOps(function);

  for (Operation *op : collect<Operation *>(function))
    if (isa<CopyOp, CopyFixpipeOp>(op))
      routeChain(op);
  for (auto access : collect<GlobalAccessOpInterface>(function))
    guardStart(access);
  return success();
}
