// Rewrites vector ops on ZA tiles as `arm_sme` ops. What no pattern takes is
// left for the next pass to report.

#include "Dialect/ArmSME/ArmSME.h"
#include "Native/SME/Builders.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

#define GEN_PASS_DEF_CONVERTVECTORTOARMSMEPASS
#include "Native/SME/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::sme;

namespace {

/// Whether `type` is a tile whose slices can move to vectors.
bool hasSlices(Type type) {
  return isTileType(type) && isSliceType(getSliceType(cast<VectorType>(type)));
}

/// Builds a tile row by row, starting from `initial` or from zeros.
Value buildByRows(ImplicitLocOpBuilder &b, VectorType type,
                  function_ref<Value(Value row, Value tile)> makeRow,
                  Value initial = {}) {
  if (!initial)
    initial = ZeroOp::create(b, type);
  scf::ForOp loop = createSliceLoop(b, type, initial);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  Value row = loop.getInductionVar(), tile = loop.getRegionIterArg(0);
  Value next = InsertSliceOp::create(b, type, makeRow(row, tile), tile, row);
  scf::YieldOp::create(b, next);
  return loop.getResult(0);
}

Value extractRow(ImplicitLocOpBuilder &b, Value tile, Value row) {
  return ExtractSliceOp::create(
      b, getSliceType(cast<VectorType>(tile.getType())), tile, row);
}

//===----------------------------------------------------------------------===//
// Loads and stores
//===----------------------------------------------------------------------===//

bool canTransfer(Type memory, VectorType tile, Value mask = {}) {
  auto memref = dyn_cast<MemRefType>(memory);
  return isTileType(tile) && memref && memref.getRank() > 0 &&
         memref.getElementType() == tile.getElementType() &&
         memref.isLastDimUnitStride() && isRectangle(mask);
}

LogicalResult convertLoad(vector::LoadOp op, PatternRewriter &rewriter) {
  if (!canTransfer(op.getMemRefType(), op.getType()))
    return rewriter.notifyMatchFailure(op, "not a tile in contiguous rows");
  rewriter.replaceOpWithNewOp<TileLoadOp>(
      op, op.getType(), op.getBase(), op.getIndices(), ValueRange(), Value());
  return success();
}

LogicalResult convertMaskedLoad(vector::MaskedLoadOp op,
                                PatternRewriter &rewriter) {
  VectorType type = op.getVectorType();
  if (!canTransfer(op.getMemRefType(), type, op.getMask()) || !hasSlices(type))
    return rewriter.notifyMatchFailure(op, "not a rectangle of a tile");
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  SmallVector<Value> clip = extentsOf(rewriter, op.getMask());
  Value tile =
      TileLoadOp::create(b, type, op.getBase(), op.getIndices(), clip, Value());
  if (!clip.empty() && !op.getPassThru().getDefiningOp<ZeroOp>() &&
      !isZero(op.getPassThru())) {
    auto mergeRow = [&](Value row, Value loaded) -> Value {
      Value isInside =
          arith::CmpIOp::create(b, arith::CmpIPredicate::slt, row, clip[0]);
      Value columns = arith::SelectOp::create(
          b, isInside, clip[1], arith::ConstantIndexOp::create(b, 0));
      Value mask =
          vector::CreateMaskOp::create(b, getPredicateType(type), columns);
      Value kept = extractRow(b, op.getPassThru(), row);
      return arith::SelectOp::create(b, mask, extractRow(b, loaded, row), kept);
    };
    tile = buildByRows(b, type, mergeRow, tile);
  }
  rewriter.replaceOp(op, tile);
  return success();
}

template <typename StoreOp>
LogicalResult convertStore(StoreOp op, PatternRewriter &rewriter) {
  auto masked = dyn_cast<vector::MaskedStoreOp>(*op);
  Value mask = masked ? masked.getMask() : Value();
  if (!canTransfer(op.getMemRefType(), op.getVectorType(), mask))
    return rewriter.notifyMatchFailure(op, "not a rectangle of a tile");
  rewriter.replaceOpWithNewOp<TileStoreOp>(op, op.getValueToStore(),
                                           op.getBase(), op.getIndices(),
                                           extentsOf(rewriter, mask));
  return success();
}

/// Whether a transfer transposes, or nothing if SME cannot do it.
template <typename TransferOp>
std::optional<bool> isVertical(TransferOp op) {
  int64_t rank = op.getShapedType().getRank();
  if (rank < 2 || isa<vector::MaskOp>(op->getParentOp()) ||
      !canTransfer(op.getShapedType(), op.getVectorType(), op.getMask()))
    return std::nullopt;
  AffineMap map = op.getPermutationMap();
  if (map.isMinorIdentity())
    return false;
  if (map.getSubMap({1, 0}).isMinorIdentity())
    return true;
  return std::nullopt;
}

/// The mask's rectangle, cut to the memref where the transfer may overhang it.
template <typename TransferOp>
SmallVector<Value> clipOf(OpBuilder &builder, TransferOp op, bool vertical) {
  ImplicitLocOpBuilder b(op.getLoc(), builder);
  SmallVector<Value> clip = extentsOf(b, op.getMask());
  for (unsigned side : {0, 1}) {
    if (op.isDimInBounds(vertical ? 1 - side : side))
      continue;
    if (clip.empty())
      clip.assign(2, createSliceCount(b, op.getVectorType()));
    int64_t dimension = op.getShapedType().getRank() - 2 + side;
    Value size = memref::DimOp::create(b, op.getBase(), dimension);
    Value left = arith::SubIOp::create(b, size, op.getIndices()[dimension]);
    clip[side] = arith::MinSIOp::create(b, clip[side], left);
  }
  return clip;
}

LogicalResult convertRead(vector::TransferReadOp op,
                          PatternRewriter &rewriter) {
  std::optional<bool> vertical = isVertical(op);
  bool padsWithZeros = (!op.getMask() && !op.hasOutOfBoundsDim()) ||
                       isZero(op.getPadding()) ||
                       op.getPadding().getDefiningOp<ub::PoisonOp>();
  if (!vertical || (!padsWithZeros && !hasSlices(op.getType())))
    return rewriter.notifyMatchFailure(op, "not a rectangle of a tile");
  rewriter.replaceOpWithNewOp<TileLoadOp>(
      op, op.getType(), op.getBase(), op.getIndices(),
      clipOf(rewriter, op, *vertical),
      padsWithZeros ? Value() : op.getPadding(), *vertical);
  return success();
}

LogicalResult convertWrite(vector::TransferWriteOp op,
                           PatternRewriter &rewriter) {
  std::optional<bool> vertical = isVertical(op);
  if (!vertical)
    return rewriter.notifyMatchFailure(op, "not a rectangle of a tile");
  rewriter.replaceOpWithNewOp<TileStoreOp>(
      op, op.getVector(), op.getBase(), op.getIndices(),
      clipOf(rewriter, op, *vertical), *vertical);
  return success();
}

LogicalResult convertTranspose(vector::TransposeOp op,
                               PatternRewriter &rewriter) {
  VectorType type = op.getType();
  if (!isTileType(type) || op.getPermutation()[0] != 1)
    return rewriter.notifyMatchFailure(op, "not the transpose of a tile");
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  auto load = op.getVector().getDefiningOp<TileLoadOp>();
  if (load && load->hasOneUse()) {
    rewriter.modifyOpInPlace(load,
                             [&] { load.setVertical(!load.getVertical()); });
    rewriter.replaceOp(op, load);
    return success();
  }
  // Through memory, which needs no second tile.
  Value slot = createTileSlot(op->getParentOfType<func::FuncOp>(), type);
  SmallVector<Value> origin(2, arith::ConstantIndexOp::create(b, 0));
  TileStoreOp::create(b, op.getVector(), slot, origin, ValueRange());
  rewriter.replaceOpWithNewOp<TileLoadOp>(op, type, slot, origin, ValueRange(),
                                          Value(), /*vertical=*/true);
  return success();
}

//===----------------------------------------------------------------------===//
// Slices
//===----------------------------------------------------------------------===//

LogicalResult convertBroadcast(vector::BroadcastOp op,
                               PatternRewriter &rewriter) {
  auto source = dyn_cast<VectorType>(op.getSourceType());
  if (!hasSlices(op.getType()) || (source && source.getRank() > 1))
    return rewriter.notifyMatchFailure(op, "not a scalar or row to a tile");
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value row = b.createOrFold<vector::BroadcastOp>(getSliceType(op.getType()),
                                                  op.getSource());
  rewriter.replaceOp(
      op, buildByRows(b, op.getType(), [&](Value, Value) { return row; }));
  return success();
}

LogicalResult convertConstant(arith::ConstantOp op, PatternRewriter &rewriter) {
  auto splat = dyn_cast<SplatElementsAttr>(op.getValue());
  if (!isTileType(op.getType()) || !splat ||
      (!isZero(op) && !hasSlices(op.getType())))
    return rewriter.notifyMatchFailure(op, "not a tile of one value");
  auto type = cast<VectorType>(op.getType());
  if (isZero(op)) {
    rewriter.replaceOpWithNewOp<ZeroOp>(op, type);
    return success();
  }
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value row =
      arith::ConstantOp::create(b, splat.resizeSplat(getSliceType(type)));
  rewriter.replaceOp(op,
                     buildByRows(b, type, [&](Value, Value) { return row; }));
  return success();
}

LogicalResult convertPoison(ub::PoisonOp op, PatternRewriter &rewriter) {
  if (!isTileType(op.getType()))
    return rewriter.notifyMatchFailure(op, "not a tile");
  rewriter.replaceOpWithNewOp<ZeroOp>(op, op.getType());
  return success();
}

LogicalResult convertExtract(vector::ExtractOp op, PatternRewriter &rewriter) {
  SmallVector<OpFoldResult> position = op.getMixedPosition();
  if (!hasSlices(op.getSourceVectorType()) || position.empty())
    return rewriter.notifyMatchFailure(op, "not a part of a tile");
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value part =
      extractRow(b, op.getSource(),
                 vector::getAsValues(b, op.getLoc(), position.front()).front());
  if (position.size() == 2)
    part = vector::ExtractOp::create(b, part, position.back());
  rewriter.replaceOp(op, part);
  return success();
}

LogicalResult convertInsert(vector::InsertOp op, PatternRewriter &rewriter) {
  SmallVector<OpFoldResult> position = op.getMixedPosition();
  if (!hasSlices(op.getType()) || position.empty())
    return rewriter.notifyMatchFailure(op, "not a part of a tile");
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value row = vector::getAsValues(b, op.getLoc(), position.front()).front();
  Value slice = op.getValueToStore();
  if (position.size() == 2)
    slice = vector::InsertOp::create(b, slice, extractRow(b, op.getDest(), row),
                                     position.back());
  rewriter.replaceOpWithNewOp<InsertSliceOp>(op, op.getType(), slice,
                                             op.getDest(), row);
  return success();
}

struct ConvertElementwise : OpTraitRewritePattern<OpTrait::Elementwise> {
  using OpTraitRewritePattern::OpTraitRewritePattern;

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (op->getNumResults() != 1 || !hasSlices(op->getResult(0).getType()) ||
        !llvm::all_of(op->getOperandTypes(), hasSlices))
      return rewriter.notifyMatchFailure(op, "not from tiles to a tile");
    ImplicitLocOpBuilder b(op->getLoc(), rewriter);
    auto type = cast<VectorType>(op->getResult(0).getType());
    Value first = op->getOperand(0);
    // Working in the first operand's tile saves one, if that operand dies here.
    Value initial = first.getType() == type ? first : Value();
    auto makeRow = [&](Value row, Value tile) {
      SmallVector<Value> rows;
      for (Value operand : op->getOperands())
        rows.push_back(extractRow(b, operand == initial ? tile : operand, row));
      OperationState state(b.getLoc(), op->getName(), rows, getSliceType(type),
                           op->getAttrs());
      return b.OpBuilder::create(state)->getResult(0);
    };
    rewriter.replaceOp(op, buildByRows(b, type, makeRow, initial));
    return success();
  }
};

