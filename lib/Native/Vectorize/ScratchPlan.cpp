// Places a kernel's buffers in its scratch memory. Reuse keeps the working set
// in cache.

#include "Native/SME/TileLiveness.h"
#include "Native/Vectorize/KernelLowering.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/SetVector.h"

#include <map>

using namespace mlir;

namespace tilewright::native {

/// A buffer is live wherever a memref that may point into it is.
static llvm::BitVector rangeOf(Value buffer, const sme::TileLiveness &liveness,
                               const sme::Flows &flows) {
  llvm::BitVector range;
  SetVector<Value> aliases;
  aliases.insert(buffer);
  for (size_t next = 0; next < aliases.size(); ++next) {
    range |= liveness.rangeOf(aliases[next]);
    for (OpOperand &use : aliases[next].getUses()) {
      Operation *user = use.getOwner();
      aliases.insert_range(flows.lookup(&use));
      if (isa<ViewLikeOpInterface, arith::SelectOp>(user))
        aliases.insert(user->getResult(0));
    }
  }
  return range;
}

int64_t planScratch(Operation *function, ArrayRef<Value> buffers) {
  struct Placed {
    int64_t end;
    llvm::BitVector range;
  };
  sme::TileLiveness liveness(function);
  sme::Flows flows = sme::findFlows(function);
  // A range has a bit for each op, so only those of live buffers are kept.
  std::multimap<int, Value> byStart;
  for (Value buffer : buffers)
    byStart.insert({rangeOf(buffer, liveness, flows).find_first(), buffer});
  std::multimap<int64_t, Placed> placed;
  int64_t total = 0;
  for (auto [first, buffer] : byStart) {
    std::erase_if(placed, [first = first](const auto &entry) {
      return entry.second.range.find_last() < first;
    });
    auto view = buffer.getDefiningOp<memref::ViewOp>();
    int64_t bytes =
        llvm::alignTo(*getConstantIntValue(view.getSizes()[0]) *
                          storedBytesOf(view.getType().getElementType()),
                      kCacheLineBytes);
    llvm::BitVector range = rangeOf(buffer, liveness, flows);
    int64_t offset = 0;
    for (const auto &[start, other] : placed)
      if (start < offset + bytes && offset < other.end &&
          other.range.anyCommon(range))
        offset = other.end;
    placed.insert({offset, {offset + bytes, std::move(range)}});
    total = std::max(total, offset + bytes);
    OpBuilder builder(view);
    view.getByteShiftMutable().assign(
        arith::ConstantIndexOp::create(builder, view.getLoc(), offset));
  }
  return total;
}

} // namespace tilewright::native
