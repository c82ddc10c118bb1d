// Stores to large arrays that go past the caches.
//
// An ordinary store first reads its cache line, which is a third of the traffic
// of a kernel with one input. That buys nothing if the array is too large to
// stay in cache, and the kernel never reads it.

#include "Native/Vectorize/KernelLowering.h"
#include "Native/Vectorize/Numbers.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace tilewright::native {

/// The two ends of a row are stored as usual, so it must have a middle.
constexpr int64_t kLeastRowBytes = 16 * kCacheLineBytes;

Condition KernelLowering::isStreamed(Operation *op) {
  auto store = dyn_cast<asctile::StoreOp>(op);
  if (!store || e.machine.streamedBytes == 0 ||
      !asctile::transposeDimsOf(op).empty())
    return false;
  const View &array = globals.at(store.getGlobal()).view;
  int64_t bytes = storedBytesOf(array.element);
  if (asctile::shapeOf(store.getData()).back() * bytes < kLeastRowBytes ||
      !array.strides.back().is(1) || fusion.mayReadBack(op))
    return false;
  Index extent = e.toIndex(memref::DimOp::create(e, array.memory, 0));
  return e.machine.streamedBytes / bytes <= extent;
}

void Emitter::stream(const Tile &tile, const View &to, const Box &box,
                     Condition isWanted) {
  hasStreamed = true;
  int64_t bytes = storedBytesOf(to.element), step = kWays * machine.lanes;
  Index base =
      toIndex(memref::ExtractAlignedPointerAsIndexOp::create(*this, to.memory));
  Condition streams = isWanted && (base % bytes).equals(0);
  Box rows = box;
  Index low = std::exchange(rows.low.back(), 0);
  Index high = max(std::exchange(rows.high.back(), 1), low);
  forEachIndex(rows, [&](Indices index) {
    auto pointAt = [&](Index column, Value mask) {
      index.back() = column;
      return Point{index, /*isVector=*/true, mask};
    };
    Index start = base + to.addressOf(pointAt(low, {}).index) * bytes;
    Index head =
        Index::select(streams, (0 - start) % kCacheLineBytes / bytes, 0);
    Index first = min(low + head, high),
          last = first + (high - first) / step * step;

    width = kWays;
    loop(first, last, step, [&](Index column) {
      Point point = pointAt(column, {});
      Value stored = toStorage({*this, at(tile, point)}, to.element).value;
      Index address = to.addressOf(point.index);
      when(
          streams,
          [&] {
            vector::StoreOp::create(
                *this, stored, to.memory, this->index(address),
                /*nontemporal=*/true,
                llvm::Align(std::min(step * bytes, kCacheLineBytes)));
          },
          [&] { storeRaw(stored, to.memory, address); });
    });
    width = 1;

    // One loop for both ends, so that the formula is not emitted a third time.
    loop(0, 2, 1, [&](Index side) {
      Index end = Index::select(side < 1, first, high);
      loop(Index::select(side < 1, low, last), end, machine.lanes,
           [&](Index column) {
             Point point = pointAt(column, lanesBelow(end - column));
             write(at(tile, point), to, point);
           });
    });
  });
}

void Emitter::finishStreams() {
  if (machine.streamedBytes > 0)
    LLVM::CallIntrinsicOp::create(*this, getStringAttr("llvm.x86.sse.sfence"),
                                  ValueRange());
}

} // namespace tilewright::native
