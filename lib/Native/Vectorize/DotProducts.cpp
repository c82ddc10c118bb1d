// The product of a few rows with a transposed matrix, on the `cpu` target.
//
// Packing B would cost more than the few rows that then meet it. But here the
// depth is contiguous in both factors, so each result is a dot product: B is
// read in place, once, and vectors run along the depth.

#include "Native/Vectorize/KernelLowering.h"
#include "Native/Vectorize/Numbers.h"
#include "Native/Vectorize/Products.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace tilewright::native {

/// With more rows, the packed product's faster steps pay for its packing.
constexpr int64_t kMostRows = 32;
/// Each result costs a sum across lanes, which a shallow product cannot hide.
constexpr int64_t kLeastDepthPerRow = 8;

bool suitsDotProducts(const Product &product) {
  int64_t rows = product.lhs->shape[0], depth = product.lhs->shape[1];
  const std::optional<View> &b = product.rhs->view;
  return product.result->element.isF32() && b && b->isContiguousAlong(0) &&
         rows <= kMostRows && depth >= kLeastDepthPerRow * rows;
}

void multiplyByDotProducts(Emitter &e, const Product &product) {
  const auto &extents = product.extents;
  int64_t rows = product.lhs->shape[0], columns = product.rhs->shape[1];
  int64_t blockRows = std::min<int64_t>(rows, 3);
  int64_t blockColumns = std::min<int64_t>(columns, rows == 1 ? 8 : 4);
  Tile lhs = convertTile(e, product.lhs, product.result->element);
  View a = *e.inMemory(e.vectorizable(lhs))->view, b = *product.rhs->view;
  View addend = addendOf(e, product);
  int64_t lanes = e.machine.lanes;
  int64_t line = std::max(kCacheLineBytes / storedBytesOf(b.element), lanes);

  auto multiplyBlock = [&](Index row, Index column) {
    // Adds one vector of the depth. Past an edge, the last row or column stands
    // in.
    auto step = [&](Index k, Value mask, ValueRange sums) {
      Values left, next;
      for (int64_t i = 0; i < blockRows; ++i)
        left.push_back(e.read(a, {{min(row + i, rows - 1), k}, true, mask}));
      for (int64_t j = 0; j < blockColumns; ++j) {
        Value right =
            e.read(b, {{k, min(column + j, columns - 1)}, true, mask});
        for (Value factor : left)
          next.push_back(
              vector::FMAOp::create(e, factor, right, sums[next.size()]));
      }
      return next;
    };
    Index split = extents.depth / line * line;
    Values sums(blockRows * blockColumns, e.splat(createZero(e, a.element)));
    sums = e.loop(0, split, line, sums, [&](Index k, ValueRange old) {
      // A block's columns are too short for the hardware to follow.
      for (int64_t j = 0; j < blockColumns; ++j)
        e.prefetch(b.memory, b.addressOf({k, column + blockColumns + j}), 1);
      Values next = old;
      for (int64_t offset = 0; offset < line; offset += lanes)
        next = step(k + offset, Value(), next);
      return next;
    });
    return e.alongRow(split, extents.depth, sums, step);
  };
  auto store = [&](const Point &point, Value partials) {
    Value sum = vector::ReductionOp::create(
        e, vector::CombiningKind::ADD, partials, arith::FastMathFlags::reassoc);
    if (product.accumulates)
      sum = arith::AddFOp::create(e, sum, e.read(addend, point));
    e.write(sum, *product.result->view, point);
  };

  e.loop(0, extents.columns, blockColumns, [&](Index column) {
    e.loop(0, extents.rows, blockRows, [&](Index row) {
      Values sums = multiplyBlock(row, column);
      for (int64_t j = 0; j < blockColumns; ++j)
        for (int64_t i = 0; i < blockRows; ++i)
          e.when(row + i < rows && column + j < columns, [&] {
            store({{row + i, column + j}}, sums[j * blockRows + i]);
          });
    });
  });
  finishStrip(e, product, {{0, 0}, {extents.rows, extents.columns}});
}

} // namespace tilewright::native
