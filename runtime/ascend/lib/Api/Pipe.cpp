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

PipeState &openPipeOf(const Context &call) {
  if (!call.core.pipe.owner)
    call.fail(FaultKind::Buffer, "%s needs a TPipe, and there is none",
              call.api);
  return call.core.pipe;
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

int takeEvent(const Context &call, HardEvent event, int firstId = 0,
              int endId = kEventIds) {
  PipeState &pipe = call.core.pipe;
  uint64_t &inUse = pipe.eventsInUse[static_cast<int>(event)];
  const int id = firstId + std::countr_one(inUse >> firstId);
  if (id >= endId)
    call.fail(FaultKind::Flag, "%s: all %d ids of event %s are in use",
              call.api, endId - firstId, nameOf(event).c_str());
  inUse |= uint64_t(1) << id;
  if (id < kEventIds)
    pipe.eventsEverGiven[static_cast<int>(event)] |= 1 << id;
  return id;
}

/// Hands a buffer on, with the flag that its next holder waits for.
void release(const Context &call, QueueBuffer &buffer, QueueBuffer::State state,
             HardEvent event) {
  buffer.state = state;
  buffer.lastChange = call.site;
  if (!hasEvent(call.core, event))
    return;
  buffer.event = event;
  // The 950's queues are built on mutexes, and leave the event ids alone.
  buffer.eventId = call.chip.has(Feature::Mutexes)
                       ? takeEvent(call, event, kEventIds, 64)
                       : takeEvent(call, event);
  raiseFlag(call, event, buffer.eventId);
}

void awaitFor(const Context &call, QueueBuffer &buffer) {
  if (buffer.eventId < 0)
    return;
  awaitFlag(call, buffer.event, buffer.eventId);
  call.core.pipe.eventsInUse[static_cast<int>(buffer.event)] &=
      ~(uint64_t(1) << std::exchange(buffer.eventId, -1));
}

TensorRef hold(const Context &call, QueueBuffer &buffer) {
  buffer.state = QueueBuffer::Held;
  buffer.lastChange = call.site;
  awaitFor(call, buffer);
  return buffer.tensor;
}

Queue &queueOf(const Context &call, int queue) {
  if (queue <= 0 || queue > std::ssize(call.core.pipe.queues))
    call.fail(FaultKind::Buffer,
              "%s: the queue has no buffers; call InitBuffer first", call.api);
  return call.core.pipe.queues[queue - 1];
}

std::span<QueueBuffer> buffersOf(Core &core, const Queue &queue) {
  return std::span(core.pipe.buffers).subspan(queue.firstBuffer, queue.buffers);
}

QueueBuffer &heldBuffer(const Context &call, int queue,
                        const TensorRef &tensor) {
  std::vector<QueueBuffer> &buffers = call.core.pipe.buffers;
  if (tensor.buffer == 0 || tensor.buffer > buffers.size() ||
      buffers[tensor.buffer - 1].queue != queue)
    call.fail(FaultKind::Buffer, "%s: the tensor does not come from this queue",
              call.api);
  QueueBuffer &buffer = buffers[tensor.buffer - 1];
  if (buffer.state != QueueBuffer::Held)
    call.core.fail(
        {FaultKind::Buffer,
         noteAt(call.site, "%s: the tensor is already %s", call.api,
                buffer.state == QueueBuffer::Free ? "freed" : "in the queue"),
         {noteAt(buffer.lastChange, "since this call")}});
  return buffer;
}

/// Waits for the last readers of the queue's buffers, which must all be free.
void retireQueue(const Context &call, Queue &queue) {
  for (QueueBuffer &buffer : buffersOf(call.core, queue)) {
    if (buffer.state != QueueBuffer::Free)
      call.core.fail({FaultKind::Buffer,
                      noteAt(buffer.lastChange, "this tensor is never %s",
                             buffer.state == QueueBuffer::Queued
                                 ? "taken from its queue with DeQue"
                                 : "given back with FreeTensor")});
    awaitFor(call, buffer);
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
  const Context call("LocalTensor", site);
  Core &core = call.core;
  const Memory memory = memoryOf(position);
  if (memory == Memory::GM)
    call.fail(FaultKind::InvalidArgument,
              "a LocalTensor cannot lie in global memory");
  if (address < 0 || address + bytes > call.chip.size(memory))
    call.fail(
        FaultKind::OutOfBounds,
        "a tensor of %ld bytes at address %ld does not fit the %ld bytes of %s",
        bytes, address, call.chip.size(memory), nameOf(memory));
  if (core.pipe.used[static_cast<int>(memory)] > 0)
    reportMixing(core, site);
  core.pipe.staticTensors[static_cast<int>(memory)] = site;
  return {.memory = memory,
          .position = position,
          .address = address,
          .bytes = bytes};
}

void openPipe(AscendC::TPipe *pipe, Site site) {
  const Context call("TPipe", site);
  Core &core = call.core;
  if (core.pipe.owner == pipe)
    return;
  if (core.pipe.owner)
    core.fail({FaultKind::Buffer,
               noteAt(site, "a core can have only one TPipe at a time"),
               {noteAt(core.pipe.opened,
                       "the other is made here; call its Destroy first")}});
  core.pipe.owner = pipe;
  core.pipe.opened = site;
  AscendC::InitSocState();
  for (int i = 0; i < matmulFlags(core); ++i)
    raiseFlag(call, HardEvent::M_MTE1, takeEvent(call, HardEvent::M_MTE1));
}

void closePipe(AscendC::TPipe *pipe, bool drain, Site site) {
  const Context call("~TPipe", site);
  Core &core = call.core;
  if (core.pipe.owner != pipe)
    return;
  for (Queue &queue : core.pipe.queues)
    retireQueue(call, queue);
  for (int id = 0; id < matmulFlags(core); ++id)
    awaitFlag(call, HardEvent::M_MTE1, id);
  if (drain)
    drainCore(call);
  core.pipe = {};
}

void resetPipe(Site site) {
  const Context call("Reset", site);
  PipeState &pipe = openPipeOf(call);
  for (Queue &queue : pipe.queues)
    retireQueue(call, queue);
  AscendC::InitSocState();
  pipe.queues.clear();
  pipe.buffers.clear();
  pipe.bufferCount = 0;
  std::ranges::fill(pipe.used, 0);
}

int allocateEvent(HardEvent event, bool keep, Site site) {
  const Context call(keep ? "AllocEventID" : "FetchEventID", site);
  openPipeOf(call);
  const int id = takeEvent(call, event);
  if (!keep)
    releaseEvent(event, id, site);
  return id;
}

void releaseEvent(HardEvent event, int id, Site site) {
  const Context call("ReleaseEventID", site);
  uint64_t &inUse = call.core.pipe.eventsInUse[static_cast<int>(event)];
  if (id < 0 || id >= kEventIds || !(inUse >> id & 1))
    call.fail(FaultKind::Flag,
              "ReleaseEventID: id %d of event %s is not allocated", id,
              nameOf(event).c_str());
  inUse &= ~(uint64_t(1) << id);
}

TensorRef allocateBuffer(Pool *pool, TPosition position, int64_t bytes,
                         Site site) {
  const Context call("InitBuffer", site);
  PipeState &pipe = openPipeOf(call);
  const Memory memory = memoryOf(position);
  if (memory == Memory::GM || bytes < 0)
    call.fail(
        FaultKind::InvalidArgument,
        "InitBuffer takes an on-chip position and a size that is not negative");
  if (pool && pool->memory != memory)
    call.fail(FaultKind::Buffer,
              "InitBuffer: the pool has no %s; call InitBufPool first",
              nameOf(memory));
  if (!pool && ++pipe.bufferCount > kMostBuffers)
    call.fail(FaultKind::Buffer, "InitBuffer: a TPipe has at most %d buffers",
              kMostBuffers);
  if (const std::optional<Site> &tensor =
          pipe.staticTensors[static_cast<int>(memory)])
    reportMixing(call.core, *tensor);

  int64_t &next = pool ? pool->next : pipe.used[static_cast<int>(memory)];
  const int64_t end = pool ? pool->end : call.chip.size(memory);
  bytes = roundUp(bytes, kBlock);
  if (next + bytes > end)
    call.fail(FaultKind::OutOfBounds,
              "InitBuffer needs %ld bytes, but %s has %ld left", bytes,
              pool ? "the pool" : nameOf(memory), end - next);
  return {.memory = memory,
          .position = position,
          .address = std::exchange(next, next + bytes),
          .bytes = bytes};
}

void resetPool(Pool &pool, Site site) {
  const Context call("Reset", site);
  for (Queue &queue : call.core.pipe.queues)
    if (queue.pool == &pool)
      retireQueue(call, queue);
  drainCore(call);
  pool.next = pool.begin;
}

TensorRef viewBuffer(const TensorRef &buffer, int64_t offset, int64_t bytes,
                     Site site) {
  const Context call("Get", site);
  if (buffer.memory == Memory::None)
    call.fail(FaultKind::Buffer,
              "the TBuf has no memory; call InitBuffer first");
  if (offset % kBlock != 0)
    call.fail(FaultKind::Misaligned,
              "GetWithOffset: the offset %ld is not a multiple of 32", offset);
  if (offset < 0 || bytes < 0 || offset + bytes > buffer.bytes)
    call.fail(
        FaultKind::OutOfBounds,
        "a tensor of %ld bytes at offset %ld does not fit a TBuf of %ld bytes",
        bytes, offset, buffer.bytes);
  TensorRef view = buffer;
  view.address += offset;
  view.bytes = bytes;
  return view;
}

TensorRef spareBuffer(TPosition position, Site site) {
  const Context call("a call that takes its temporary from spare memory", site);
  const Memory memory = memoryOf(position);
  const PipeState &pipe = openPipeOf(call);
  if (memory == Memory::GM)
    call.fail(FaultKind::InvalidArgument,
              "PopStackBuffer takes an on-chip position");
  const int64_t used = pipe.used[static_cast<int>(memory)];
  const int64_t end =
      memory == Memory::UB ? call.chip.unreservedUB : call.chip.size(memory);
  return {.memory = memory,
          .type = DType::U8,
          .position = position,
          .address = used,
          .bytes = std::max<int64_t>(end - used, 0)};
}

int createQueue(Pool *pool, TPosition from, TPosition to, int depth,
                int buffers, int64_t bytes, Site site) {
  const Context call("InitBuffer", site);
  PipeState &pipe = openPipeOf(call);
  if (buffers < 1 || bytes <= 0)
    call.fail(
        FaultKind::InvalidArgument,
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
  const Context call("AllocTensor", site);
  Queue &queue = queueOf(call, index);
  for (int tried = 0; tried < queue.buffers; ++tried) {
    QueueBuffer &buffer = buffersOf(call.core, queue)[queue.cursor];
    queue.cursor = (queue.cursor + 1) % queue.buffers;
    if (buffer.state == QueueBuffer::Free)
      return hold(call, buffer);
  }
  call.core.fail(
      {FaultKind::Buffer,
       noteAt(site, "AllocTensor: all %d buffers of the queue are in use",
              queue.buffers),
       {noteAt(buffersOf(call.core, queue)[queue.cursor].lastChange,
               "the oldest has had no FreeTensor since this call")}});
}

void freeTensor(int index, const TensorRef &tensor, Site site) {
  const Context call("FreeTensor", site);
  const Queue &queue = queueOf(call, index);
  release(call, heldBuffer(call, index, tensor), QueueBuffer::Free,
          queue.backward);
}

void enqueue(int index, const TensorRef &tensor, TPosition from, TPosition to,
             Site site) {
  const Context call("EnQue", site);
  Queue &queue = queueOf(call, index);
  QueueBuffer &buffer = heldBuffer(call, index, tensor);
  if (std::ssize(queue.queued) >= queue.depth)
    call.fail(FaultKind::Buffer, "EnQue: the queue is full; its depth is %d",
              queue.depth);
  queue.queued.push_back(static_cast<int>(tensor.buffer) - 1);
  const auto [writer, reader] = pipesBetween(from, to);
  release(call, buffer, QueueBuffer::Queued,
          from == TPosition::MAX ? queue.forward : eventOf(writer, reader));
}

TensorRef dequeue(int index, Site site) {
  const Context call("DeQue", site);
  Queue &queue = queueOf(call, index);
  if (queue.queued.empty())
    call.fail(FaultKind::Buffer, "DeQue: the queue is empty");
  QueueBuffer &buffer = call.core.pipe.buffers[queue.queued.front()];
  queue.queued.erase(queue.queued.begin());
  return hold(call, buffer);
}

void freeQueueEvents(int index, Site site) {
  const Context call("FreeAllEvent", site);
  retireQueue(call, queueOf(call, index));
}

QueueState stateOf(int index, Site site) {
  const Context call("a query", site);
  const Queue &queue = queueOf(call, index);
  const int queued = static_cast<int>(queue.queued.size());
  return {queued, queued < queue.depth,
          std::ranges::count(buffersOf(call.core, queue), QueueBuffer::Free,
                             &QueueBuffer::state) > 0};
}

} // namespace tilewright::sim

AscendC::TPipe *GetTPipePtr() {
  return tilewright::sim::Core::current().pipe.owner;
}
