// The scalar unit: its loads and stores, and the data cache that they go
// through on their way to global memory. Stores take effect at once; the cache
// is only modelled to report where a device would have given another value.

#include "Api/Operation.h"

namespace tilewright::sim {

namespace {

void readAsKnown(Core &core, const Access &access, const uint8_t *from,
                 void *to, int64_t bytes) {
  if (Polling &polling = core.grid->polling; polling.follows(access))
    polling.read(core, PIPE_S, from, static_cast<uint8_t *>(to), bytes);
  else
    std::memcpy(to, from, bytes);
}

/// Lines are counted from the start of the array, which a device aligns.
CacheLine &lineAt(Core &core, const Access &access, Site site,
                  int64_t &offset) {
  // More than the cache holds, so older lines must have been evicted.
  constexpr size_t kMostLines = 4096;
  const GlobalMemory::Region &region = core.grid->memory.regions[access.owner];
  offset = (access.footprint.offset - region.begin) % kCacheLine;
  const int64_t address = access.footprint.offset - offset;
  if (core.cache.size() >= kMostLines && !core.cache.contains(address))
    flushDataCache(core);
  auto [entry, isNew] = core.cache.try_emplace(address);
  CacheLine &line = entry->second;
  if (isNew) {
    line.loadSite = site;
    line.region = access.owner;
    line.bytes = static_cast<int>(std::min(kCacheLine, region.end - address));
    readAsKnown(core, access, region.start.data + (address - region.begin),
                line.contents, line.bytes);
  }
  return line;
}

template <typename Visit>
void forEachDirtyRun(int64_t address, const CacheLine &line, Visit visit) {
  for (uint64_t rest = line.dirty; rest != 0;) {
    const int first = std::countr_zero(rest),
              count = std::countr_one(rest >> first);
    visit(run(count, address + first));
    rest = first + count == 64 ? 0 : rest >> (first + count) << (first + count);
  }
}

void writeBack(Core &core, int64_t address, const CacheLine &line) {
  if (line.dirty == 0)
    return;
  const Access whole = {run(line.bytes, address), Memory::GM,
                        AccessMode::WriteBack, false, line.region};
  const Instruction instruction = {.api = "SetValue",
                                   .site = line.storeSite,
                                   .price = "SetValue",
                                   .orderedInPipe = true,
                                   .accesses = {&whole, 1}};
  core.checkAccesses(instruction);
  // Others see the bytes only from now on.
  forEachDirtyRun(address, line, [&](const Footprint &dirty) {
    core.recordAccess(instruction, {dirty, Memory::GM, AccessMode::Write, false,
                                    line.region});
  });
  if (core.grid->polling.follows(whole))
    core.grid->polling.writeBack(core, {address, address + line.bytes});
}

Place issueAccess(Operation &call, const TensorRef &element, AccessMode mode) {
  if (element.memory != Memory::GM)
    call.checkPlace("the tensor", element, Memory::UB, 1);
  const Place place =
      call.access("the tensor", element, run(widthOf(element)), mode);
  call.require(element.bits <= 64, "the element is wider than 8 bytes");
  call.issueScalar();
  return place;
}

bool goesThroughCache(const Operation &call, bool cached) {
  const Access &access = call.accesses().front();
  return cached && access.memory == Memory::GM &&
         call.core.grid->memory.regions[access.owner].writable &&
         !call.core.options->skipArithmetic;
}

} // namespace

void flushDataCache(Core &core) {
  for (const auto &[address, line] : core.cache)
    writeBack(core, address, line);
  core.cache.clear();
}

void checkAgainstCaches(Core &core, const Instruction &instruction,
                        const Access &access) {
  const Footprint &footprint = access.footprint;
  for (const std::unique_ptr<Core> &holder : core.block->cores) {
    if (instruction.pipe == PIPE_S && holder.get() == &core)
      continue;
    for (auto entry = holder->cache.upper_bound(footprint.offset - kCacheLine);
         entry != holder->cache.end() && entry->first < footprint.end();
         ++entry) {
      const CacheLine &line = entry->second;
      auto check = [&](const Footprint &held) {
        if (const std::optional<Range> bytes = findOverlap(held, footprint))
          core.fail(
              {FaultKind::Cache,
               noteAt(instruction.site,
                      "%s %s %s, while a scalar store to that cache line "
                      "has not been written back",
                      instruction.api, verbOf(access.mode),
                      core.grid->memory.describe(*bytes).c_str()),
               {noteAt(line.storeSite, "the store is here; call "
                                       "DataCacheCleanAndInvalid after it")}});
      };
      // Writing the line back would undo any other store to it.
      if (access.mode != AccessMode::Read && line.dirty != 0)
        check(run(line.bytes, entry->first));
      forEachDirtyRun(entry->first, line, check);
    }
  }
}

std::optional<Origin> scalarPoison(Core &core, uint64_t word, DType type) {
  const int width = widthOf(type);
  if (!core.registers.scalarOrigin || width < 2)
    return std::nullopt;
  const uint64_t garbage = kGarbage * (0x0001000100010001u >> (64 - 8 * width));
  // Arithmetic keeps the payload of a NaN, and an ordinary NaN has none.
  const uint64_t plainNan = type == DType::F16 ? 0x7e00
                            : type == DType::F64
                                ? toWord(__builtin_nan(""))
                                : uint64_t{0x7fc0} << (8 * width - 16);
  const uint64_t magnitude = word & ~(uint64_t{1} << (8 * width - 1));
  const bool hasPayload =
      isNan(reinterpret_cast<const uint8_t *>(&word), type) &&
      magnitude != plainNan;
  return word == garbage || hasPayload ? core.registers.scalarOrigin
                                       : std::nullopt;
}

uint64_t loadScalar(const TensorRef &element, bool cached, Site site) {
  Operation call(cached ? Priced("GetValue") : Priced("ReadGmByPassDCache"),
                 site, PIPE_S);
  if (element.memory != Memory::GM && !call.runsOn(false))
    return 0;
  const Place place = issueAccess(call, element, AccessMode::Read);
  const Access &access = call.accesses().front();
  const int64_t width = access.footprint.bytes;
  uint64_t word = 0;
  readAsKnown(call.core, access, place.data, &word, width);
  if (const std::optional<Origin> origin = place.firstPoison(width))
    call.core.registers.scalarOrigin = call.inherit(*origin);
  else if (isNan(place.data, element.type))
    call.core.registers.scalarOrigin.reset();

  if (goesThroughCache(call, cached)) {
    checkAgainstCaches(call.core, call.record, access);
    int64_t offset;
    const CacheLine &line = lineAt(call.core, access, site, offset);
    if (std::memcmp(line.contents + offset, &word,
                    std::min(width, kCacheLine - offset)) != 0) {
      const std::string stale =
          call.core.grid->memory.describe(spanOf(access.footprint));
      call.core.fail(
          {FaultKind::Cache,
           noteAt(site,
                  "GetValue would read a stale copy of %s from the data cache",
                  stale.c_str()),
           {noteAt(line.loadSite,
                   "the line was cached here, and memory has changed since; "
                   "call DataCacheCleanAndInvalid between the two")}});
    }
  }
  return word;
}

void storeScalar(const TensorRef &element, uint64_t word, bool cached,
                 Site site) {
  Operation call(cached ? Priced("SetValue") : Priced("WriteGmByPassDCache"),
                 site, PIPE_S);
  if (element.memory != Memory::GM && !call.runsOn(false))
    return;
  const Place place = issueAccess(call, element, AccessMode::Write);
  if (element.memory == Memory::GM && call.core.options->skipArithmetic)
    return;
  const Access &access = call.accesses().front();
  const int64_t width = access.footprint.bytes;
  if (goesThroughCache(call, cached)) {
    int64_t offset;
    CacheLine &line = lineAt(call.core, access, site, offset);
    std::memcpy(line.contents + offset, &word,
                std::min(width, kCacheLine - offset));
    line.dirty |= ((uint64_t(1) << width) - 1) << offset;
    line.storeSite = site;
    call.isCached = true;
  }
  uint8_t planes[2][sizeof(word)] = {};
  const Place value = {reinterpret_cast<uint8_t *>(&word), planes[0],
                       planes[1]};
  if (const std::optional<Origin> origin =
          scalarPoison(call.core, word, element.type);
      origin && !call.core.options->skipArithmetic)
    value.taint(width, *origin);
  call.move(place, value, width);
}

uint64_t updateScalar(ScalarAtomic operation, const TensorRef &element,
                      uint64_t operand, uint64_t replacement, Site site) {
  static constexpr Priced kCalls[] = {"AtomicAdd", "AtomicMax", "AtomicMin",
                                      "AtomicExch", "AtomicCas"};
  Operation call(kCalls[static_cast<int>(operation)], site, PIPE_S);
  const DType type = element.type;
  call.checkType(type, types::kNone,
                 types::kInt32 | types::kInt64 | types::kF32);
  const Place place = issueAccess(call, element, AccessMode::Atomic);
  Core &core = call.core;
  if (core.options->skipArithmetic)
    return 0;
  core.grid->awaitTurn(*core.block);
  Polling &polling = core.grid->polling;
  if (call.writesFlag)
    polling.followAtomics(core, call.accesses().front().footprint);

  uint64_t old = 0, result = operand;
  std::memcpy(&old, place.data, widthOf(type));
  const bool grows =
      type == DType::I64
          ? static_cast<int64_t>(old) < static_cast<int64_t>(operand)
      : type == DType::U64 ? old < operand
                           : toDouble(old, type) < toDouble(operand, type);
  if (operation == ScalarAtomic::Add)
    result = type == DType::F32
                 ? toWord(fromWord<float>(old) + fromWord<float>(operand))
                 : old + operand;
  else if (operation == ScalarAtomic::CompareAndSwap)
    result = old == operand ? replacement : old;
  else if (operation != ScalarAtomic::Exchange &&
           grows != (operation == ScalarAtomic::Max))
    result = old;
  if (std::memcmp(&result, &old, widthOf(type)) == 0)
    return old;
  core.polls.hasWritten = true;
  auto store = [&] { std::memcpy(place.data, &result, widthOf(type)); };
  if (call.writesFlag)
    polling.write(core, PIPE_S, WriteKind::Atomic, place.data, widthOf(type),
                  store);
  else
    store();
  return old;
}

void flushCache(const TensorRef &tensor, bool entire, Site site) {
  Core &core = Core::current();
  core.announce(
      {"DataCacheCleanAndInvalid", site, PIPE_S, "DataCacheCleanAndInvalid"});
  const int64_t address =
      reinterpret_cast<int64_t>(tensor.base) + tensor.address;
  // A poll through a raw pointer makes no other call.
  core.grid->polling.noticeRound(core, site, address);
  if (entire)
    return flushDataCache(core);
  auto entry = core.cache.upper_bound(address);
  if (tensor.memory != Memory::GM || entry == core.cache.begin())
    return;
  if (--entry; address < entry->first + entry->second.bytes) {
    writeBack(core, entry->first, entry->second);
    core.cache.erase(entry);
  }
}

} // namespace tilewright::sim
