// Finds, for each node of a block, the latest accesses that it must follow.
//
// On the chip, the block is replayed with real addresses until its slots have
// gone round twice, against a table of who last touched each range. In global
// memory, the overlap analysis is asked about the nearest few accesses.

#include "Ascend/Schedule/Sync/Plan.h"

#include <numeric>

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::ascendc::sync;

namespace {

/// Slots whose periods have no common multiple up to this count as one buffer.
constexpr int64_t kLongestPeriod = 12;
/// After this many disjoint windows of one array, the next is taken to overlap,
/// which keeps the pass linear.
constexpr int kMostQueries = 32;

/// Keeps the dependences that matter.
class Collector {
public:
  Collector(const BlockPlan &plan, const Core &core)
      : found(plan.size()), core(core) {}

  /// Whether `later` must wait for an access that overlaps it.
  bool needsOrder(Pipe pipe, bool isWrite, PipeSet doneBefore,
                  const Access &later) const {
    if (!isWrite && !later.isWrite)
      return false;
    if (pipe == later.pipe &&
        (pipe == Pipe::S ||
         (pipe == Pipe::V && core.chip.has(Feature::OrdersVectorPipe))))
      return false;
    return !(doneBefore & (later.startsAfter | setOf(later.pipe))) &&
           !(setOf(pipe) & later.startsAfter);
  }

  /// Of two that differ only in their sources, the later implies the other.
  void add(Dependence next) {
    for (Dependence &other : found[next.target]) {
      if (std::tie(other.from, other.to, other.doneBefore, other.startsAfter) !=
          std::tie(next.from, next.to, next.doneBefore, next.startsAfter))
        continue;
      if (std::pair(-next.distance, next.source) >
          std::pair(-other.distance, other.source))
        other = next;
      return;
    }
    found[next.target].push_back(next);
  }

  Dependences found;

private:
  const Core &core;
};

/// A node in one execution of the block.
struct Moment {
  int execution = -1;
  int node = 0;

  bool exists() const { return execution >= 0; }
  auto operator<=>(const Moment &) const = default;
};

/// Whether `choice` picked its slot to differ from `index`.
bool avoids(Value choice, Value index) {
  auto op = choice ? choice.getDefiningOp<FreeSlotOp>() : nullptr;
  return op && llvm::is_contained(op.getTaken(), index);
}

class OnChipScan {
public:
  /// With `repeats` of `None`, finds the dependences within one execution.
  OnChipScan(const BlockPlan &plan, Repeats repeats, Collector &collector)
      : plan(plan), repeats(repeats), collector(collector) {}

  void run() {
    cutIntoSegments();
    int first = repeats == Repeats::None ? 0 : period;
    for (int execution = 0; execution < first + period; ++execution) {
      for (auto [index, node] : llvm::enumerate(plan.nodes)) {
        Moment now{execution, int(index)};
        if (execution >= first)
          forEachSegment(node, now, &OnChipScan::query);
        forEachSegment(node, now, &OnChipScan::record);
      }
    }
  }

private:
  /// The latest accesses of one kind to one segment.
  struct Entry {
    const Access *access;
    Moment latest;
    /// What the accesses of the latest node share, or else null.
    Block *settledIn;
    /// The latest from another node, and the latest to another buffer.
    Moment otherNode;
    Moment otherBuffer;
  };
  using Segment = SmallVector<Entry, 2>;

  bool includes(const Access &access) const {
    return !access.global &&
           (repeats != Repeats::OwnBuffers || plan.owns(access));
  }

  /// The period of the slot of `access`, if it advances with this block.
  int64_t periodOf(const Access &access) const {
    auto rotation = access.slotIndex
                        ? access.slotIndex.getDefiningOp<RotationOp>()
                        : nullptr;
    return rotation && rotation->getBlock() == plan.block ? rotation.getPeriod()
                                                          : 0;
  }

  void cutIntoSegments() {
    for (const Node &node : plan.nodes) {
      for (const Access &access : node.accesses) {
        if (!includes(access))
          continue;
        int64_t turns = plan.alternates(access) ? 2 : periodOf(access);
        if (int64_t joint = std::lcm<int64_t>(period, turns);
            joint > 0 && joint <= kLongestPeriod)
          period = joint;
        for (int64_t slot : llvm::seq(access.slots)) {
          bounds.push_back(access.begin + slot * access.slotPitch);
          bounds.push_back(access.end + slot * access.slotPitch);
        }
      }
    }
    llvm::sort(bounds);
    bounds.erase(llvm::unique(bounds), bounds.end());
    segments.resize(bounds.size());
  }

  void forEachSegment(const Node &node, Moment now,
                      void (OnChipScan::*visit)(Segment &, const Access &,
                                                Moment)) {
    for (const Access &access : node.accesses) {
      if (!includes(access))
        continue;
      int64_t turns = periodOf(access);
      bool isKnown = turns && period % turns == 0 && turns <= access.slots;
      for (int64_t slot : llvm::seq(access.slots)) {
        if (isKnown && slot != now.execution % turns)
          continue;
        int64_t shift = slot * access.slotPitch;
        size_t i =
            llvm::lower_bound(bounds, access.begin + shift) - bounds.begin();
        for (; bounds[i] < access.end + shift; ++i)
          (this->*visit)(segments[i], access, now);
      }
    }
  }

  /// Whether `access`, `now`, is to the very buffer of the entry's latest.
  bool isSameBuffer(const Entry &entry, const Access &access,
                    Moment now) const {
    if (entry.access->buffer != access.buffer ||
        entry.access->ordersItself != access.ordersItself)
      return false;
    return entry.latest.execution == now.execution ||
           (access.ordersItself && !plan.defines(access.buffer));
  }

