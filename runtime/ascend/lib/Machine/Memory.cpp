// Bytes and their poison.

#include "Machine/Memory.h"

#include "Checker/Report.h"

#include <algorithm>
#include <sys/mman.h>

namespace tilewright::sim {

bool isZero(const uint8_t *bytes, int64_t count) {
  uint64_t seen = 0;
  int64_t i = 0;
  for (; i + 8 <= count; i += 8) {
    uint64_t word;
    std::memcpy(&word, bytes + i, 8);
    seen |= word;
  }
  for (; i < count; ++i)
    seen |= bytes[i];
  return seen == 0;
}

static void repeatPattern(uint8_t *data, int64_t bytes, uint64_t word,
                          int width) {
  if (width < 8)
    word &= (uint64_t(1) << width * 8) - 1;
  for (; width < 8; width *= 2)
    word |= word << width * 8;
  int64_t i = 0;
  for (; i + 8 <= bytes; i += 8)
    std::memcpy(data + i, &word, 8);
  std::memcpy(data + i, &word, bytes - i);
}

void Place::clobber(int64_t bytes, Origin why) const {
  repeatPattern(data, bytes, kGarbage, 2);
  taint(bytes, why);
}

void Place::fill(int64_t bytes, uint64_t word, int width) const {
  repeatPattern(data, bytes, word, width);
  clean(bytes);
}

std::optional<Origin> Place::firstPoison(int64_t bytes) const {
  if (isClean(bytes))
    return std::nullopt;
  int64_t i = 0;
  while (poison[i] == 0 && i + 1 < bytes)
    ++i;
  return origin[i];
}

void Place::copyFrom(Place source, int64_t bytes) const {
  std::memmove(data, source.data, bytes);
  if (!poison || source.isClean(bytes))
    return clean(bytes);
  std::memmove(poison, source.poison, bytes);
  std::memmove(origin, source.origin, bytes);
}

Pages::Pages(size_t bytes) {
  void *start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED)
    throw std::bad_alloc();
  pages = {static_cast<uint8_t *>(start), Unmap{bytes}};
}

void Pages::Unmap::operator()(uint8_t *start) const { munmap(start, bytes); }

constexpr int64_t kPage = 4096;

void LocalMemory::allocate(int64_t bytes) {
  // The odd distance keeps the planes out of each other's cache sets.
  const int64_t plane = roundUp(bytes, kPage) + 1344;
  pages = Pages(3 * plane);
  start = {pages.get(), pages.get() + plane, pages.get() + 2 * plane};
}

void LocalMemory::poisonUpTo(int64_t end) {
  end = roundUp(end, kPage);
  (start + poisoned).clobber(end - poisoned, kNeverWritten);
  poisoned = end;
}

Place Scratch::get(int64_t bytes) {
  bytes = roundUp(bytes + 1, kCacheLine);
  if (planes.size() < 3 * static_cast<size_t>(bytes))
    planes.resize(3 * bytes);
  return {planes.data(), planes.data() + bytes, planes.data() + 2 * bytes};
}

GlobalMemory::GlobalMemory(const std::vector<Array> &arrays,
                           bool tracksPoison) {
  for (const Array &array : arrays) {
    const auto begin = reinterpret_cast<int64_t>(array.data);
    entries.push_back(
        {&array, begin, begin + static_cast<int64_t>(array.bytes), 0});
  }
  // Of arrays that start together, `find` then meets the longest first.
  std::ranges::sort(entries, {}, [](const Entry &entry) {
    return std::tuple(entry.begin, entry.end, entry.array);
  });

  for (Entry &entry : entries) {
    if (regions.empty() || entry.begin >= regions.back().end)
      regions.push_back({entry.begin,
                         entry.end,
                         {static_cast<uint8_t *>(entry.array->data)}});
    Region &region = regions.back();
    region.end = std::max(region.end, entry.end);
    region.writable |= entry.array->writable;
    region.isWorkspace &= entry.array->workspace;
    entry.region = static_cast<int>(regions.size()) - 1;
  }

  for (Region &region : regions) {
    const int64_t bytes = region.end - region.begin;
    if (!tracksPoison || !region.isWorkspace || bytes == 0)
      continue;
    region.planes = Pages(2 * bytes);
    region.start.poison = region.planes.get();
    region.start.origin = region.planes.get() + bytes;
    std::memset(region.start.poison, kPoisoned, bytes);
  }
}

const GlobalMemory::Entry *GlobalMemory::find(int64_t pointer,
                                              int64_t address) const {
  for (int64_t probe : {pointer, address})
    for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry)
      if (entry->begin <= probe && probe < entry->end)
        return &*entry;
  // A pointer just past an array, or to an empty one, still names it.
  for (const Entry &entry : entries)
    if (entry.end == pointer)
      return &entry;
  return nullptr;
}

std::string GlobalMemory::describe(Range bytes) const {
  const auto [begin, end] = bytes;
  const Entry *entry = find(begin, end - 1);
  if (!entry)
    return "global memory";
  return text("bytes %ld to %ld of `%s`", begin - entry->begin,
              end - 1 - entry->begin, entry->array->name.c_str());
}

} // namespace tilewright::sim
