// Staggers buffers over UB's banks, so that an instruction's sources differ.

#include "Ascend/Schedule/Buffers.h"
#include "Dialect/AscendC/VectorOps.h"
#include "Target/Chip.h"

#define GEN_PASS_DEF_SPREADBANKSPASS
#include "Ascend/Schedule/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;

namespace {

/// A shorter instruction is mostly start-up, whatever its banks.
constexpr int64_t kLeastBytes = 8 * kRepeatBytes;

/// Two buffers had better start in the same half of a row of banks, or not.
struct Wish {
  LocalTensorAutoOp first, second;
  bool differ;
  /// The most deeply nested and the largest go first, then the earliest.
  std::tuple<int, int64_t, int> rank;
};

/// The buffers that `call` streams through a repeat at a time, or null for each
/// other tensor: its destination, then its sources.
SmallVector<LocalTensorAutoOp, 3> streamsOf(Operation *call) {
  SmallVector<LocalTensorAutoOp, 3> streams;
  auto strided = dyn_cast<VectorL0Op>(call);
  if (!strided && !isa<Level2Op, FusedL2Op, SelectL2Op, CompareL0Op>(call))
    return streams;
  for (auto [index, operand] : llvm::enumerate(call->getOperands())) {
    if (!isBuffer(operand))
      continue;
    bool isDense = !strided || (strided.getBlockStrides()[index] == 1 &&
                                strided.getRepeatStrides()[index] ==
                                    kRepeatBytes / kBlockBytes);
    streams.push_back(isDense && blockBytesOf(operand) >= kLeastBytes
                          ? traceView(operand).allocation()
                          : nullptr);
  }
  return streams;
}

SmallVector<Wish> collectWishes(Operation *function) {
  SmallVector<Wish> wishes;
  function->walk([&](Operation *call) {
    SmallVector<LocalTensorAutoOp, 3> streams = streamsOf(call);
    if (streams.empty())
      return;
    int depth = 0;
    for (Operation *op = call; (op = enclosingLoop(op));)
      ++depth;
    auto add = [&](LocalTensorAutoOp a, LocalTensorAutoOp b, bool differ) {
      if (a && b && a != b)
        wishes.push_back(
            {a, b, differ, {-depth, -blockBytesOf(a), int(wishes.size())}});
    };
    SmallVector<LocalTensorAutoOp, 2> sources;
    for (LocalTensorAutoOp source : ArrayRef(streams).drop_front())
      if (source && !llvm::is_contained(sources, source))
        sources.push_back(source);
    if (sources.size() > 1)
      add(sources.end()[-2], sources.back(), /*differ=*/true);
    // A repeat is written while the next is read, from the other half.
    if (!sources.empty())
      add(streams.front(), sources.front(), /*differ=*/false);
  });
  llvm::sort(wishes,
             [](const Wish &a, const Wish &b) { return a.rank < b.rank; });
  return wishes;
}

/// Sets of buffers whose halves are decided relative to one another.
class Halves {
public:
  /// The leader of the set of `buffer`, and whether their halves differ.
  std::pair<LocalTensorAutoOp, bool> find(LocalTensorAutoOp buffer) {
    std::pair<LocalTensorAutoOp, bool> found(buffer, false);
    links.try_emplace(buffer, found);
    while (links[found.first].first != found.first) {
      auto [parent, differs] = links[found.first];
      found = {parent, found.second != differs};
    }
    return links[buffer] = found;
  }

  /// Does nothing if earlier wishes decide this one.
  void grant(const Wish &wish) {
    auto [first, firstDiffers] = find(wish.first);
    auto [second, secondDiffers] = find(wish.second);
    if (first != second)
      links[second] = {first, (firstDiffers != secondDiffers) != wish.differ};
  }

private:
  DenseMap<LocalTensorAutoOp, std::pair<LocalTensorAutoOp, bool>> links;
};

} // namespace

TW_PASS(ascendc, SpreadBanksPass, func::FuncOp function) {
  if (!Chip::of(function).has(Feature::SourcesShareBanks))
    return success();
  SmallVector<Wish> wishes = collectWishes(function);
  Halves halves;
  for (const Wish &wish : wishes)
    halves.grant(wish);
  for (const Wish &wish : wishes)
    for (LocalTensorAutoOp buffer : {wish.first, wish.second})
      buffer.setBankOffset(halves.find(buffer).second ? kBankRowBytes / 2 : 0);
  return success();
}
