// One cube or vector core. The kernel runs on the core's fibre as its scalar
// pipe. An instruction takes effect as it is issued, unless its pipe is held up
// by a wait; then it is queued, and the scalar pipe goes on.

#pragma once

#include "Checker/Overwrites.h"
#include "Checker/Report.h"
#include "Machine/Fiber.h"
#include "Machine/Polling.h"
#include "Machine/Registers.h"

#include <deque>
#include <map>

namespace tilewright::sim {

class Block;
class Grid;

enum class PoisonKind : uint8_t { Unwritten, Padding, Scratch, NotANumber };

class Core {
public:
  explicit Core(bool isCube);

  /// The core whose kernel is running on this thread.
  static Core &current();
  static Core *currentOrNull();

  void start(Block &block, int index, const CoreId &id);
  /// Runs the kernel until it ends, faults or must wait.
  void resume();
  bool hasEnded() const { return ended; }
  void stop() { observer.reset(); }

  struct Lane {
    struct Waiting {
      Instruction instruction;
      /// What the scalar pipe knew at the time of issue.
      Clock known;
      std::function<bool()> attempt;
    };
    uint32_t time = 1;
    Clock known;
    std::deque<Waiting> queue;
  };

  /// Runs `attempt` in its turn on the instruction's pipe, and again until it
  /// returns true. It must own what it uses.
  template <typename Attempt>
  void issue(const Instruction &instruction, Attempt attempt) {
    announce(instruction);
    if (!isFree(instruction.pipe) || !attempt())
      defer(instruction, std::move(attempt));
    else if (queued > 0)
      drain();
  }
  void stopIfCancelled(Site site);
  /// Counts an instruction, and shows it to the observer.
  void announce(const Instruction &instruction);
  /// Whether the pipe can run an instruction now; if so, readies it for that.
  bool isFree(pipe_t pipe);
  void defer(const Instruction &instruction, std::function<bool()> attempt);
  /// Holds the scalar pipe until `pipe`, or every pipe, has nothing queued.
  void finishQueued(pipe_t pipe = PIPE_ALL);
  /// Holds the scalar pipe, and lets all else run, while `isHeld` says so.
  template <typename Condition>
  void waitWhile(Condition isHeld) {
    while (isHeld())
      if (!drain())
        yield();
  }
  /// Lets the other cores of the block run.
  void yield() { fiber.pause(); }

  /// What a flag set on `pipe` now tells its waiter.
  Clock publish(pipe_t pipe);
  /// Issues a wait that ends with the oldest of `signals`, and takes that.
  void await(const Instruction &wait, std::vector<Signal> &signals);
  /// Checks the instruction's accesses for races, and records them.
  void checkAccesses(const Instruction &instruction);
  void recordAccess(const Instruction &instruction, const Access &access);
  /// One note for each wait that holds up a pipe.
  void describeWaits(std::vector<FaultNote> &notes) const;

  [[noreturn]] void fail(Fault fault);
  /// For a fault that a device would run through: under `keepGoing`, returns.
  void report(Fault fault);

  Origin originOf(PoisonKind kind, const char *api, Site site);
  bool hasPipe(pipe_t pipe) const;
  /// "the cube core" or "vector core 1".
  std::string name() const;

  LocalMemory &memory(Memory which) {
    return memories[static_cast<int>(which)];
  }
  /// For each block of L1, or each fractal of L0A or L0B, below `end`.
  Provenance *provenance(Memory which, int64_t end);

  const bool isCube;
  CoreId id;
  /// Its place in the block: the cube core comes first.
  int index = 0;
  Block *block = nullptr;
  Grid *grid = nullptr;
  const Chip *chip = nullptr;
  const LaunchOptions *options = nullptr;
  int64_t instructions = 0;

  Lane lanes[kPipes];
  Registers registers;
  /// By event and id.
  std::map<std::pair<AscendC::HardEvent, int>, Flag> flags;
  std::vector<MutexState> mutexes;
  static constexpr int kRendezvousSlot = 32;
  /// Cross-core signals that have arrived, by flag id.
  std::vector<Signal> inbox[kRendezvousSlot + 1];
  /// By address.
  std::map<int64_t, CacheLine> cache;
  Polls polls;
  PipeState pipe;
  History histories[kLocalMemories];
  Scratch scratch[3];

private:
  static void runKernel();
  void checkExit();
  void checkOverwrites(const Instruction &instruction);
  bool drain();
  [[noreturn]] void end();
  void forgetProvenance(const Access &write);
  History *historyOf(const Access &access);
  PastAccess entryFor(const Instruction &instruction, const Access &access);
  void reportRace(const PastAccess &earlier, const PastAccess &later,
                  Memory memory, Range bytes);

  Fiber fiber;
  bool ended = false;
  int queued = 0;
  LocalMemory memories[kLocalMemories];
  Results results[kLocalMemories];
  std::vector<Provenance> provenances[3];
  std::unique_ptr<CoreObserver> observer;
  std::map<std::tuple<int, PoisonKind, const char *>, Origin> origins;
};

/// Writes back and drops every line of the core's data cache.
void flushDataCache(Core &core);
/// Faults if an access meets bytes that a data cache of the block holds back.
void checkAgainstCaches(Core &core, const Instruction &instruction,
                        const Access &access);
/// The poison of a scalar operand. C++ variables carry none, so a scalar counts
/// as poison if it is garbage or a NaN, and poison has been loaded since the
/// last NaN that was not.
std::optional<Origin> scalarPoison(Core &core, uint64_t word, DType type);

} // namespace tilewright::sim