//===----------------------------------------------------------------------===//
// Outer products
//===----------------------------------------------------------------------===//

/// A `vector.outerproduct` on a tile, with the `vector.mask` around it.
struct Product {
  vector::OuterProductOp op;
  Operation *root;
  Value mask;

  static std::optional<Product> match(Operation *root) {
    auto masking = dyn_cast_if_present<vector::MaskOp>(root);
    auto op = dyn_cast_if_present<vector::OuterProductOp>(
        masking ? masking.getMaskableOp() : root);
    Value mask = masking ? masking.getMask() : Value();
    if (!op || !hasSlices(op.getType()) || !isRectangle(mask) ||
        isa<vector::MaskOp>(root->getParentOp()))
      return std::nullopt;
    return Product{op, root, mask};
  }

  /// The extension that both operands come from, if SME widens that way.
  Operation *widening() {
    Operation *lhs = op.getLhs().getDefiningOp();
    Operation *rhs = op.getRhs().getDefiningOp();
    if (!isa_and_present<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(lhs) ||
        !rhs || rhs->getName() != lhs->getName() ||
        op.getKind() != vector::CombiningKind::ADD ||
        getElementBytes(op.getType()) != 4)
      return nullptr;
    Type from = lhs->getOperand(0).getType();
    Type element = getElementTypeOrSelf(from);
    bool hasInstruction =
        element.isF16() || element.isBF16() || element.isInteger(8);
    return hasInstruction && rhs->getOperand(0).getType() == from ? lhs
                                                                  : nullptr;
  }