  void record(Segment &segment, const Access &access, Moment now) {
    if (access.isModeSwitch)
      return;
    Entry *entry = llvm::find_if(segment, [&](const Entry &entry) {
      return entry.access->pipe == access.pipe &&
             entry.access->isWrite == access.isWrite &&
             entry.access->doneBefore == access.doneBefore;
    });
    if (entry == segment.end())
      return segment.push_back({&access, now, access.settledIn, {}, {}});
    if (!isSameBuffer(*entry, access, now))
      entry->otherBuffer = entry->latest;
    if (entry->latest.node != now.node) {
      entry->otherNode = entry->latest;
      entry->settledIn = access.settledIn;
    } else if (entry->settledIn != access.settledIn) {
      entry->settledIn = nullptr;
    }
    entry->access = &access;
    entry->latest = now;
  }

  /// The latest access of `entry` that `access` can really collide with.
  Moment latestRival(const Entry &entry, const Access &access,
                     Moment now) const {
    const Access &other = *entry.access;
    if (entry.latest.node == now.node && access.settledIn &&
        entry.settledIn == access.settledIn)
      return entry.otherNode;
    if (other.ordersItself && other.pipe == access.pipe &&
        isSameBuffer(entry, access, now))
      return entry.otherBuffer;
    if (entry.latest.execution == now.execution &&
        (avoids(access.slotIndex, other.slotIndex) ||
         avoids(other.slotIndex, access.slotIndex)))
      return entry.otherBuffer;
    if (entry.latest.execution + 1 == now.execution && period > 1 &&
        other.buffer == access.buffer && plan.alternates(access))
      return entry.otherBuffer;
    return entry.latest;
  }

  void query(Segment &segment, const Access &access, Moment now) {
    for (const Entry &entry : segment) {
      const Access &other = *entry.access;
      if (!collector.needsOrder(other.pipe, other.isWrite, other.doneBefore,
                                access))
        continue;
      Moment rival = latestRival(entry, access, now);
      int distance = now.execution - rival.execution;
      if (rival.exists() && (distance == 0 || repeats != Repeats::None))
        collector.add({other.pipe, access.pipe, other.doneBefore,
                       access.startsAfter, rival.node, now.node, distance});
    }
  }

  const BlockPlan &plan;
  Repeats repeats;
  Collector &collector;
  int period = 1;
  /// Segment i runs from `bounds[i]` to the next bound.
  std::vector<int64_t> bounds;
  std::vector<Segment> segments;
};

class GlobalScan {
public:
  GlobalScan(const BlockPlan &plan, Collector &collector)
      : plan(plan), collector(collector) {}

  void run() {
    std::vector<Use> uses;
    for (auto [index, node] : llvm::enumerate(plan.nodes))
      for (const Access &access : node.accesses)
        if (access.global)
          uses.push_back({&access, int(index), windowFor(access)});

    const Use *recorded = uses.data();
    for (const Use &use : uses) {
      for (; recorded->node < use.node; ++recorded)
        record(*recorded);
      query(use, /*distance=*/0);
    }
    if (plan.repeats != Repeats::All)
      return;
    for (; recorded != uses.data() + uses.size(); ++recorded)
      record(*recorded);
    for (const Use &use : uses)
      query(use, /*distance=*/1);
  }

private:
  struct Use {
    const Access *access;
    int node;
    asctile::GlobalWindow window;
  };

  static asctile::GlobalWindow windowFor(const Access &access) {
    // A scalar write moves its whole cache line, whichever arrays share it.
    if (access.pipe == Pipe::S && access.isWrite)
      return {};
    return windowOf(access.global);
  }

  void record(const Use &use) {
    const Access &access = *use.access;
    lists[{use.window.pointer, unsigned(access.pipe), access.isWrite,
           access.doneBefore}]
        .push_back(&use);
  }

  void query(const Use &use, int distance) {
    for (ArrayRef<const Use *> list : llvm::make_second_range(lists)) {
      const Access &kind = *list.front()->access;
      if (!collector.needsOrder(kind.pipe, kind.isWrite, kind.doneBefore,
                                *use.access) ||
          !asctile::mayShareArray(list.front()->window.pointer,
                                  use.window.pointer))
        continue;
      int queries = 0;
      auto earlier = llvm::reverse(list);
      auto rival = llvm::find_if(earlier, [&](const Use *other) {
        if (++queries > kMostQueries)
          return true;
        return distance ? asctile::mayOverlapAcross(other->window, use.window,
                                                    plan.block->getParentOp())
                        : asctile::mayOverlap(other->window, use.window);
      });
      if (rival != earlier.end())
        collector.add({kind.pipe, use.access->pipe, kind.doneBefore,
                       use.access->startsAfter, (*rival)->node, use.node,
                       distance});
    }
  }

  const BlockPlan &plan;
  Collector &collector;
  /// Earlier uses, by pointer, pipe, whether they write, and `doneBefore`.
  llvm::MapVector<std::tuple<Value, unsigned, unsigned, PipeSet>,
                  SmallVector<const Use *>>
      lists;
};

} // namespace

Dependences sync::findDependences(const BlockPlan &plan, const Core &core) {
  Collector collector(plan, core);
  if (plan.repeats != Repeats::All)
    OnChipScan(plan, Repeats::None, collector).run();
  if (plan.repeats != Repeats::None)
    OnChipScan(plan, plan.repeats, collector).run();
  GlobalScan(plan, collector).run();
  return std::move(collector.found);
}
