// Builds the patches of a convolution from plain loads.

#include "Dialect/AscTile/PatchOps.h"
#include "Target/Chip.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#define GEN_PASS_DEF_EXPANDPATCHES
#include "Import/Passes.h"

using namespace mlir;

namespace tilewright::asctile {
namespace {

using Shape = SmallVector<int64_t>;

/// Each tap is code of its own, and each element of a strip has an i32 index.
constexpr int64_t kMostTaps = 256;
constexpr double kLargestStrip = 1 << 24;
/// A strip up to this size stays whole in UB, beside what is picked from it.
constexpr double kStripBytes = 80 << 10;

Shape followedBy(ArrayRef<int64_t> shape, int64_t last) {
  Shape longer(shape);
  longer.push_back(last);
  return longer;
}

LoadOp loadAt(TileBuilder &b, LoadPatchesOp op, ValueRange offsets,
              ArrayRef<int64_t> shape) {
  return LoadOp::create(b, tileType(shape, op.getPad().getType(), Memory::Auto),
                        op.getGlobal(), offsets, op.getPad(), ValueRange());
}

/// One load with steps for each tap, which can go straight to the cube.
Value loadTaps(TileBuilder &b, LoadPatchesOp op, int64_t channels) {
  SmallVector<Value> taps;
  for (int64_t tap = 0; tap < llvm::product_of(op.getWindow()); ++tap) {
    SmallVector<Value> offsets = op.getOffsets();
    for (auto [offset, at, dilation] : llvm::zip(
             MutableArrayRef(offsets).take_back(op.getWindow().size() + 1),
             delinearize(tap, computeStrides(op.getWindow())),
             op.getDilations()))
      offset = b.createOrFold<arith::AddIOp>(
          b.convertScalar(offset, b.getI64Type()),
          b.make<arith::ConstantIntOp>(at * dilation, 64));
    LoadOp load = loadAt(b, op, offsets, followedBy(op.getCounts(), channels));
    load->setAttr(kSteps,
                  b.getDenseI64ArrayAttr(followedBy(op.getStrides(), 1)));
    taps.push_back(b.reshape(load, {shapeOf(op)[0], channels}));
  }
  return taps.size() == 1
             ? taps[0]
             : b.make<ConcatOp>(withMemory(op.getType(), Memory::Auto), taps,
                                1);
}

/// `k . steps . pitches` for each index `k` of `shape`, in row-major order.
Value lattice(TileBuilder &b, ArrayRef<int64_t> shape, ArrayRef<int64_t> steps,
              ArrayRef<int64_t> pitches) {
  Type i32 = b.getI32Type();
  Value sum = b.full(tileType({1}, i32), 0);
  for (auto [size, step, pitch] : llvm::zip(shape, steps, pitches)) {
    if (size == 1)
      continue;
    int64_t before = shapeOf(sum)[0];
    Value along = b.make<ArangeOp>(tileType({size}, i32), b.scalar(i32, 0));
    along = b.make<MulSOp>(along, b.scalar(i32, double(step * pitch)));
    Value outer = b.broadcast(b.reshape(sum, {before, 1}), {before, size});
    sum = b.reshape(b.add(outer, b.broadcast(along, {before, size})),
                    before * size);
  }
  return sum;
}

/// One load of all that the patches cover, from which they are picked.
Value pickFromStrip(TileBuilder &b, LoadPatchesOp op, ArrayRef<int64_t> strip) {
  // A mask must not apply to the arithmetic of the indices.
  TileBuilder outside(op);
  for (Operation *mask = op; (mask = enclosingMask(mask));)
    outside.setInsertionPoint(mask);
  Shape pitches = computeStrides(strip);
  ArrayRef<int64_t> shape = shapeOf(op);
  Value rows = lattice(outside, op.getCounts(), op.getStrides(), pitches);
  Value columns = lattice(outside, followedBy(op.getWindow(), strip.back()),
                          followedBy(op.getDilations(), 1), pitches);
  rows = outside.broadcast(outside.reshape(rows, {shape[0], 1}), shape);
  Value indices = outside.add(rows, outside.broadcast(columns, shape));
  return b.make<ReindexOp>(withMemory(op.getType(), Memory::Auto),
                           loadAt(b, op, op.getOffsets(), strip), indices);
}

LogicalResult expand(LoadPatchesOp op) {
  int64_t taps = llvm::product_of(op.getWindow());
  int64_t channels = shapeOf(op)[1] / taps;
  Shape strip;
  auto stripSize = double(channels);
  for (auto [count, stride, window, dilation] : llvm::zip(
           op.getCounts(), op.getStrides(), op.getWindow(), op.getDilations()))
    stripSize *= double(
        strip.emplace_back((count - 1) * stride + (window - 1) * dilation + 1));
  int64_t tapBytes = channels * op.getType().getElementTypeBitWidth() / 8;
  // In UB each row of channels takes a block, unless the tensor has only one.
  int64_t rowBytes = shapeOf(op.getGlobal()).back() == 1 && channels == 1
                         ? tapBytes
                         : int64_t(kBlockBytes);
  bool stripPays =
      tapBytes < int64_t(kBlockBytes) &&
      stripSize < double(op.getType().getNumElements()) &&
      stripSize * double(rowBytes) <= kStripBytes * double(channels);
  bool stripFits = stripSize <= kLargestStrip;
  if (taps > kMostTaps && !stripFits)
    return emitError(op.getLoc(), "these patches have over ")
           << kMostTaps << " taps, and cover over " << int64_t(kLargestStrip)
           << " elements; load fewer at a time, or loop over the window's rows";
  TileBuilder b(op);
  Value patches = stripFits && (stripPays || taps > kMostTaps)
                      ? pickFromStrip(b, op, followedBy(strip, channels))
                      : loadTaps(b, op, channels);
  replace(op,
          isTileIn(op, Memory::Auto) ? patches : b.copy(patches, memoryOf(op)));
  return success();
}

} // namespace

TW_PASS(asctile, ExpandPatches, Operation *root) {
  return success(llvm::all_of(collect<LoadPatchesOp>(root),
                              [](auto op) { return succeeded(expand(op)); }));
}

} // namespace tilewright::asctile