  /// The predicates of the rows and of the columns.
  std::array<Value, 2> predicates(OpBuilder &builder) {
    ImplicitLocOpBuilder b(op.getLoc(), builder);
    VectorType type = getPredicateType(op.getType());
    SmallVector<Value> extents = extentsOf(b, mask);
    auto make = [&](unsigned side) -> Value {
      if (extents.empty())
        return arith::ConstantOp::create(b, DenseElementsAttr::get(type, true));
      return vector::CreateMaskOp::create(b, type, extents[side]);
    };
    return {make(0), make(1)};
  }

  Value accumulator(OpBuilder &builder) {
    return op.getAcc() ? Value(op.getAcc())
                       : ZeroOp::create(builder, op.getLoc(), op.getType());
  }
};

/// Lane i of part k goes to lane `parts.size() * i + k`; a missing part is
/// zero.
Value interleave(ImplicitLocOpBuilder &b, SmallVector<Value> parts,
                 size_t count) {
  while (parts.size() < count)
    parts.push_back(
        arith::ConstantOp::create(b, b.getZeroAttr(parts.front().getType())));
  for (; count > 1; count /= 2)
    for (size_t i = 0; i < count / 2; ++i)
      parts[i] =
          vector::InterleaveOp::create(b, parts[i], parts[i + count / 2]);
  return parts.front();
}

