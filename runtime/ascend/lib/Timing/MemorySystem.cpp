// L2 and global memory, which all cores share.

#include "Timing/MemorySystem.h"

#include "Machine/Chip.h"

#include <algorithm>

namespace tilewright::sim::timing {
namespace {

/// Cores take turns in requests of about this size.
constexpr double kRequestBytes = 16 * 1024;
/// The smallest access to global memory.
constexpr int64_t kSector = 128;
constexpr int kArrayKeyShift = 40;

} // namespace

MemorySystem::MemorySystem(const TimingConstants &constants, Timing &totals)
    : constants(constants), totals(totals),
      l2Rate(constants.l2Terabytes * 1000 / constants.gigahertz),
      globalRate(constants.globalTerabytes * 1000 / constants.gigahertz),
      capacity(int64_t(constants.l2Megabytes * 1024 * 1024) / kLine),
      fills(capacity + 1), isDirty(capacity) {}

bool MemorySystem::touch(uint32_t array, int64_t line, bool writes,
                         Traffic &traffic) {
  int64_t key = (int64_t(array) << kArrayKeyShift) + line / kPageLines;
  if (key != lastPageKey) {
    lastPageKey = key;
    lastPage = pages.try_emplace(key, kPageLines).first->second.data();
  }
  int64_t &filled = lastPage[line % kPageLines];
  if (fills - filled <= capacity) {
    if (writes)
      isDirty[filled % capacity] = true;
    return true;
  }
  filled = fills++;
  if (isDirty[filled % capacity]) {
    traffic.global += kLine * constants.writeBackCost;
    totals.globalBytes += kLine;
  }
  isDirty[filled % capacity] = writes;
  return false;
}

void MemorySystem::addRun(const Transfer &transfer, int64_t begin, int64_t end,
                          Traffic &traffic) {
  bool reads = transfer.mode != AccessMode::Write;
  bool writes = transfer.mode != AccessMode::Read;
  (writes ? totals.writtenBytes : totals.readBytes) += end - begin;
  if (!transfer.isWorkspace) {
    int64_t fresh = touched.add(transfer.array, begin, end);
    totals.neededBytes += reads ? fresh : 0;
    if (writes)
      totals.resultBytes += written.add(transfer.array, begin, end);
    else
      traffic.repeatedBytes += std::max<int64_t>(end - begin - fresh, 0);
  }

  int64_t aligned = roundUp(end - begin, kSector), moved = aligned;
  if (auto unit = int64_t(constants.lineBytes); begin % kSector)
    moved = roundUp(end, unit) - begin / unit * unit;
  traffic.l2 += double(moved);
  traffic.port += transfer.footprint.runs() > 1
                      ? std::max(double(moved), constants.rowBytes)
                      : double(moved);

  int64_t fetched = 0;
  if (transfer.bypassesL2)
    fetched = aligned;
  else
    for (int64_t line = begin / kLine; line * kLine < end; ++line)
      if (!touch(transfer.array, line, writes, traffic) && reads)
        fetched += kLine;
  if (!fetched)
    return;
  totals.globalBytes += fetched;
  traffic.missed = true;
  traffic.global +=
      double(fetched) + double(moved - aligned) * constants.misalignedCost;
}

MemorySystem::Served MemorySystem::serve(const Transfer &transfer,
                                         Cursor &cursor, double time) {
  const Footprint &footprint = transfer.footprint;
  Traffic traffic;
  while (cursor.run < footprint.runs() && traffic.port < kRequestBytes) {
    int64_t start = startOfRun(footprint, cursor.run);
    int64_t begin = start + cursor.byte;
    // A long run is cut where a line ends.
    int64_t end = std::min(start + footprint.bytes,
                           roundUp(begin + int64_t(kRequestBytes), kLine));
    addRun(transfer, begin, end, traffic);
    cursor.byte = end - start;
    if (cursor.byte == footprint.bytes)
      cursor = {cursor.run + 1, 0};
  }

  double portCycles = traffic.port / constants.portBytes;
  totals.l2Busy += traffic.l2 / l2Rate;
  l2Free = std::max(l2Free, time) + traffic.l2 / l2Rate;
  double end = std::max(time + portCycles, l2Free);
  if (traffic.global > 0) {
    totals.globalBusy += traffic.global / globalRate;
    globalFree = std::max(globalFree, time) + traffic.global / globalRate;
    end = std::max(end, globalFree);
  }
  return {end, traffic.missed ? constants.missCycles : constants.hitCycles,
          portCycles, traffic.repeatedBytes};
}

} // namespace tilewright::sim::timing
