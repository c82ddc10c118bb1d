// One API call on its way to becoming an instruction.

#include "Api/Operation.h"

namespace tilewright::sim {

// Hand-written mixed kernels may leave out their ASCEND_IS_AIC tests, since the
// vendor's calls do nothing on the wrong kind of core.
bool Operation::runsOn(bool cubeCore) {
  if (core.isCube != cubeCore &&
      !(core.options->assumeAutoSync && core.block->cores.size() > 1))
    fail(FaultKind::InvalidArgument,
         "%s needs a %s core, but runs on a %s core", api,
         cubeCore ? "cube" : "vector", cubeCore ? "vector" : "cube");
  return core.isCube == cubeCore;
}

void Context::fail(FaultKind kind, const char *format, ...) const {
  va_list arguments;
  va_start(arguments, format);
  std::string message = textFrom(format, arguments);
  va_end(arguments);
  core.fail({kind, noteAt(site, std::move(message))});
}

void unsupported(const char *what, Site site) {
  Context(what, site)
      .fail(FaultKind::Unsupported, "the simulator does not implement %s",
            what);
}

void Operation::requireFeature(Feature feature, const char *what) {
  if (!chip.has(feature))
    fail(FaultKind::InvalidArgument, "%s: %s has no %s", api, chip.name, what);
}

void Operation::checkType(DType type, TypeSet basic, TypeSet extended) {
  const TypeSet accepted = chip.has(Feature::ExtendedTypes) ? extended : basic;
  if (accepted.empty())
    fail(FaultKind::InvalidArgument, "%s has no %s", chip.name, api);
  if (!accepted.has(type))
    fail(FaultKind::InvalidArgument, "%s does not take %s on %s", api,
         nameOf(type), chip.name);
}

void Operation::checkPlace(const char *name, const TensorRef &tensor,
                           Memory memory, int64_t alignment) {
  if (tensor.memory == Memory::None)
    fail(FaultKind::Buffer, "%s: %s was never given memory", api, name);
  if (tensor.memory != memory)
    fail(FaultKind::InvalidArgument, "%s: %s must be in %s, but is in %s", api,
         name, nameOf(memory), nameOf(tensor.memory));
  if (memory != Memory::GM && tensor.address % alignment != 0)
    fail(FaultKind::Misaligned,
         "%s: %s starts at byte %ld of %s, which is not a multiple of %ld", api,
         name, tensor.address, nameOf(memory), alignment);
}

bool Operation::startInUB(const TensorRef &dst, const TensorRef &src,
                          TypeSet basic, TypeSet extended) {
  if (!runsOn(false))
    return false;
  checkType(src.type, basic, extended);
  checkPlace("the destination", dst);
  checkPlace("the source", src);
  return true;
}

/// The offset of a byte between the rows of the array at `pointer`, or -1. Of
/// several arrays that start there, any may be meant.
static int64_t findGap(const std::vector<Array> &arrays, int64_t pointer,
                       const Footprint &footprint) {
  int64_t gap = -1;
  for (const Array &array : arrays) {
    if (reinterpret_cast<int64_t>(array.data) != pointer ||
        footprint.end() - pointer > static_cast<int64_t>(array.bytes))
      continue;
    gap = -1;
    for (int64_t i = 0; array.firstGap && gap < 0 && i < footprint.count[1];
         ++i)
      gap = array.firstGap(footprint.offset - pointer + i * footprint.stride[1],
                           footprint.bytes, footprint.count[0],
                           footprint.stride[0]);
    if (gap < 0)
      break;
  }
  return gap;
}

Place Operation::accessGlobal(const char *name, const TensorRef &tensor,
                              Access &access) {
  GlobalMemory &memory = core.grid->memory;
  const auto pointer = reinterpret_cast<int64_t>(tensor.base);
  Footprint &footprint = access.footprint;
  footprint.offset += pointer;
  const GlobalMemory::Entry *entry = memory.find(pointer, footprint.offset);
  if (!entry && pointer == 0)
    fail(FaultKind::Buffer,
         "%s: %s has no memory; call SetGlobalBuffer with a pointer that is "
         "not null",
         api, name);
  if (!entry)
    fail(FaultKind::OutOfBounds,
         "%s %s global memory outside every array of the launch", api,
         verbOf(access.mode));
  const char *array = entry->array->name.c_str();
  if (footprint.offset < entry->begin || footprint.end() > entry->end)
    fail(FaultKind::OutOfBounds,
         "%s %s bytes %ld to %ld of `%s`, which has %zu bytes", api,
         verbOf(access.mode), footprint.offset - entry->begin,
         footprint.end() - 1 - entry->begin, array, entry->array->bytes);
  const int64_t gap = entry->array->firstGap
                          ? findGap(core.options->arrays, pointer, footprint)
                          : -1;
  if (gap >= 0)
    fail(FaultKind::OutOfBounds,
         "%s %s byte %ld of `%s`, which is between the elements of that view; "
         "check the kernel's strides",
         api, verbOf(access.mode), gap, array);
  const GlobalMemory::Region &region = memory.regions[entry->region];
  if (access.mode != AccessMode::Read && !region.writable)
    fail(FaultKind::InvalidArgument, "%s writes to `%s`, which is read-only",
         api, array);
  access.owner = entry->region;
  return region.start + (pointer + tensor.address - region.begin);
}

void Operation::checkHeld(const char *name, const TensorRef &tensor) {
  if (tensor.buffer > core.pipe.buffers.size())
    fail(FaultKind::Buffer,
         "%s: %s belongs to a TPipe that was reset or destroyed", api, name);
  if (tensor.buffer != 0 &&
      core.pipe.buffers[tensor.buffer - 1].state == QueueBuffer::Free)
    core.fail({FaultKind::Buffer,
               noteAt(site, "%s uses %s after it was freed", api, name),
               {noteAt(core.pipe.buffers[tensor.buffer - 1].lastChange,
                       "FreeTensor gave it back here")}});
}

Place Operation::accessLocal(const char *name, const TensorRef &tensor,
                             Access &access, Core &owner) {
  if (tensor.buffer != 0)
    checkHeld(name, tensor);
  const int64_t begin = access.footprint.offset, end = access.footprint.end();
  if (begin < 0 || end > chip.size(tensor.memory))
    fail(FaultKind::OutOfBounds,
         "%s %s bytes %ld to %ld of %s, which has %ld bytes", api,
         verbOf(access.mode), begin, end - 1, nameOf(tensor.memory),
         chip.size(tensor.memory));
  // The vendor's samples let whole fractals run past the size that they
  // declare.
  const bool mayOverrun =
      core.options->assumeAutoSync && tensor.memory > Memory::L1;
  if (end > tensor.address + tensor.bytes && !mayOverrun)
    fail(FaultKind::OutOfBounds,
         "%s %s bytes %ld to %ld of %s, a tensor of %ld bytes in %s", api,
         verbOf(access.mode), begin - tensor.address, end - 1 - tensor.address,
         name, std::max<int64_t>(tensor.bytes, 0), nameOf(tensor.memory));
  if (tensor.memory == Memory::UB && end > chip.unreservedUB) {
    if (chip.has(Feature::AlwaysReservesUB))
      fail(FaultKind::OutOfBounds,
           "%s %s UB up to byte %ld, but what lies beyond %ld KB is reserved",
           api, verbOf(access.mode), end - 1, chip.unreservedUB >> 10);
    core.registers.reservedUse = site;
    checkReservedUB();
  }
  access.owner = owner.index;
  return owner.memory(tensor.memory).reach(end) + tensor.address;
}

void Operation::needsReservedUB() {
  core.registers.reservedNeed = site;
  checkReservedUB();
}

void Operation::checkReservedUB() {
  const Registers &registers = core.registers;
  if (registers.reservedUse && registers.reservedNeed)
    core.fail({FaultKind::OutOfBounds,
               noteAt(*registers.reservedUse,
                      "this call uses UB beyond %ld KB, which is reserved",
                      chip.unreservedUB >> 10),
               {noteAt(*registers.reservedNeed,
                       "this call keeps its scratch there")}});
}

Place Operation::access(const char *name, const TensorRef &tensor,
                        const Footprint &footprint, AccessMode mode,
                        Core *owner) {
  if (footprint.empty())
    return {};
  if (tensor.memory == Memory::None)
    checkPlace(name, tensor);
  DType &type = mode == AccessMode::Read ? record.sourceType : record.type;
  if (type == DType::Other)
    type = tensor.type;
  Access &entry = storage.accesses[accessCount++];
  entry = {footprint, tensor.memory, mode, tensor.bypassesL2, 0};
  entry.footprint.offset += tensor.address;
  return tensor.memory == Memory::GM
             ? accessGlobal(name, tensor, entry)
             : accessLocal(name, tensor, entry, owner ? *owner : core);
}

Place Operation::write(const char *name, const TensorRef &tensor,
                       const Footprint &footprint, Core *owner) {
  const Registers &registers = core.registers;
  if (tensor.memory != Memory::GM || registers.atomic == AtomicMode::None)
    return access(name, tensor, footprint, AccessMode::Write, owner);
  atomic = registers.atomic;
  atomicType = registers.atomicType;
  const int width = widthOf(atomicType);
  if (footprint.bytes % width != 0 || footprint.stride[0] % width != 0 ||
      tensor.address % width != 0)
    fail(FaultKind::Misaligned,
         "%s: an atomic store of %s must cover whole elements", api,
         nameOf(atomicType));
  return access(name, tensor, footprint, AccessMode::Atomic);
}

void Operation::forbidOverlap(const char *operands) {
  for (const Access &written : accesses())
    for (const Access &other : accesses())
      if (written.mode == AccessMode::Write && &other != &written &&
          other.memory == written.memory &&
          findOverlap(written.footprint, other.footprint))
        fail(FaultKind::InvalidArgument, "%s: %s must not overlap", api,
             operands);
}

bool Operation::begin() {
  const LaunchOptions &options = *core.options;
  record.accesses = accesses();
  record.orderedInPipe |=
      record.pipe == PIPE_S || (record.pipe == PIPE_V && ordersVectorPipe());
  // The vendor's samples rely on the order within these two pipes.
  record.orderedInPipe |= options.assumeAutoSync &&
                          (record.pipe == PIPE_M || record.pipe == PIPE_MTE1);
  // The flags that the vendor's compiler would add hold the scalar pipe back.
  if (record.pipe == PIPE_S && options.assumeAutoSync)
    core.finishQueued();
  if (options.flagBytes > 0) {
    Polling &polling = core.grid->polling;
    polling.notice(core, record);
    followedPipe = record.pipe;
    for (const Access &access : accesses())
      if (polling.follows(access))
        (access.mode == AccessMode::Read ? readsFlag : writesFlag) = true;
  }
  core.announce(record);
  if (options.skipArithmetic || !core.isFree(record.pipe))
    return false;
  core.checkAccesses(record);
  return true;
}

void Operation::defer(std::function<void(const Context &)> effect) {
  core.defer(
      record,
      [record = record, context = Context(*this), effect = std::move(effect),
       kept = std::vector(accesses().begin(), accesses().end())]() mutable {
        record.accesses = kept;
        context.core.checkAccesses(record);
        effect(context);
        return true;
      });
}

static void reportPoison(const Context &context, Place dst, Place src) {
  int64_t first = 0;
  while (src.poison[first] == 0)
    ++first;
  Grid &grid = *context.core.grid;
  const auto address = reinterpret_cast<int64_t>(dst.data + first);
  const GlobalMemory::Entry &entry = *grid.memory.find(address, address);
  const std::string where = text("byte %ld of `%s`", address - entry.begin,
                                 entry.array->name.c_str());
  const PoisonSource source = grid.sourceOf(src.origin[first]);
  if (source.kind == PoisonKind::NotANumber)
    context.core.fail(
        {FaultKind::NotANumber,
         noteAt(source.site, "%s makes a NaN from operands that have none",
                source.api),
         {noteAt(context.site, "%s stores the outcome to %s", context.api,
                 where.c_str())}});

  static constexpr const char *kWhat[] = {"memory that was never written",
                                          "padding", "a temporary's leftovers"};
  static constexpr const char *kWhere[] = {"is the first to compute with it",
                                           "leaves that padding undefined",
                                           "overwrites that temporary"};
  const int kind = static_cast<int>(source.kind);
  Fault fault = {FaultKind::Uninitialized,
                 noteAt(context.site,
                        "%s stores to %s a value that comes from %s",
                        context.api, where.c_str(), kWhat[kind])};
  if (source.site.line != 0)
    fault.notes.push_back(
        noteAt(source.site, "%s %s", source.api, kWhere[kind]));
  context.core.report(std::move(fault));
}

template <typename T>
static void update(AtomicMode mode, DType type, uint8_t *target,
                   const uint8_t *operand, int64_t count) {
  constexpr int64_t kChunk = 256;
  for (int64_t done = 0; done < count; done += kChunk) {
    const int64_t size = std::min(kChunk, count - done),
                  offset = done * widthOf(type);
    T old[kChunk], given[kChunk];
    loadValues(old, target + offset, type, size);
    loadValues(given, operand + offset, type, size);
    for (int64_t i = 0; i < size; ++i)
      old[i] = mode == AtomicMode::Add   ? old[i] + given[i]
               : mode == AtomicMode::Max ? largerOf(old[i], given[i])
                                         : smallerOf(old[i], given[i]);
    storeValues(target + offset, old, type, size);
  }
}

void Context::move(Place dst, Place src, int64_t bytes) const {
  if (!dst.poison && !src.isClean(bytes))
    reportPoison(*this, dst, src);
  const bool isAtomic = atomic != AtomicMode::None;
  if (isAtomic)
    core.grid->awaitTurn(*core.block);
  auto store = [&] {
    isAtomic ? combine(dst, src, bytes) : fetch(dst, src, bytes);
  };
  if (!writesFlag)
    return store();
  core.grid->polling.write(core, followedPipe,
                           isAtomic   ? WriteKind::Atomic
                           : isCached ? WriteKind::Cached
                                      : WriteKind::Direct,
                           dst.data, bytes, store);
}

void Context::fetch(Place dst, Place src, int64_t bytes) const {
  dst.copyFrom(src, bytes);
  if (readsFlag)
    core.grid->polling.read(core, followedPipe, src.data, dst.data, bytes);
}

void Context::combine(Place dst, Place src, int64_t bytes) const {
  const int64_t count = bytes / widthOf(atomicType);
  if (isFloat(atomicType))
    update<float>(atomic, atomicType, dst.data, src.data, count);
  else
    update<int64_t>(atomic, atomicType, dst.data, src.data, count);
  if (saturates)
    saturateFloats(dst.data, atomicType, count);
  for (int64_t i = 0; dst.poison && src.poison && i < bytes; ++i)
    if (src.poison[i])
      (dst + i).taint(1, src.origin[i]);
}

Inputs Context::inspect(Place values, DType type, int64_t count) const {
  Inputs inputs = {values.firstPoison(count * widthOf(type))};
  for (int64_t i = 0; checksNans() && i < count; ++i)
    inputs.hasNan |= isNan(values.data + i * widthOf(type), type);
  return inputs;
}

void Context::flagNans(Place results, DType type, int64_t count) const {
  const int width = widthOf(type);
  for (int64_t i = 0; i < count; ++i)
    if (const Place element = results + i * width;
        isNan(element.data, type) && element.isClean(width))
      element.taint(width, origin(PoisonKind::NotANumber));
}

} // namespace tilewright::sim
