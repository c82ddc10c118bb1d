// Rewrites what programs for upstream's `arm_sme` dialect hold as our own ops.

#include "Dialect/ArmSME/ArmSME.h"
#include "Native/SME/Builders.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace tilewright::sme;

namespace {

LogicalResult rewriteLength(StreamingVLOp op, PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value doubles = arith::IndexCastOp::create(
      b, b.getIndexType(), CntsdOp::create(b, b.getI64Type()));
  rewriter.replaceOpWithNewOp<arith::MulIOp>(
      op, doubles, arith::ConstantIndexOp::create(b, 8 / op.getBytes()));
  return success();
}

template <typename Theirs, typename Ours>
LogicalResult respell(Theirs op, PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<Ours>(op, op->getResultTypes(), op->getOperands(),
                                    op->getAttrs());
  return success();
}

template <typename TransferOp>
LogicalResult rewriteMask(TransferOp op, PatternRewriter &rewriter) {
  if (!op.getMask() || !isRectangle(op.getMask()))
    return rewriter.notifyMatchFailure(op, "not masked by a rectangle");
  SmallVector<Value> clip = extentsOf(rewriter, op.getMask());
  rewriter.modifyOpInPlace(op, [&] {
    op.getMaskMutable().clear();
    op.getClipMutable().assign(clip);
  });
  return success();
}

LogicalResult rewriteLoad(LoadTileSliceOp op, PatternRewriter &rewriter) {
  VectorType type = getSliceType(op.getType());
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value zeros = arith::ConstantOp::create(b, b.getZeroAttr(type));
  Value slice = vector::MaskedLoadOp::create(
      b, type, op.getBase(), op.getIndices(), op.getMask(), zeros);
  rewriter.replaceOpWithNewOp<InsertSliceOp>(
      op, op.getType(), slice, op.getDest(), op.getIndex(), op.getVertical());
  return success();
}

LogicalResult rewriteStore(StoreTileSliceOp op, PatternRewriter &rewriter) {
  Value slice = ExtractSliceOp::create(
      rewriter, op.getLoc(), getSliceType(op.getTile().getType()), op.getTile(),
      op.getIndex(), op.getVertical());
  rewriter.replaceOpWithNewOp<vector::MaskedStoreOp>(
      op, op.getBase(), op.getIndices(), op.getMask(), slice);
  return success();
}

/// One line for each row.
LogicalResult rewritePrint(vector::PrintOp op, PatternRewriter &rewriter) {
  auto type = dyn_cast_if_present<VectorType>(
      op.getSource() ? op.getSource().getType() : Type());
  if (!type || type.getRank() != 2 || !type.allDimsScalable())
    return rewriter.notifyMatchFailure(op, "not a print of tiles");
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  scf::ForOp loop = createSliceLoop(b, VectorType::Builder(type).dropDim(1));
  b.setInsertionPointToStart(loop.getBody());
  OpFoldResult row = loop.getInductionVar();
  Value slice = vector::ExtractOp::create(b, op.getSource(), row);
  vector::PrintOp::create(b, slice, op.getPunctuation());
  rewriter.eraseOp(op);
  return success();
}

} // namespace

void tilewright::sme::populateUpstreamSpellings(RewritePatternSet &patterns) {
  patterns.add(rewriteLength).add(respell<GetTileOp, ZeroOp>).add(rewritePrint);
  patterns.add(rewriteMask<TileLoadOp>).add(rewriteMask<TileStoreOp>);
  patterns.add(respell<ExtractTileSliceOp, ExtractSliceOp>);
  patterns.add(respell<InsertTileSliceOp, InsertSliceOp>);
  patterns.add(rewriteLoad).add(rewriteStore);
}
