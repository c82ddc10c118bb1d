// Covers a block's dependences with as few flags and barriers as it can.
//
// The block is replayed with vector clocks, and a dependence gets a flag only
// if the clocks do not already order it. Shorter distances go first, since only
// they can imply longer ones; barriers go last, since a round trip through
// another pipe implies them.

#include "Ascend/Schedule/Sync/Plan.h"

#include <set>

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::ascendc::sync;

namespace {

/// For each pipe, the time up to which it knows each pipe's work to be done.
class Clocks {
public:
  Clocks() {
    for (Row &row : rows)
      row.fill(-1);
  }

  /// Awaits a flag that was set at `time`, when the clocks were `then`.
  void wait(Pipe from, Pipe to, int time, const Clocks &then) {
    Row news = then.rows[unsigned(from)];
    news[unsigned(from)] = time;
    // The scalar pipe issues every call, so what holds it back holds back all.
    for (unsigned pipe : llvm::seq(kPipeCount))
      if (to == Pipe::S || pipe == unsigned(to))
        for (unsigned other : llvm::seq(kPipeCount))
          rows[pipe][other] = std::max(rows[pipe][other], news[other]);
  }

  void barrier(Pipe pipe, int time) {
    if (pipe != Pipe::ALL) {
      rows[unsigned(pipe)][unsigned(pipe)] = time;
      return;
    }
    for (Row &row : rows)
      row.fill(time);
  }

  /// The pipes whose work up to `time` is known to one of `observers`.
  PipeSet doneFor(PipeSet observers, int time) const {
    PipeSet done = 0;
    for (unsigned observer = 0; observer < kPipeCount; ++observer)
      if (observers >> observer & 1)
        for (unsigned pipe = 0; pipe < kPipeCount; ++pipe)
          done |= PipeSet(rows[observer][pipe] >= time) << pipe;
    return done;
  }

private:
  using Row = std::array<int, kPipeCount>;
  std::array<Row, kPipeCount> rows;
};

/// Runs through the executions of a block, with the flags that it has so far.
class Replay {
public:
  explicit Replay(const BlockPlan &plan)
      : plan(plan), waits(plan.size() + 1), barriers(plan.size() + 1) {
    for (const Flag &flag : plan.flags)
      waits[flag.waitBefore].push_back(flag);
    for (Barrier barrier : plan.barriers)
      barriers[barrier.before].push_back(barrier.pipe);
  }

  /// Calls `visit` before each node of one more execution.
  void run(function_ref<void(int node)> visit = nullptr) {
    ++execution;
    for (int node = 0; node <= plan.size(); ++node) {
      history.push_back(clocks);
      for (const Flag &flag : waits[node])
        if (flag.distance <= execution)
          wait(clocks, flag);
      for (Pipe pipe : barriers[node])
        clocks.barrier(pipe, timeAfter(node - 1));
      if (node == plan.size())
        break;
      if (plan.nodes[node].drains)
        clocks.barrier(Pipe::ALL, timeAfter(node - 1));
      if (visit)
        visit(node);
    }
  }

  int timeAfter(int node, int executionsAgo = 0) const {
    return (execution - executionsAgo) * (plan.size() + 1) + node + 1;
  }

  void wait(Clocks &target, const Flag &flag) const {
    int time = timeAfter(flag.setAfter, flag.distance);
    target.wait(flag.from, flag.to, time, history[time]);
  }

  bool orders(const Clocks &state, const Dependence &dependence) const {
    return state.doneFor(setOf(dependence.to) | dependence.startsAfter,
                         timeAfter(dependence.source, dependence.distance)) &
           (setOf(dependence.from) | dependence.doneBefore);
  }

