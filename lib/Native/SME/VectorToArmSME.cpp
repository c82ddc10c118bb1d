// Rewrites vector ops on ZA tiles as `arm_sme` ops. What no pattern takes is
// left for the next pass to report.

#include "Dialect/ArmSME/ArmSME.h"
#include "Native/SME/Builders.h"
#include "Native/SME/Passes.h"
#include "Native/SME/Rewrites.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace tilewright::sme {
#define GEN_PASS_DEF_CONVERTVECTORTOARMSMEPASS
#include "Native/SME/Passes.h.inc"
} // namespace tilewright::sme

using namespace mlir;
using namespace tilewright::sme;

namespace {

/// Whether `type` is a tile whose slices can move to vectors.
bool hasSlices(Type type) {
  return isTileType(type) && isSliceType(getSliceType(cast<VectorType>(type)));
}

/// Builds a tile row by row, starting from `initial` or from zeros.
Value buildByRows(OpBuilder &builder, Location loc, VectorType type,
                  function_ref<Value(Value row, Value tile)> makeRow,
                  Value initial = {}) {
  if (!initial)
    initial = ZeroOp::create(builder, loc, type);
  auto loop = scf::ForOp::create(
      builder, loc, arith::ConstantIndexOp::create(builder, loc, 0),
      createSliceCount(builder, loc, type),
      arith::ConstantIndexOp::create(builder, loc, 1), initial);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(loop.getBody());
  Value row = loop.getInductionVar(), tile = loop.getRegionIterArg(0);
  Value next =
      InsertSliceOp::create(builder, loc, type, makeRow(row, tile), tile, row);
  scf::YieldOp::create(builder, loc, next);
  return loop.getResult(0);
}

Value extractRow(OpBuilder &builder, Location loc, Value tile, Value row) {
  return ExtractSliceOp::create(
      builder, loc, getSliceType(cast<VectorType>(tile.getType())), tile, row);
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

LogicalResult convertStore(vector::StoreOp op, PatternRewriter &rewriter) {
  if (!canTransfer(op.getMemRefType(), op.getVectorType()))
    return rewriter.notifyMatchFailure(op, "not a tile in contiguous rows");
  rewriter.replaceOpWithNewOp<TileStoreOp>(
      op, op.getValueToStore(), op.getBase(), op.getIndices(), ValueRange());
  return success();
}

LogicalResult convertMaskedLoad(vector::MaskedLoadOp op,
                                PatternRewriter &rewriter) {
  VectorType type = op.getVectorType();
  if (!canTransfer(op.getMemRefType(), type, op.getMask()) || !hasSlices(type))
    return rewriter.notifyMatchFailure(op, "not a rectangle of a tile");
  Location loc = op.getLoc();
  SmallVector<Value> clip = extentsOf(rewriter, op.getMask());
  Value tile = TileLoadOp::create(rewriter, loc, type, op.getBase(),
                                  op.getIndices(), clip, Value());
  if (!clip.empty() && !op.getPassThru().getDefiningOp<ZeroOp>() &&
      !isZero(op.getPassThru())) {
    auto mergeRow = [&](Value row, Value loaded) -> Value {
      Value isInside = arith::CmpIOp::create(
          rewriter, loc, arith::CmpIPredicate::slt, row, clip[0]);
      Value columns = arith::SelectOp::create(
          rewriter, loc, isInside, clip[1],
          arith::ConstantIndexOp::create(rewriter, loc, 0));
      Value mask = vector::CreateMaskOp::create(
          rewriter, loc, getPredicateType(type), columns);
      Value kept = extractRow(rewriter, loc, op.getPassThru(), row);
      return arith::SelectOp::create(
          rewriter, loc, mask, extractRow(rewriter, loc, loaded, row), kept);
    };
    tile = buildByRows(rewriter, loc, type, mergeRow, tile);
  }
  rewriter.replaceOp(op, tile);
  return success();
}

LogicalResult convertMaskedStore(vector::MaskedStoreOp op,
                                 PatternRewriter &rewriter) {
  if (!canTransfer(op.getMemRefType(), op.getVectorType(), op.getMask()))
    return rewriter.notifyMatchFailure(op, "not a rectangle of a tile");
  rewriter.replaceOpWithNewOp<TileStoreOp>(op, op.getValueToStore(),
                                           op.getBase(), op.getIndices(),
                                           extentsOf(rewriter, op.getMask()));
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
  Location loc = op.getLoc();
  SmallVector<Value> clip = extentsOf(builder, op.getMask());
  for (unsigned side : {0, 1}) {
    if (op.isDimInBounds(vertical ? 1 - side : side))
      continue;
    if (clip.empty())
      clip.assign(2, createSliceCount(builder, loc, op.getVectorType()));
    int64_t dimension = op.getShapedType().getRank() - 2 + side;
    Value size = memref::DimOp::create(builder, loc, op.getBase(), dimension);
    Value left =
        arith::SubIOp::create(builder, loc, size, op.getIndices()[dimension]);
    clip[side] = arith::MinSIOp::create(builder, loc, clip[side], left);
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
  Location loc = op.getLoc();
  auto load = op.getVector().getDefiningOp<TileLoadOp>();
  if (load && load->hasOneUse()) {
    rewriter.modifyOpInPlace(load,
                             [&] { load.setVertical(!load.getVertical()); });
    rewriter.replaceOp(op, load);
    return success();
  }
  // Through memory, which needs no second tile.
  Value slot =
      createTileSlot(rewriter, op->getParentOfType<func::FuncOp>(), type);
  SmallVector<Value> origin(2,
                            arith::ConstantIndexOp::create(rewriter, loc, 0));
  TileStoreOp::create(rewriter, loc, op.getVector(), slot, origin,
                      ValueRange());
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
  Value row = rewriter.createOrFold<vector::BroadcastOp>(
      op.getLoc(), getSliceType(op.getType()), op.getSource());
  rewriter.replaceOp(op, buildByRows(rewriter, op.getLoc(), op.getType(),
                                     [&](Value, Value) { return row; }));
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
  Value row = arith::ConstantOp::create(rewriter, op.getLoc(),
                                        splat.resizeSplat(getSliceType(type)));
  rewriter.replaceOp(op, buildByRows(rewriter, op.getLoc(), type,
                                     [&](Value, Value) { return row; }));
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
  Location loc = op.getLoc();
  Value part =
      extractRow(rewriter, loc, op.getSource(),
                 vector::getAsValues(rewriter, loc, position.front()).front());
  if (position.size() == 2)
    part = vector::ExtractOp::create(rewriter, loc, part, position.back());
  rewriter.replaceOp(op, part);
  return success();
}

LogicalResult convertInsert(vector::InsertOp op, PatternRewriter &rewriter) {
  SmallVector<OpFoldResult> position = op.getMixedPosition();
  if (!hasSlices(op.getType()) || position.empty())
    return rewriter.notifyMatchFailure(op, "not a part of a tile");
  Location loc = op.getLoc();
  Value row = vector::getAsValues(rewriter, loc, position.front()).front();
  Value slice = op.getValueToStore();
  if (position.size() == 2)
    slice = vector::InsertOp::create(
        rewriter, loc, slice, extractRow(rewriter, loc, op.getDest(), row),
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
    Location loc = op->getLoc();
    auto type = cast<VectorType>(op->getResult(0).getType());
    Value first = op->getOperand(0);
    // Working in the first operand's tile saves one, if that operand dies here.
    Value initial = first.getType() == type ? first : Value();
    auto makeRow = [&](Value row, Value tile) {
      SmallVector<Value> rows;
      for (Value operand : op->getOperands())
        rows.push_back(extractRow(rewriter, loc,
                                  operand == initial ? tile : operand, row));
      return rewriter
          .create(loc, op->getName().getIdentifier(), rows,
                  {getSliceType(type)}, op->getAttrs())
          ->getResult(0);
    };
    rewriter.replaceOp(op, buildByRows(rewriter, loc, type, makeRow, initial));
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
    VectorType type = getPredicateType(op.getType());
    SmallVector<Value> extents = extentsOf(builder, mask);
    auto make = [&](unsigned side) -> Value {
      if (extents.empty())
        return arith::ConstantOp::create(builder, op.getLoc(),
                                         DenseElementsAttr::get(type, true));
      return vector::CreateMaskOp::create(builder, op.getLoc(), type,
                                          extents[side]);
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
Value interleave(OpBuilder &builder, Location loc, SmallVector<Value> parts,
                 size_t count) {
  while (parts.size() < count)
    parts.push_back(arith::ConstantOp::create(
        builder, loc, builder.getZeroAttr(parts.front().getType())));
  for (; count > 1; count /= 2)
    for (size_t i = 0; i < count / 2; ++i)
      parts[i] = vector::InterleaveOp::create(builder, loc, parts[i],
                                              parts[i + count / 2]);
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

  Location loc = last.op.getLoc();
  bool isMasked = llvm::any_of(chain, [](Product p) { return bool(p.mask); });
  SmallVector<Value> lhs, rhs, rows, columns, masks;
  for (Product product : chain) {
    lhs.push_back(product.op.getLhs().getDefiningOp()->getOperand(0));
    rhs.push_back(product.op.getRhs().getDefiningOp()->getOperand(0));
    if (isMasked) {
      auto [rowMask, columnMask] = product.predicates(rewriter);
      rows.push_back(rowMask);
      columns.push_back(columnMask);
    }
  }
  if (isMasked)
    masks = {interleave(rewriter, loc, rows, ways),
             interleave(rewriter, loc, columns, ways)};
  Value left = interleave(rewriter, loc, lhs, ways);
  Value right = interleave(rewriter, loc, rhs, ways);
  rewriter.replaceOpWithNewOp<OuterProductOp>(
      last.root, last.op.getType(), left, right,
      chain.front().accumulator(rewriter), masks,
      isa<arith::ExtUIOp>(extension));
  for (Product product : llvm::reverse(ArrayRef(chain).drop_back()))
    rewriter.eraseOp(product.root);
}

/// For the types and combining kinds that have no instruction.
Value multiplyByRows(Product product, OpBuilder &builder) {
  vector::OuterProductOp op = product.op;
  Location loc = op.getLoc();
  std::array<Value, 2> predicates = product.predicates(builder);
  VectorType slice = getSliceType(op.getType());
  auto makeRow = [&](Value row, Value tile) -> Value {
    Value old = extractRow(builder, loc, tile, row);
    Value factor = vector::ExtractOp::create(builder, loc, op.getLhs(), row);
    Value sum = vector::OuterProductOp::create(
        builder, loc, slice, op.getRhs(), factor, op.getAcc() ? old : Value(),
        op.getKind());
    if (!product.mask)
      return sum;
    Value isInside =
        vector::ExtractOp::create(builder, loc, predicates[0], row);
    sum = arith::SelectOp::create(builder, loc, predicates[1], sum, old);
    return arith::SelectOp::create(builder, loc, isInside, sum, old);
  };
  return buildByRows(builder, loc, op.getType(), makeRow, op.getAcc());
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

struct ConvertVectorToArmSME
    : tilewright::sme::impl::ConvertVectorToArmSMEPassBase<
          ConvertVectorToArmSME> {
  void runOnOperation() override {
    RewritePatternSet spellings(&getContext());
    vector::populateVectorMaskLoweringPatternsForSideEffectingOps(spellings);
    populateUpstreamSpellings(spellings);
    RewritePatternSet patterns(&getContext());
    patterns.add(convertLoad).add(convertStore);
    patterns.add(convertMaskedLoad).add(convertMaskedStore);
    patterns.add(convertRead).add(convertWrite);
    patterns.add(convertBroadcast).add(convertConstant).add(convertPoison);
    patterns.add(convertExtract).add(convertInsert);
    patterns.add(convertProduct<vector::OuterProductOp>);
    patterns.add(convertProduct<vector::MaskOp>);
    patterns.add<ConvertElementwise>(&getContext());
    // Transposes wait for the loads that they may merge with.
    RewritePatternSet transposes(&getContext());
    transposes.add(convertTranspose);
    // Bottom up, so that a chain of products is met at its end. Constants stay
    // where they are: hoisted, they would hold a tile from the start.
    auto config = GreedyRewriteConfig().setUseTopDownTraversal(false);
    config.enableConstantCSE(false);
    if (failed(applyPatternsGreedily(getOperation(), std::move(spellings),
                                     config)) ||
        failed(splitIntoTiles(getOperation())) ||
        failed(applyPatternsGreedily(getOperation(), std::move(patterns),
                                     config)) ||
        failed(applyPatternsGreedily(getOperation(), std::move(transposes),
                                     config)))
      signalPassFailure();
  }
};

} // namespace
