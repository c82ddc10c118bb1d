// TPipe: its buffers, its event ids, and the queues that are built from both.

#include "Api/Sync.h"

namespace tilewright::sim {

using AscendC::HardEvent;
using AscendC::TPosition;

namespace {

constexpr int kMostBuffers = 64;

/// A cube core's TPipe keeps some M_MTE1 flags raised for the Matmul library.
int matmulFlags(const Core &core) { return core.isCube ? 3 : 0; }

Memory memoryOf(TPosition position) {
  return static_cast<Memory>(AscendC::GetPhyType(position));
}

PipeState &openPipeOf(Core &core, const char *api, Site site) {
  if (!core.pipe.owner)
    core.fail(FaultKind::Buffer, site, "%s needs a TPipe, and there is none",
              api);
  return core.pipe;
}

/// The pipes that fill and that read a buffer on its way between two positions.
std::pair<pipe_t, pipe_t> pipesBetween(TPosition from, TPosition to) {
  const Memory target = memoryOf(to);
  const pipe_t reader = target == Memory::L1   ? PIPE_MTE1
                        : target == Memory::FB ? PIPE_FIX
                                               : PIPE_M;
  switch (memoryOf(from)) {
  case Memory::GM:
    return {PIPE_MTE2, target == Memory::UB ? PIPE_V : reader};
  case Memory::UB:
    if (target == Memory::UB)
      return {PIPE_MTE2, PIPE_MTE3};
    return target == Memory::GM ? std::pair(PIPE_V, PIPE_MTE3)
                                : std::pair(PIPE_MTE3, reader);
  case Memory::L0C:
    return target == Memory::L1 ? std::pair(PIPE_FIX, PIPE_MTE1)
                                : std::pair(PIPE_M, PIPE_FIX);
  default:
    return {PIPE_MTE1, reader};
  }
}

int takeEvent(Core &core, const char *api, HardEvent event, Site site,
              int firstId = 0, int endId = kEventIds) {
  uint64_t &inUse = core.pipe.eventsInUse[static_cast<int>(event)];
  const int id = firstId + std::countr_one(inUse >> firstId);
  if (id >= endId)
    core.fail(FaultKind::Flag, site, "%s: all %d ids of event %s are in use",
              api, endId - firstId, nameOf(event).c_str());
  inUse |= uint64_t(1) << id;
  if (id < kEventIds)
    core.pipe.eventsEverGiven[static_cast<int>(event)] |= 1 << id;
  return id;
}

void raiseFor(Core &core, const char *api, QueueBuffer &buffer, HardEvent event,
              Site site) {
  buffer.lastChange = site;
  if (!hasEvent(core, event))
    return;
  buffer.event = event;
  // The 950's queues are built on mutexes, and leave the event ids alone.
  buffer.eventId = core.chip->has(Feature::Mutexes)
                       ? takeEvent(core, api, event, site, kEventIds, 64)
                       : takeEvent(core, api, event, site);
  raiseFlag(core, api, event, buffer.eventId, site);
}

void awaitFor(Core &core, const char *api, QueueBuffer &buffer, Site site) {
  if (buffer.eventId < 0)
    return;
  awaitFlag(core, api, buffer.event, buffer.eventId, site);
  core.pipe.eventsInUse[static_cast<int>(buffer.event)] &=
      ~(uint64_t(1) << std::exchange(buffer.eventId, -1));
}

Queue &queueOf(Core &core, const char *api, int queue, Site site) {
  if (queue <= 0 || queue > std::ssize(core.pipe.queues))
    core.fail(FaultKind::Buffer, site,
              "%s: the queue has no buffers; call InitBuffer first", api);
  return core.pipe.queues[queue - 1];
}

std::span<QueueBuffer> buffersOf(Core &core, const Queue &queue) {
  return std::span(core.pipe.buffers).subspan(queue.firstBuffer, queue.buffers);
}

QueueBuffer &heldBuffer(Core &core, const char *api, int queue,
                        const TensorRef &tensor, Site site) {
  queueOf(core, api, queue, site);
  if (tensor.buffer == 0 || tensor.buffer > core.pipe.buffers.size() ||
      core.pipe.buffers[tensor.buffer - 1].queue != queue)
    core.fail(FaultKind::Buffer, site,
              "%s: the tensor does not come from this queue", api);
  QueueBuffer &buffer = core.pipe.buffers[tensor.buffer - 1];
  if (buffer.state != QueueBuffer::Held)
    core.fail(
        {FaultKind::Buffer,
         noteAt(site, text("%s: the tensor is already %s", api,
                           buffer.state == QueueBuffer::Free ? "freed"
                                                             : "in the queue")),
         {noteAt(buffer.lastChange, "since this call")}});
  return buffer;
}

/// Waits for the last readers of the queue's buffers, which must all be free.
void retireQueue(Core &core, const char *api, Queue &queue, Site site) {
  for (QueueBuffer &buffer : buffersOf(core, queue)) {
    if (buffer.state != QueueBuffer::Free)
      core.fail(FaultKind::Buffer, buffer.lastChange, "this tensor is never %s",
                buffer.state == QueueBuffer::Queued
                    ? "taken from its queue with DeQue"
                    : "given back with FreeTensor");
    awaitFor(core, api, buffer, site);
  }
}

[[noreturn]] void reportMixing(Core &core, Site staticTensor) {
  core.fail({FaultKind::Buffer,
             noteAt(staticTensor, "a tensor with a static address must not "
                                  "share a memory with the buffers of a TPipe"),
             {noteAt(core.pipe.opened, "the TPipe is made here")}});
}

} // namespace

TensorRef staticTensor(TPosition position, int64_t address, int64_t bytes,
                       Site site) {
  Core &core = Core::current();
  const Memory memory = memoryOf(position);
  if (memory == Memory::GM)
    core.fail(FaultKind::InvalidArgument, site,
              "a LocalTensor cannot lie in global memory");
  if (address < 0 || address + bytes > core.chip->size(memory))
    core.fail(
        FaultKind::OutOfBounds, site,
        "a tensor of %ld bytes at address %ld does not fit the %ld bytes of %s",
        bytes, address, core.chip->size(memory), nameOf(memory));
  if (core.pipe.used[static_cast<int>(memory)] > 0)
    reportMixing(core, site);
  core.pipe.staticTensors[static_cast<int>(memory)] = site;
  return {.memory = memory,
          .position = position,
          .address = address,
          .bytes = bytes};
}

void openPipe(AscendC::TPipe *pipe, Site site) {
  Core &core = Core::current();
  if (core.pipe.owner == pipe)
    return;
  if (core.pipe.owner)
    core.fail({FaultKind::Buffer,
               noteAt(site, "a core can have only one TPipe at a time"),
               {noteAt(core.pipe.opened,
                       "the other is made here; call its Destroy first")}});
  core.pipe.owner = pipe;
  core.pipe.opened = site;
  initSocState();
  for (int i = 0; i < matmulFlags(core); ++i)
    raiseFlag(core, "TPipe", HardEvent::M_MTE1,
              takeEvent(core, "TPipe", HardEvent::M_MTE1, site), site);
}

AscendC::TPipe *currentPipe() { return Core::current().pipe.owner; }

void closePipe(AscendC::TPipe *pipe, bool drain, Site site) {
  Core &core = Core::current();
  const char *api = "~TPipe";
  if (core.pipe.owner != pipe)
    return;
  for (Queue &queue : core.pipe.queues)
    retireQueue(core, api, queue, site);
  for (int id = 0; id < matmulFlags(core); ++id)
    awaitFlag(core, api, HardEvent::M_MTE1, id, site);
  if (drain)
    drainCore(core, api, site);
  core.pipe = {};
}

void resetPipe(Site site) {
  Core &core = Core::current();
  PipeState &pipe = openPipeOf(core, "Reset", site);
  for (Queue &queue : pipe.queues)
    retireQueue(core, "Reset", queue, site);
  initSocState();
  pipe.queues.clear();
  pipe.buffers.clear();
  pipe.bufferCount = 0;
  std::ranges::fill(pipe.used, 0);
}

int allocateEvent(HardEvent event, bool keep, Site site) {
  Core &core = Core::current();
  const char *api = keep ? "AllocEventID" : "FetchEventID";
  openPipeOf(core, api, site);
  const int id = takeEvent(core, api, event, site);
  if (!keep)
    releaseEvent(event, id, site);
  return id;
}

void releaseEvent(HardEvent event, int id, Site site) {
  Core &core = Core::current();
  uint64_t &inUse = core.pipe.eventsInUse[static_cast<int>(event)];
  if (id < 0 || id >= kEventIds || !(inUse >> id & 1))
    core.fail(FaultKind::Flag, site,
              "ReleaseEventID: id %d of event %s is not allocated", id,
              nameOf(event).c_str());
  inUse &= ~(uint64_t(1) << id);
}

TensorRef allocateBuffer(Pool *pool, TPosition position, int64_t bytes,
                         Site site) {
  Core &core = Core::current();
  PipeState &pipe = openPipeOf(core, "InitBuffer", site);
  const Memory memory = memoryOf(position);
  if (memory == Memory::GM || bytes < 0)
    core.fail(
        FaultKind::InvalidArgument, site,
        "InitBuffer takes an on-chip position and a size that is not negative");
  if (pool && pool->memory != memory)
    core.fail(FaultKind::Buffer, site,
              "InitBuffer: the pool has no %s; call InitBufPool first",
              nameOf(memory));
  if (!pool && ++pipe.bufferCount > kMostBuffers)
    core.fail(FaultKind::Buffer, site,
              "InitBuffer: a TPipe has at most %d buffers", kMostBuffers);
  if (const std::optional<Site> &tensor =
          pipe.staticTensors[static_cast<int>(memory)])
    reportMixing(core, *tensor);

  int64_t &next = pool ? pool->next : pipe.used[static_cast<int>(memory)];
  const int64_t end = pool ? pool->end : core.chip->size(memory);
  bytes = roundUp(bytes, kBlock);
  if (next + bytes > end)
    core.fail(FaultKind::OutOfBounds, site,
              "InitBuffer needs %ld bytes, but %s has %ld left", bytes,
              pool ? "the pool" : nameOf(memory), end - next);
  return {.memory = memory,
          .position = position,
          .address = std::exchange(next, next + bytes),
          .bytes = bytes};
}

void resetPool(Pool &pool, Site site) {
  Core &core = Core::current();
  for (Queue &queue : core.pipe.queues)
    if (queue.pool == &pool)
      retireQueue(core, "Reset", queue, site);
  drainCore(core, "Reset", site);
  pool.next = pool.begin;
}

TensorRef viewBuffer(const TensorRef &buffer, int64_t offset, int64_t bytes,
                     Site site) {
  if (buffer.memory == Memory::None)
    Core::current().fail(FaultKind::Buffer, site,
                         "the TBuf has no memory; call InitBuffer first");
  if (offset % kBlock != 0)
    Core::current().fail(
        FaultKind::Misaligned, site,
        "GetWithOffset: the offset %ld is not a multiple of 32", offset);
  if (offset < 0 || bytes < 0 || offset + bytes > buffer.bytes)
    Core::current().fail(
        FaultKind::OutOfBounds, site,
        "a tensor of %ld bytes at offset %ld does not fit a TBuf of %ld bytes",
        bytes, offset, buffer.bytes);
  TensorRef view = buffer;
  view.address += offset;
  view.bytes = bytes;
  return view;
}

TensorRef spareBuffer(TPosition position, Site site) {
  Core &core = Core::current();
  const Memory memory = memoryOf(position);
  const PipeState &pipe = openPipeOf(
      core, "a call that takes its temporary from spare memory", site);
  if (memory == Memory::GM)
    core.fail(FaultKind::InvalidArgument, site,
              "PopStackBuffer takes an on-chip position");
  const int64_t used = pipe.used[static_cast<int>(memory)];
  const int64_t end =
      memory == Memory::UB ? core.chip->unreservedUB : core.chip->size(memory);
  return {.memory = memory,
          .type = DType::U8,
          .position = position,
          .address = used,
          .bytes = std::max<int64_t>(end - used, 0)};
}

int createQueue(Pool *pool, TPosition from, TPosition to, int depth,
                int buffers, int64_t bytes, Site site) {
  Core &core = Core::current();
  PipeState &pipe = openPipeOf(core, "InitBuffer", site);
  if (buffers < 1 || bytes <= 0)
    core.fail(
        FaultKind::InvalidArgument, site,
        "InitBuffer: a queue needs at least one buffer, of at least one byte");
  const auto [writer, reader] = pipesBetween(from, to);
  pipe.queues.push_back({eventOf(writer, reader), eventOf(reader, writer),
                         depth == 0 ? buffers : depth,
                         static_cast<int>(pipe.buffers.size()), buffers, pool});
  const int queue = static_cast<int>(pipe.queues.size());
  for (int i = 0; i < buffers; ++i) {
    TensorRef tensor = allocateBuffer(
        pool, memoryOf(to) == Memory::GM ? from : to, bytes, site);
    tensor.buffer = static_cast<uint32_t>(pipe.buffers.size() + 1);
    pipe.buffers.push_back({tensor, queue});
  }
  return queue;
}

TensorRef allocateTensor(int index, Site site) {
  Core &core = Core::current();
  Queue &queue = queueOf(core, "AllocTensor", index, site);
  for (int tried = 0; tried < queue.buffers; ++tried) {
    QueueBuffer &buffer = buffersOf(core, queue)[queue.cursor];
    queue.cursor = (queue.cursor + 1) % queue.buffers;
    if (buffer.state != QueueBuffer::Free)
      continue;
    buffer.state = QueueBuffer::Held;
    buffer.lastChange = site;
    awaitFor(core, "AllocTensor", buffer, site);
    return buffer.tensor;
  }
  core.fail(
      {FaultKind::Buffer,
       noteAt(site, text("AllocTensor: all %d buffers of the queue are in use",
                         queue.buffers)),
       {noteAt(buffersOf(core, queue)[queue.cursor].lastChange,
               "the oldest has had no FreeTensor since this call")}});
}

void freeTensor(int index, const TensorRef &tensor, Site site) {
  Core &core = Core::current();
  QueueBuffer &buffer = heldBuffer(core, "FreeTensor", index, tensor, site);
  buffer.state = QueueBuffer::Free;
  raiseFor(core, "FreeTensor", buffer, core.pipe.queues[index - 1].backward,
           site);
}

void enqueue(int index, const TensorRef &tensor, TPosition from, TPosition to,
             Site site) {
  Core &core = Core::current();
  QueueBuffer &buffer = heldBuffer(core, "EnQue", index, tensor, site);
  Queue &queue = core.pipe.queues[index - 1];
  if (std::ssize(queue.queued) >= queue.depth)
    core.fail(FaultKind::Buffer, site,
              "EnQue: the queue is full; its depth is %d", queue.depth);
  queue.queued.push_back(static_cast<int>(tensor.buffer) - 1);
  buffer.state = QueueBuffer::Queued;
  const auto [writer, reader] = pipesBetween(from, to);
  raiseFor(core, "EnQue", buffer,
           from == TPosition::MAX ? queue.forward : eventOf(writer, reader),
           site);
}

TensorRef dequeue(int index, Site site) {
  Core &core = Core::current();
  Queue &queue = queueOf(core, "DeQue", index, site);
  if (queue.queued.empty())
    core.fail(FaultKind::Buffer, site, "DeQue: the queue is empty");
  QueueBuffer &buffer = core.pipe.buffers[queue.queued.front()];
  queue.queued.erase(queue.queued.begin());
  buffer.state = QueueBuffer::Held;
  buffer.lastChange = site;
  awaitFor(core, "DeQue", buffer, site);
  return buffer.tensor;
}

void freeQueueEvents(int index, Site site) {
  Core &core = Core::current();
  retireQueue(core, "FreeAllEvent", queueOf(core, "FreeAllEvent", index, site),
              site);
}

int queryQueue(int index, QueueQuery query, Site site) {
  Core &core = Core::current();
  const Queue &queue = queueOf(core, "a query", index, site);
  const int queued = static_cast<int>(queue.queued.size());
  if (query == QueueQuery::Idle)
    return static_cast<int>(std::ranges::count(
        buffersOf(core, queue), QueueBuffer::Free, &QueueBuffer::state));
  return query == QueueQuery::Queued ? queued : queue.depth - queued;
}

} // namespace tilewright::sim