  Clocks clocks;

private:
  const BlockPlan &plan;
  std::vector<SmallVector<Flag, 1>> waits;
  std::vector<SmallVector<Pipe, 2>> barriers;
  /// The clocks at each time so far.
  std::vector<Clocks> history;
  int execution = -1;
};

void addBarrier(BlockPlan &plan, Replay &replay, Barrier barrier) {
  plan.barriers.push_back(barrier);
  replay.clocks.barrier(barrier.pipe, replay.timeAfter(barrier.before - 1));
}

/// Orders `pending`, which all end at `node` and link different pipes.
void addFlags(BlockPlan &plan, Replay &replay, const Core &core, int node,
              MutableArrayRef<Dependence> pending) {
  llvm::sort(pending, [](const Dependence &a, const Dependence &b) {
    return a.source > b.source;
  });
  SmallVector<Flag, 4> chosen;
  auto after = [&](ArrayRef<Flag> flags, const Flag *without = nullptr) {
    Clocks clocks = replay.clocks;
    for (const Flag &flag : flags)
      if (&flag != without)
        replay.wait(clocks, flag);
    return clocks;
  };
  auto ordersAll = [&](const Clocks &clocks) {
    return llvm::all_of(pending, [&](const Dependence &dependence) {
      return replay.orders(clocks, dependence);
    });
  };

  for (const Dependence &next : pending) {
    if (!core.eventIds(next.from, next.to) ||
        replay.orders(after(chosen), next))
      continue;
    // A token is awaited before it is set again.
    int waitBefore = next.distance ? std::min(node, next.source) : node;
    chosen.push_back(
        {next.from, next.to, next.source, waitBefore, next.distance});
  }
  if (!ordersAll(after(chosen)))
    return addBarrier(plan, replay, {Pipe::ALL, node});
  for (size_t i = chosen.size(); chosen.size() > 1 && i--;)
    if (ordersAll(after(chosen, &chosen[i])))
      chosen.erase(chosen.begin() + i);
  replay.clocks = after(chosen);
  llvm::append_range(plan.flags, chosen);
}

} // namespace

void sync::chooseFlags(BlockPlan &plan, const Dependences &dependences,
                       const Core &core) {
  using Round = std::pair<bool, int>;
  auto roundOf = [](const Dependence &dependence) {
    return Round(dependence.from == dependence.to, dependence.distance);
  };
  std::set<Round> rounds;
  for (ArrayRef<Dependence> list : dependences)
    for (const Dependence &dependence : list)
      rounds.insert(roundOf(dependence));

  for (Round round : rounds) {
    auto [isSamePipe, distance] = round;
    Replay replay(plan);
    for (int i = 0; i < distance; ++i)
      replay.run();
    replay.run([&](int node) {
      SmallVector<Dependence, 4> pending;
      for (const Dependence &dependence : dependences[node]) {
        if (roundOf(dependence) != round ||
            replay.orders(replay.clocks, dependence))
          continue;
        if (isSamePipe)
          addBarrier(plan, replay,
                     {dependence.to, node, distance ? -1 : dependence.source});
        else
          pending.push_back(dependence);
      }
      if (!pending.empty())
        addFlags(plan, replay, core, node, pending);
    });
  }
}

void sync::summarize(const BlockPlan &plan, SmallVectorImpl<Access> &accesses) {
  size_t next = accesses.size();
  Replay replay(plan);
  replay.run([&](int node) {
    for (Access access : plan.nodes[node].accesses) {
      access.startsAfter |= replay.clocks.doneFor(
          setOf(access.pipe) | access.startsAfter, replay.timeAfter(-1));
      accesses.push_back(access);
    }
  });

  for (auto [index, node] : llvm::enumerate(plan.nodes)) {
    std::array<PipeSet, kPipeCount> done;
    for (unsigned pipe : llvm::seq(kPipeCount))
      done[pipe] = replay.clocks.doneFor(1U << pipe, replay.timeAfter(index));
    for (Access &access :
         MutableArrayRef(accesses).slice(next, node.accesses.size())) {
      PipeSet witnesses = setOf(access.pipe) | access.doneBefore;
      for (unsigned pipe : llvm::seq(kPipeCount))
        if (done[pipe] & witnesses)
          access.doneBefore |= 1U << pipe;
      // What the scan let off holds only within one entry of the loop.
      if ((access.ordersItself && !plan.defines(access.buffer)) ||
          plan.alternates(access))
        continue;
      if (plan.repeats == Repeats::All ||
          (plan.repeats == Repeats::OwnBuffers && plan.owns(access)))
        access.settledIn = plan.block;
    }
    next += node.accesses.size();
  }
}