/// Takes `last` together with the products that lead up to it.
void widenChain(Product last, PatternRewriter &rewriter) {
  Operation *extension = last.widening();
  Type narrow = extension->getOperand(0).getType();
  size_t ways = 4 / getElementBytes(narrow);
  SmallVector<Product> chain{last};
  while (chain.size() < ways && chain.front().op.getAcc()) {
    Value acc = chain.front().op.getAcc();
    std::optional<Product> earlier = Product::match(acc.getDefiningOp());
    Operation *other = earlier ? earlier->widening() : nullptr;
    if (!other || other->getName() != extension->getName() ||
        other->getOperand(0).getType() != narrow || !acc.hasOneUse() ||
        earlier->root->getBlock() != last.root->getBlock())
      break;
    chain.insert(chain.begin(), *earlier);
  }

  ImplicitLocOpBuilder b(last.op.getLoc(), rewriter);
  bool isMasked = llvm::any_of(chain, [](Product p) { return bool(p.mask); });
  SmallVector<Value> lhs, rhs, rows, columns, masks;
  for (Product product : chain) {
    lhs.push_back(product.op.getLhs().getDefiningOp()->getOperand(0));
    rhs.push_back(product.op.getRhs().getDefiningOp()->getOperand(0));
    if (isMasked) {
      auto [rowMask, columnMask] = product.predicates(b);
      rows.push_back(rowMask);
      columns.push_back(columnMask);
    }
  }
  if (isMasked)
    masks = {interleave(b, rows, ways), interleave(b, columns, ways)};
  Value left = interleave(b, lhs, ways);
  Value right = interleave(b, rhs, ways);
  rewriter.replaceOpWithNewOp<OuterProductOp>(
      last.root, last.op.getType(), left, right, chain.front().accumulator(b),
      masks, isa<arith::ExtUIOp>(extension));
  for (Product product : llvm::reverse(ArrayRef(chain).drop_back()))
    rewriter.eraseOp(product.root);
}

