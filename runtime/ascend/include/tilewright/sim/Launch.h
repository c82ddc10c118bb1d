// The host's interface to the Ascend simulator.
//
// Append `entrySource(text, name)` to a kernel's text, compile it into a shared
// object with `compilerFlags(arch)`, load that, and pass its `kKernelSymbol` to
// `launch`. The object must find this library: link it, or load it first with
// RTLD_GLOBAL.

#pragma once

#include "tilewright/sim/Entry.h"

#include <array>
#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilewright::sim {

class Observer;

/// The name of the `Kernel` that `entrySource` defines.
inline constexpr const char *kKernelSymbol = "tilewright_kernel";

/// The kind of the `__global__` function `name` in `source`, from its
/// qualifiers or its `KERNEL_TASK_TYPE_DEFAULT`; none if it is not declared.
TILEWRIGHT_SIM_API std::optional<KernelKind>
kernelKindIn(std::string_view source, std::string_view name);

/// The text that exports the kernel `name` of `source`.
TILEWRIGHT_SIM_API std::string entrySource(std::string_view source,
                                           std::string_view name);

/// Rewrites each `kernel<<<blocks, ...>>>(...)` of `source` as C++, keeping its
/// lines. `source` must be preprocessed, with the kernel qualifiers left in.
TILEWRIGHT_SIM_API std::string translateLaunches(std::string_view source);

/// The flags, for g++ or clang, with which any Ascend C source is compiled.
/// They name the simulator's headers and hold their digest, so they serve as a
/// cache's key. They name no optimisation level or output.
TILEWRIGHT_SIM_API std::vector<std::string> compilerFlags(int arch);

/// The path of this library, to put on a link line.
TILEWRIGHT_SIM_API std::string libraryPath();

/// Global memory that a kernel may touch. Arrays may overlap.
struct Array {
  void *data = nullptr;
  size_t bytes = 0;
  std::string name;
  bool writable = true;
  /// A workspace starts as poison, and poison may be stored in it.
  bool workspace = false;
  /// For a strided view: the offset of the first byte that is not its own among
  /// `rows` runs of `bytes` bytes, or -1.
  std::function<int64_t(int64_t offset, int64_t bytes, int64_t rows,
                        int64_t pitch)>
      firstGap = {};
};

struct LaunchOptions {
  /// Such as "Ascend910B4". If empty, the largest of the kernel's architecture.
  const char *part = "";
  int64_t blocks = 1;
  /// 0 takes one for each processor. Results do not depend on it.
  unsigned threads = 0;
  /// One word a parameter: a pointer, or a scalar's bytes.
  std::vector<uint64_t> arguments;
  std::vector<Array> arrays;
  /// A call that makes a NaN is at fault once that reaches an array.
  bool checkNan = false;
  /// A call that replaces the last byte of an unread result is at fault.
  bool checkOverwrites = false;
  /// Assumes the barriers and scalar flags that the vendor's compiler adds.
  bool assumeAutoSync = false;
  /// Runs control flow and synchronisation but no arithmetic and no copies.
  bool skipArithmetic = false;
  /// Runs through races, undefined results and leftover cross-core flags.
  bool keepGoing = false;
  /// The largest write to global memory that may set a flag which a core
  /// polls. With 0, no core may poll, and no time is spent on it.
  int64_t flagBytes = 0;
  /// Fills `LaunchResult::calls`.
  bool recordCalls = false;
  /// Once true, the launch ends soon with a `Cancelled` fault.
  const std::atomic<bool> *cancel = nullptr;
  /// Takes what the kernel prints, in block order. Default: standard output.
  std::function<void(std::string_view)> print;
  /// Sees every instruction; see Observer.h.
  Observer *observer = nullptr;
};

enum class FaultKind : uint8_t {
  Race,
  Deadlock,
  OutOfBounds,
  Misaligned,
  Uninitialized,
  /// A flag set twice, never waited for, or with a reserved id.
  Flag,
  /// A dtype, mode, buffer or field value that the chip rejects.
  InvalidArgument,
  /// Misuse of TPipe, TQue or TBuf.
  Buffer,
  /// A stale or falsely shared line of the scalar data cache.
  Cache,
  /// An operand in another fractal layout than the instruction reads.
  Layout,
  /// A mask or atomic mode that is inherited or left set.
  State,
  NotANumber,
  /// A result that is replaced before anything reads it.
  Overwritten,
  Assertion,
  /// A call that the simulator does not implement.
  Unsupported,
  Cancelled,
};

/// Such as "race" or "out of bounds".
TILEWRIGHT_SIM_API std::string_view nameOf(FaultKind kind);

struct FaultNote {
  /// As `__FILE__` and `__LINE__` give them; empty and 0 if there is no place.
  std::string file;
  int line = 0;
  std::string text;
};

struct Fault {
  FaultKind kind;
  /// What went wrong, at the call that faulted. The text holds no location.
  FaultNote error;
  /// The other calls involved, such as the earlier access of a race.
  std::vector<FaultNote> notes = {};

  /// `file:line: error: kind: text`, then a line for each note.
  TILEWRIGHT_SIM_API std::string format() const;
};

/// One executed call, with its place in the happens-before order of its block.
struct Call {
  std::string api;
  std::string pipe;
  int line = 0;
  /// Which pipe of which core of the block, and that pipe's time.
  int lane = 0;
  uint32_t time = 0;
  /// For each lane, the time up to which its calls are known to have ended.
  std::array<uint32_t, 24> after{};

  /// Whether this call ends before `other` starts, whatever the timing.
  bool happensBefore(const Call &other) const {
    return time <= other.after[lane];
  }
};

struct LaunchResult {
  /// The fault of the lowest block that has one. Arrays are then unspecified.
  std::optional<Fault> fault;
  /// The calls of block 0 that touch memory, each pipe's in program order.
  std::vector<Call> calls = {};
  /// The first fault that `keepGoing` let pass.
  std::optional<Fault> tolerated = {};
};

/// Runs the kernel to its end. Several threads may launch at once.
TILEWRIGHT_SIM_API LaunchResult launch(const Kernel &kernel,
                                       const LaunchOptions &options);

} // namespace tilewright::sim
