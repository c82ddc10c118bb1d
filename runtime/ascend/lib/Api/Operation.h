// One API call on its way to becoming an instruction: it checks the arguments,
// collects the accesses, and issues the code that does the work.

#pragma once

#include "ascendc/Api.h"

#include "Machine/Grid.h"
#include "Numeric/Numbers.h"

namespace tilewright::sim {

/// A single run of bytes.
constexpr Footprint run(int64_t bytes, int64_t offset = 0) {
  return {offset, bytes};
}

/// An element's bytes, whatever its type.
constexpr int widthOf(const TensorRef &tensor) { return (tensor.bits + 7) / 8; }

/// What the elements behind a result pass on to it.
struct Inputs {
  std::optional<Origin> poison = {};
  /// Known only if NaNs are checked.
  bool hasNan = false;
};

/// A call that the running core makes: what its checks need, and what the code
/// of its instruction may use when its turn comes.
struct Context {
  Context(const char *api, Site site) : api(api), site(site) {}

  Core &core = Core::current();
  const Chip &chip = *core.chip;
  const char *api;
  Site site;
  bool saturates = !(core.registers.control >> Registers::kKeepsInfinity & 1);
  /// Of a transfer to global memory.
  AtomicMode atomic = AtomicMode::None;
  DType atomicType = DType::F32;
  /// Of a transfer that `Polling` follows.
  pipe_t followedPipe = PIPE_S;
  bool readsFlag = false, writesFlag = false, isCached = false;

  [[noreturn, gnu::format(printf, 3, 4)]] void
  fail(FaultKind kind, const char *format, ...) const;
  Instruction instruction(Priced price, pipe_t pipe, int64_t first = 0,
                          int64_t second = 0, int64_t third = 0) const {
    return {.api = api,
            .site = site,
            .pipe = pipe,
            .price = price,
            .amounts = {first, second, third}};
  }

  Origin origin(PoisonKind kind) const {
    return core.originOf(kind, api, site);
  }
  /// `source`, or this call if it is the first to compute with such poison.
  Origin inherit(Origin source) const {
    return source == kNeverWritten ? origin(PoisonKind::Unwritten) : source;
  }
  /// Gives results the poison of their inputs, or cleans them.
  void mark(Place results, int64_t bytes, std::optional<Origin> poison) const {
    poison ? results.taint(bytes, inherit(*poison)) : results.clean(bytes);
  }
  /// Leaves the bytes undefined.
  void clobber(Place place, int64_t bytes, PoisonKind kind) const {
    if (bytes > 0)
      place.clobber(bytes, origin(kind));
  }
  /// Copies bytes anywhere: atomically if that mode is on, and with a fault if
  /// poison would reach an array.
  void move(Place dst, Place src, int64_t bytes) const;
  /// Copies bytes to the chip, as this core may know them.
  void fetch(Place dst, Place src, int64_t bytes) const;
  bool ordersVectorPipe() const {
    return chip.has(Feature::OrdersVectorPipe) || core.options->assumeAutoSync;
  }
  bool checksNans() const { return core.options->checkNan; }
  /// Poisons the NaNs among these results, as made by this call.
  void flagNans(Place results, DType type, int64_t count) const;
  /// Stores results that all depend on the same inputs.
  template <typename T>
  void store(Place to, DType type, const T *values, int64_t count,
             const Inputs &inputs) const {
    storeValues(to.data, values, type, count);
    mark(to, count * widthOf(type), inputs.poison);
    if (checksNans() && !inputs.hasNan)
      flagNans(to, type, count);
  }
  Inputs inspect(Place values, DType type, int64_t count) const;
  /// The work of an atomic `move`.
  void combine(Place dst, Place src, int64_t bytes) const;
};

class Operation : public Context {
public:
  /// `api` is the call's name in messages, if not that of its price.
  Operation(Priced price, Site site, pipe_t pipe, const char *api = nullptr)
      : Context(api ? api : price->api, site),
        record(instruction(price, pipe)) {}

  /// Whether this core has the unit. If not, the call does nothing or faults.
  bool runsOn(bool cubeCore);

  void require(bool condition, const char *requirement) {
    if (!condition)
      fail(FaultKind::InvalidArgument, "%s: %s", api, requirement);
  }
  void requireFeature(Feature feature, const char *what);
  void checkField(const char *name, int64_t value, int64_t least,
                  int64_t most) {
    if (value < least || value > most)
      fail(FaultKind::InvalidArgument, "%s: %s is %ld, but %s takes %ld to %ld",
           api, name, value, chip.name, least, most);
  }
  /// `extended` holds on a chip with `Feature::ExtendedTypes`.
  void checkType(DType type, TypeSet basic, TypeSet extended);
  /// Checks that the operand lies in `memory`, at a multiple of `alignment`.
  void checkPlace(const char *name, const TensorRef &tensor,
                  Memory memory = Memory::UB, int64_t alignment = kBlock);

  /// Checks that a tensor from a queue has not been given back.
  void checkHeld(const char *name, const TensorRef &tensor);

  /// `runsOn` a vector core, with the checks of a destination and a source.
  bool startInUB(const TensorRef &dst, const TensorRef &src, TypeSet basic,
                 TypeSet extended);

  /// Each checks and records an access, and gives the start of the tensor, from
  /// which `footprint` counts. `owner` is another core of the block.
  Place access(const char *name, const TensorRef &tensor,
               const Footprint &footprint, AccessMode mode,
               Core *owner = nullptr);
  Place read(const char *name, const TensorRef &tensor,
             const Footprint &footprint) {
    return access(name, tensor, footprint, AccessMode::Read);
  }
  Place write(const char *name, const TensorRef &tensor,
              const Footprint &footprint, Core *owner = nullptr);
  /// The same for the operands that most calls have.
  Place read(const TensorRef &src, const Footprint &footprint) {
    return read("the source", src, footprint);
  }
  Place write(const TensorRef &dst, const Footprint &footprint,
              Core *owner = nullptr) {
    return write("the destination", dst, footprint, owner);
  }
  /// Faults if bytes that it writes are in another of its accesses so far.
  void forbidOverlap(const char *operands);
  /// The vendor's implementation of this call overwrites the end of UB.
  void needsReservedUB();

  void setAmounts(int64_t first, int64_t second = 0, int64_t third = 0) {
    record.amounts[0] = first;
    record.amounts[1] = second;
    record.amounts[2] = third;
  }
  std::span<const Access> accesses() const {
    return {storage.accesses, accessCount};
  }

  /// Issues the instruction. `effect` takes a `Context`, and must own the rest.
  template <typename Effect>
  void issue(Effect effect) {
    if (begin())
      effect(*this);
    else if (!core.options->skipArithmetic)
      defer(std::move(effect));
  }
  /// Issues an instruction of the scalar pipe, whose caller does the work.
  void issueScalar() { begin(); }

  Instruction record;

private:
  Place accessGlobal(const char *name, const TensorRef &tensor, Access &access);
  Place accessLocal(const char *name, const TensorRef &tensor, Access &access,
                    Core &owner);
  void checkReservedUB();
  /// Announces the instruction, and checks it if its work is to be done now.
  bool begin();
  void defer(std::function<void(const Context &)> effect);

  static constexpr size_t kMostAccesses = 40;
  /// Left uninitialised, since most calls use three.
  union Storage {
    Storage() {}
    Access accesses[kMostAccesses];
  } storage;
  size_t accessCount = 0;
};

} // namespace tilewright::sim