/// For the types and combining kinds that have no instruction.
Value multiplyByRows(Product product, OpBuilder &builder) {
  vector::OuterProductOp op = product.op;
  ImplicitLocOpBuilder b(op.getLoc(), builder);
  std::array<Value, 2> predicates = product.predicates(b);
  VectorType slice = getSliceType(op.getType());
  auto makeRow = [&](Value row, Value tile) -> Value {
    Value old = extractRow(b, tile, row);
    Value factor = vector::ExtractOp::create(b, op.getLhs(), row);
    Value sum = vector::OuterProductOp::create(b, slice, op.getRhs(), factor,
                                               op.getAcc() ? old : Value(),
                                               op.getKind());
    if (!product.mask)
      return sum;
    Value isInside = vector::ExtractOp::create(b, predicates[0], row);
    sum = arith::SelectOp::create(b, predicates[1], sum, old);
    return arith::SelectOp::create(b, isInside, sum, old);
  };
  return buildByRows(b, op.getType(), makeRow, op.getAcc());
}

template <typename RootOp>
LogicalResult convertProduct(RootOp root, PatternRewriter &rewriter) {
  std::optional<Product> product = Product::match(root);
  if (!product)
    return rewriter.notifyMatchFailure(root, "not an outer product on a tile");
  vector::OuterProductOp op = product->op;
  if (product->widening()) {
    widenChain(*product, rewriter);
  } else if (op.getType().getElementType().isF32() &&
             op.getKind() == vector::CombiningKind::ADD) {
    SmallVector<Value> masks;
    if (product->mask)
      llvm::append_range(masks, product->predicates(rewriter));
    rewriter.replaceOpWithNewOp<OuterProductOp>(
        root, op.getType(), op.getLhs(), op.getRhs(),
        product->accumulator(rewriter), masks);
  } else {
    rewriter.replaceOp(root, multiplyByRows(*product, rewriter));
  }
  return success();
}

} // namespace

TW_PASS(sme, ConvertVectorToArmSMEPass, func::FuncOp function) {
  RewritePatternSet spellings(function.getContext());
  vector::populateVectorMaskLoweringPatternsForSideEffectingOps(spellings);
  populateUpstreamSpellings(spellings);
  RewritePatternSet patterns(function.getContext());
  patterns.add(convertLoad).add(convertStore<vector::StoreOp>);
  patterns.add(convertMaskedLoad).add(convertStore<vector::MaskedStoreOp>);
  patterns.add(convertRead).add(convertWrite);
  patterns.add(convertBroadcast).add(convertConstant).add(convertPoison);
  patterns.add(convertExtract).add(convertInsert);
  patterns.add(convertProduct<vector::OuterProductOp>);
  patterns.add(convertProduct<vector::MaskOp>);
  patterns.add<ConvertElementwise>(function.getContext());
  // Transposes wait for the loads that they may merge with.
  RewritePatternSet transposes(function.getContext());
  transposes.add(convertTranspose);
  // Bottom up, so that a chain of products is met at its end. Constants stay
  // where they are: hoisted, they would hold a tile from the start.
  auto config = GreedyRewriteConfig().setUseTopDownTraversal(false);
  config.enableConstantCSE(false);
  auto fails = [&](RewritePatternSet &set) {
    return failed(applyPatternsGreedily(function, std::move(set), config));
  };
  return failure(fails(spellings) || failed(splitIntoTiles(function)) ||
                 fails(patterns) || fails(transposes));
}
