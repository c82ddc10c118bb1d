// The cores that run one block of a launch.

#include "Machine/Grid.h"

#include <pthread.h>

namespace tilewright::sim {

namespace {

/// Keeps a few cores between launches, so that their pages stay mapped.
class CorePool {
public:
  std::unique_ptr<Core> take(bool isCube) {
    const std::scoped_lock lock(mutex);
    if (idle[isCube].empty())
      return std::make_unique<Core>(isCube);
    std::unique_ptr<Core> core = std::move(idle[isCube].back());
    idle[isCube].pop_back();
    return core;
  }

  void give(std::unique_ptr<Core> core) {
    constexpr size_t kKept = 16;
    core->stop();
    const std::scoped_lock lock(mutex);
    if (idle[core->isCube].size() < kKept)
      idle[core->isCube].push_back(std::move(core));
  }

private:
  std::mutex mutex;
  std::vector<std::unique_ptr<Core>> idle[2];
};

/// Never destroyed: a launch may outlive static destructors. A forked child has
/// a new one, since another thread may have been inside the old.
CorePool *pool = new CorePool;
[[maybe_unused]] const int forkHook =
    pthread_atfork(nullptr, nullptr, [] { pool = new CorePool; });

} // namespace

Block::Block(Grid &grid) : grid(grid), histories(grid.memory.regions.size()) {
  const KernelKind &kind = grid.kernel.kind;
  for (int i = 0; i < kind.cubeCores + kind.vectorCores; ++i)
    cores.push_back(pool->take(i < kind.cubeCores));
}

Block::~Block() {
  for (std::unique_ptr<Core> &core : cores)
    pool->give(std::move(core));
}

void Block::start(int64_t block) {
  index = block;
  fault.reset();
  halfSignals.clear();
  for (History &history : histories)
    history.clear();
  const KernelKind &kind = grid.kernel.kind;
  for (int i = 0; i < std::ssize(cores); ++i) {
    const bool isCube = i < kind.cubeCores;
    cores[i]->start(*this, i,
                    {block, grid.options.blocks, isCube,
                     isCube ? 0 : i - kind.cubeCores,
                     isCube ? 1 : kind.vectorCores});
  }
}

void Block::advance() {
  uint64_t before;
  do {
    before = progress;
    for (std::unique_ptr<Core> &core : cores) {
      if (core->hasEnded())
        continue;
      core->resume();
      if (core->hasEnded())
        core->stop();
      if (fault)
        return;
    }
  } while (progress != before);
}

std::vector<BlockAccess> Block::collectAccesses() const {
  std::vector<BlockAccess> accesses;
  for (int region = 0;
       grid.options.blocks > 1 && region < std::ssize(histories); ++region)
    histories[region].forEach([&](const PastAccess &access) {
      if (!grid.polling.isPoll(*cores[coreOfLane(access.lane)], access))
        accesses.push_back({access, index, region});
    });
  return accesses;
}

std::optional<Fault> Block::findLeftoverSignal() const {
  auto leftover = [&](Site site, int id, const std::string &why) {
    return Fault{
        FaultKind::Flag,
        noteAt(site,
               "cross-core flag %d of block %ld is still set when the kernel "
               "ends, and would release a wait of the next kernel: %s",
               id, index, why.c_str())};
  };
  for (const std::unique_ptr<Core> &core : cores)
    for (int id = 0; id < Core::kRendezvousSlot; ++id)
      if (!core->inbox[id].empty())
        return leftover(core->inbox[id].back().site, id,
                        core->name() + " never waits for it");
  for (const auto &[key, halves] : halfSignals)
    for (const std::vector<Signal> &signals : halves)
      if (!signals.empty())
        return leftover(signals.back().site, key.second,
                        "only one of the two vector cores sets it");
  return std::nullopt;
}

std::string Block::describeMissingSignal(const Core &waiter, int id) const {
  const std::string flag = text("cross-core flag %d", id);
  for (const Post &post : posts)
    if (post.core == waiter.index && post.slot == id)
      return flag + ", which not all cores of its kind have set";
  const auto halves = halfSignals.find({waiter.isCube ? 2 : 1, id});
  for (int side = 0; side < 2 && halves != halfSignals.end(); ++side)
    if (!halves->second[side].empty())
      return flag +
             text(", which vector core %d has set but vector core %d has not",
                  side, 1 - side);
  std::string result = flag + ", which no core has set";
  for (const std::unique_ptr<Core> &other : cores)
    if (other->isCube != waiter.isCube)
      result += "; " + other->name() +
                (other->hasEnded() ? " has ended" : " is waiting too");
  return result;
}

} // namespace tilewright::sim
