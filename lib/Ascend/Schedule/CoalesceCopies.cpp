// Removes copies between buffers that can be one buffer.

#include "Ascend/Schedule/InPlace.h"
#include "Support/Ops.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <map>

#define GEN_PASS_DEF_COALESCECOPIESPASS
#include "Ascend/Schedule/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

namespace {

/// The two ends of a copy of one whole UB buffer to another of its size.
struct WholeCopy {
  LocalTensorAutoOp dst;
  LocalTensorAutoOp src;
};

std::optional<WholeCopy> matchWholeCopy(Operation *op) {
  auto copy = dyn_cast<DataCopyL2Op>(op);
  if (!copy || copy.getPipe() != Pipe::V || copy.getParams().size() != 1)
    return std::nullopt;
  View dst = traceView(copy.getDst()), src = traceView(copy.getSrc());
  std::optional<int64_t> count = getConstantIntValue(copy.getParams().front());
  int64_t elementBytes = bufferType(copy.getDst()).getElementBytes();
  if (!dst.allocation() || !src.allocation() || !dst.isWhole() ||
      !src.isWhole() || dst.end != src.end || count != dst.end / elementBytes)
    return std::nullopt;
  return WholeCopy{dst.allocation(), src.allocation()};
}

class Coalescer {
public:
  explicit Coalescer(Operation *function) : timeline(function) {
    for (auto [allocation, buffer] : findBuffers(function, timeline))
      if (buffer.isPlain())
        for (OpOperand *use : usesOf(allocation.getResult()))
          callsOf[allocation][timeline.position(use->getOwner())] =
              use->getOwner();
  }

  void visit(Operation *copy) {
    std::optional<WholeCopy> ends = matchWholeCopy(copy);
    if (ends && callsOf.contains(ends->dst) && callsOf.contains(ends->src) &&
        ends->dst != ends->src && canMerge(copy, *ends))
      merge(*ends);
  }

private:
  /// The calls that touch a buffer, by position.
  using Calls = std::map<int, Operation *>;

  bool canMerge(Operation *copy, WholeCopy ends) {
    const Calls &source = callsOf[ends.src], &destination = callsOf[ends.dst];
    Block *block = copy->getBlock();
    if (ends.src->getBlock() != block || source.rbegin()->second != copy)
      return false;
    // The source is written from `start` on, so by then the destination's old
    // contents must have been read for the last time.
    Operation *first = source.begin()->second;
    int start = timeline.position(block->findAncestorOpInBlock(*first));
    auto next = destination.lower_bound(start);
    if (next->second == copy)
      return true;
    if (next->first != start || std::next(next)->second != copy)
      return false;
    return matchWholeCopy(first) || mayOverwrite(first, ends.src, ends.dst);
  }

  void merge(WholeCopy ends) {
    LocalTensorAutoOp kept = ends.dst, dropped = ends.src;
    if (kept->getBlock() == dropped->getBlock() &&
        timeline.position(dropped) < timeline.position(kept))
      std::swap(kept, dropped);
    Calls calls = std::move(callsOf[dropped]);
    callsOf.erase(dropped);
    Calls &merged = callsOf[kept];
    if (merged.size() < calls.size())
      merged.swap(calls);
    merged.merge(calls);
    replaceBuffer(dropped, kept);
  }

  Timeline timeline;
  DenseMap<LocalTensorAutoOp, Calls> callsOf;
};

} // namespace

TW_PASS(ascendc, CoalesceCopiesPass, func::FuncOp function) {
  auto copies = collect<DataCopyL2Op>(function);
  if (copies.empty())
    return success();
  Coalescer coalescer(function);
  for (Operation *copy : copies)
    coalescer.visit(copy);
  for (Operation *copy : copies)
    if (auto ends = matchWholeCopy(copy); ends && ends->dst == ends->src)
      copy->erase();
  return success();
}
