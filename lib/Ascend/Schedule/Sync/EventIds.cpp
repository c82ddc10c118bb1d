// Fits the flags between two pipes into the chip's event ids.
//
// Tokens take the low ids, inner blocks first, and always leave one for the
// other flags. Flags may share an id if they are never in use together: a wait
// then takes the latest set, which only orders more. For the same reason it is
// always safe to set later, to wait earlier, or to span fewer executions.

#include "Ascend/Schedule/Sync/Plan.h"
#include "Support/Assert.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::ascendc::sync;

namespace {

void absorb(Flag &flag, const Flag &other) {
  flag.setAfter = std::max(flag.setAfter, other.setAfter);
  flag.waitBefore = std::min(flag.waitBefore, other.waitBefore);
  flag.distance = std::min(flag.distance, other.distance);
}

int idsNeeded(ArrayRef<Flag> tokens) {
  int ids = 0;
  for (const Flag &token : tokens)
    ids += token.distance;
  return ids;
}

/// Merges neighbouring tokens, the closest first, until they fit in `room` ids.
void squeeze(SmallVector<Flag> &tokens, int room) {
  llvm::sort(tokens, [](const Flag &a, const Flag &b) {
    return std::tie(a.distance, a.setAfter) < std::tie(b.distance, b.setAfter);
  });
  // Halving first keeps the search below short.
  while (tokens.size() > 4 * size_t(room)) {
    for (size_t i = 0; i < tokens.size(); ++i) {
      if (i % 2)
        absorb(tokens[i / 2], tokens[i]);
      else
        tokens[i / 2] = tokens[i];
    }
    tokens.truncate(llvm::divideCeil(tokens.size(), 2));
  }
  while (tokens.size() > 1 && idsNeeded(tokens) > room) {
    auto harm = [&](size_t i) {
      Flag merged = tokens[i];
      absorb(merged, tokens[i + 1]);
      return std::pair(tokens[i + 1].distance - tokens[i].distance,
                       merged.setAfter - merged.waitBefore);
    };
    size_t best = 0;
    for (size_t i = 1; i + 1 < tokens.size(); ++i)
      if (harm(i) < harm(best))
        best = i;
    absorb(tokens[best], tokens[best + 1]);
    tokens.erase(tokens.begin() + best + 1);
  }
  tokens.front().distance = std::min(tokens.front().distance, room);
}

class Allocator {
public:
  Allocator(Pipe from, Pipe to, int available)
      : from(from), to(to), available(available) {}

  /// Returns the end of the ids that tokens take in `plan` and within it.
  int placeTokens(BlockPlan &plan) const {
    SmallVector<Flag> tokens = take(plan, /*tokens=*/true);
    Interval held;
    for (const Flag &token : tokens)
      held.cover({token.waitBefore, token.setAfter});
    int inner = 0, innerWhileHeld = 0;
    for (auto [index, node] : llvm::enumerate(plan.nodes)) {
      for (auto &block : node.blocks) {
        int end = placeTokens(*block);
        inner = std::max(inner, end);
        if (held.contains(index))
          innerWhileHeld = std::max(innerWhileHeld, end);
      }
    }
    if (tokens.empty())
      return inner;

    int limit = available - 1;
    int next = inner + idsNeeded(tokens) <= limit ? inner : innerWhileHeld;
    if (next < limit)
      squeeze(tokens, limit - next);
    for (Flag token : tokens) {
      if (next < limit) {
        token.id = next;
        token.ids = token.distance;
        next += token.ids;
        TW_ASSERT(next <= limit, "squeezed tokens fit their ids");
      } else {
        // With no id left, wait for all the pipe's earlier work.
        token = {from, to, token.waitBefore - 1, token.waitBefore};
      }
      plan.flags.push_back(token);
    }
    return std::max(inner, next);
  }

  /// Gives ids from `first` on to the flags within one execution. Returns the
  /// set of those used in `plan` and within it.
  unsigned placeFlags(BlockPlan &plan, int first) const {
    SmallVector<Flag> flags = take(plan, /*tokens=*/false);
    llvm::sort(flags, [](const Flag &a, const Flag &b) {
      return std::pair(a.waitBefore, -a.setAfter) <
             std::pair(b.waitBefore, -b.setAfter);
    });
    flags.erase(llvm::unique(flags,
                             [](const Flag &a, const Flag &b) {
                               return a.waitBefore == b.waitBefore;
                             }),
                flags.end());
    // A pipe that runs some slots ahead gets an id for each, if there is room.
    int width = slotsOf(plan);
    if (int(flags.size()) * width > available - first)
      width = 1;

    unsigned used = 0;
    // For each id, the first node after which it may be set.
    SmallVector<int> freeAfter(available, -1);
    auto occupy = [&](unsigned ids, int node) {
      used |= ids;
      for (int id : llvm::seq(available))
        if (ids >> id & 1)
          freeAfter[id] = node;
    };
    auto laneFreeAfter = [&](int id) {
      return *llvm::max_element(ArrayRef(freeAfter).slice(id, width));
    };
    Flag *flag = flags.begin();
    for (int node = 0; node <= plan.size(); ++node) {
      if (flag != flags.end() && flag->waitBefore == node) {
        flag->ids = width;
        flag->id = first;
        for (int id = first; id + width <= available; id += width)
          if (laneFreeAfter(id) < laneFreeAfter(flag->id))
            flag->id = id;
        flag->setAfter = std::max(flag->setAfter, laneFreeAfter(flag->id));
        TW_ASSERT(flag->id + width <= available, "a flag's ids exist");
        TW_ASSERT(flag->setAfter < flag->waitBefore,
                  "a flag is set before it is waited for");
        occupy(((1U << width) - 1) << flag->id, node);
        ++flag;
      }
      if (node < plan.size())
        for (auto &block : plan.nodes[node].blocks)
          occupy(placeFlags(*block, first), node);
    }
    TW_ASSERT(flag == flags.end(), "every flag gets an id");
    llvm::append_range(plan.flags, flags);
    return used;
  }

private:
  /// Removes this pair's tokens, or its other flags, from `plan`.
  SmallVector<Flag> take(BlockPlan &plan, bool tokens) const {
    auto matches = [&](const Flag &flag) {
      return flag.from == from && flag.to == to &&
             (flag.distance > 0) == tokens;
    };
    SmallVector<Flag> taken = llvm::filter_to_vector(plan.flags, matches);
    llvm::erase_if(plan.flags, matches);
    return taken;
  }

  static int slotsOf(const BlockPlan &plan) {
    int slots = 1;
    for (RotationOp rotation : plan.block->getOps<RotationOp>())
      slots = std::max<int>(slots, rotation.getPeriod());
    return slots;
  }

  Pipe from, to;
  int available;
};

} // namespace

int sync::assignEventIds(BlockPlan &root, Pipe from, Pipe to, int available) {
  Allocator allocator(from, to, available);
  int tokens = allocator.placeTokens(root);
  TW_ASSERT(tokens < available, "tokens leave an id for the other flags");
  allocator.placeFlags(root, tokens);
  return tokens;
}
