// TPipe and what it hands out: buffers, queues, pools and event ids.

#pragma once

#include "ascendc/Sync.h"

namespace AscendC {
class TPipe;
} // namespace AscendC

AscendC::TPipe *GetTPipePtr();

namespace tilewright::sim {

/// A range of one memory from which buffers are taken in turn.
struct Pool {
  Memory memory = Memory::None;
  int64_t begin = 0, next = 0, end = 0;
};

struct QueueState {
  int queued;
  bool hasRoom, hasIdleBuffer;
};

void openPipe(AscendC::TPipe *pipe, Site site);
void closePipe(AscendC::TPipe *pipe, bool drain, Site site);
void resetPipe(Site site);
int allocateEvent(AscendC::HardEvent event, bool keep, Site site);
void releaseEvent(AscendC::HardEvent event, int id, Site site);

/// A null `pool` stands for the TPipe.
TensorRef allocateBuffer(Pool *pool, AscendC::TPosition position, int64_t bytes,
                         Site site);
void resetPool(Pool &pool, Site site);
TensorRef viewBuffer(const TensorRef &buffer, int64_t offset, int64_t bytes,
                     Site site);
/// What the TPipe has not handed out.
TensorRef spareBuffer(AscendC::TPosition position, Site site);

/// Queues are numbered from 1.
int createQueue(Pool *pool, AscendC::TPosition from, AscendC::TPosition to,
                int depth, int buffers, int64_t bytes, Site site);
TensorRef allocateTensor(int queue, Site site);
void freeTensor(int queue, const TensorRef &tensor, Site site);
/// `from` and `to` are MAX for the queue's own positions.
void enqueue(int queue, const TensorRef &tensor, AscendC::TPosition from,
             AscendC::TPosition to, Site site);
TensorRef dequeue(int queue, Site site);
void freeQueueEvents(int queue, Site site);
QueueState stateOf(int queue, Site site);

constexpr AscendC::TPosition producerOf(AscendC::TPosition position) {
  using P = AscendC::TPosition;
  switch (position) {
  case P::A2:
    return P::A1;
  case P::B2:
  case P::C2PIPE2GM:
    return P::B1;
  case P::C2:
    return P::C1;
  case P::CO1:
  case P::VECOUT:
    return position;
  default:
    return P::GM;
  }
}
constexpr AscendC::TPosition consumerOf(AscendC::TPosition position) {
  return producerOf(position) == position ? AscendC::TPosition::GM : position;
}

} // namespace tilewright::sim

namespace AscendC {

template <TPosition From, TPosition To, int32_t Depth, auto = 0>
class TQueBind {
public:
  template <typename T>
  LocalTensor<T> AllocTensor(TILEWRIGHT_SITE) {
    return LocalTensor<T>(sim::allocateTensor(queue, site));
  }
  template <typename T>
  void AllocTensor(LocalTensor<T> &tensor, TILEWRIGHT_SITE) {
    tensor = AllocTensor<T>(site);
  }
  template <typename T>
  void FreeTensor(const LocalTensor<T> &tensor, TILEWRIGHT_SITE) {
    sim::freeTensor(queue, tensor.ref, site);
  }

  template <TPosition Producer, TPosition Consumer, typename T>
  bool EnQue(const LocalTensor<T> &tensor, TILEWRIGHT_SITE) {
    sim::enqueue(queue, tensor.ref, Producer, Consumer, site);
    return true;
  }
  template <typename T>
  bool EnQue(const LocalTensor<T> &tensor, TILEWRIGHT_SITE) {
    return EnQue<TPosition::MAX, TPosition::MAX>(tensor, site);
  }
  template <typename T>
  LocalTensor<T> DeQue(TILEWRIGHT_SITE) {
    return LocalTensor<T>(sim::dequeue(queue, site));
  }
  template <typename T>
  void DeQue(LocalTensor<T> &tensor, TILEWRIGHT_SITE) {
    tensor = DeQue<T>(site);
  }
  template <TPosition, TPosition, typename T>
  LocalTensor<T> DeQue(TILEWRIGHT_SITE) {
    return DeQue<T>(site);
  }

  int32_t GetTensorCountInQue(TILEWRIGHT_SITE) {
    return sim::stateOf(queue, site).queued;
  }
  bool HasTensorInQue(TILEWRIGHT_SITE) { return GetTensorCountInQue(site) > 0; }
  bool VacantInQue(TILEWRIGHT_SITE) {
    return sim::stateOf(queue, site).hasRoom;
  }
  bool HasIdleBuffer(TILEWRIGHT_SITE) {
    return sim::stateOf(queue, site).hasIdleBuffer;
  }
  void FreeAllEvent(TILEWRIGHT_SITE) { sim::freeQueueEvents(queue, site); }

private:
  friend class BufferSource;
  int queue = 0;
};

template <TPosition Position, int32_t Depth, auto Mask = 0>
class TQue : public TQueBind<sim::producerOf(Position),
                             sim::consumerOf(Position), Depth, Mask> {};

template <TPosition Position = TPosition::LCM>
class TBuf {
public:
  template <typename T>
  LocalTensor<T> GetWithOffset(int64_t elements, int64_t offset,
                               TILEWRIGHT_SITE) const {
    return LocalTensor<T>(
        sim::viewBuffer(buffer, offset, elements * sim::kBitsOf<T> / 8, site));
  }
  template <typename T>
  LocalTensor<T> Get(int64_t elements, TILEWRIGHT_SITE) const {
    return GetWithOffset<T>(elements, 0, site);
  }
  template <typename T>
  LocalTensor<T> Get(TILEWRIGHT_SITE) const {
    return LocalTensor<T>(sim::viewBuffer(buffer, 0, buffer.bytes, site));
  }

  // A TBuf takes a queue's calls, and synchronises nothing.
  template <typename T>
  LocalTensor<T> AllocTensor(TILEWRIGHT_SITE) const {
    return Get<T>(site);
  }
  template <typename T>
  LocalTensor<T> DeQue(TILEWRIGHT_SITE) const {
    return Get<T>(site);
  }
  template <typename T>
  void EnQue(const LocalTensor<T> &) const {}
  template <typename T>
  void FreeTensor(const LocalTensor<T> &) const {}

private:
  friend class BufferSource;
  sim::TensorRef buffer;
};

/// What TPipe and TBufPool have in common.
class BufferSource {
public:
  template <TPosition From, TPosition To, int32_t Depth, auto Mask>
  bool InitBuffer(TQueBind<From, To, Depth, Mask> &queue, int buffers,
                  int64_t bytes, TILEWRIGHT_SITE) {
    queue.queue =
        sim::createQueue(source(), From, To, Depth, buffers, bytes, site);
    return true;
  }
  template <TPosition Position>
  TILEWRIGHT_INLINE bool InitBuffer(TBuf<Position> &buffer, int64_t bytes,
                                    TILEWRIGHT_SITE) {
    buffer.buffer = sim::allocateBuffer(source(), Position, bytes, site);
    return true;
  }
  template <typename Inner>
  bool InitBufPool(Inner &inner, int64_t bytes, TILEWRIGHT_SITE) {
    const sim::TensorRef range =
        sim::allocateBuffer(source(), Inner::poolPos, bytes, site);
    inner.pool = {range.memory, range.address, range.address,
                  range.address + range.bytes};
    return true;
  }
  template <typename Inner>
  bool InitBufPool(Inner &inner, int64_t bytes, const BufferSource &shared,
                   TILEWRIGHT_SITE) {
    BufferSource whole = shared;
    whole.isPool = true;
    whole.pool.next = whole.pool.begin;
    return whole.InitBufPool(inner, bytes, site);
  }

protected:
  TILEWRIGHT_INLINE explicit BufferSource(bool isPool) : isPool(isPool) {}
  sim::Pool pool;

private:
  TILEWRIGHT_INLINE sim::Pool *source() { return isPool ? &pool : nullptr; }
  bool isPool;
};

template <TPosition Position, uint32_t = 4>
class TBufPool : public BufferSource {
public:
  static constexpr TPosition poolPos = Position;
  TBufPool() : BufferSource(true) {}
  void Reset(TILEWRIGHT_SITE) { sim::resetPool(pool, site); }
};

class TPipe : public BufferSource {
public:
  TILEWRIGHT_PREBUILT TPipe(TILEWRIGHT_SITE) : BufferSource(false) {
    Init(site);
  }
  TPipe(const TPipe &) = delete;
  TILEWRIGHT_PREBUILT ~TPipe() { sim::closePipe(this, true, opened); }

  void Init(TILEWRIGHT_SITE) { sim::openPipe(this, opened = site); }
  void Destroy(TILEWRIGHT_SITE) { sim::closePipe(this, true, site); }
  void DestroyWithoutPipeAll(TILEWRIGHT_SITE) {
    sim::closePipe(this, false, site);
  }
  void Reset(TILEWRIGHT_SITE) { sim::resetPipe(site); }

  template <HardEvent Event>
  TEventID AllocEventID(TILEWRIGHT_SITE) {
    return sim::allocateEvent(Event, true, site);
  }
  template <HardEvent Event>
  void ReleaseEventID(TEventID id, TILEWRIGHT_SITE) {
    sim::releaseEvent(Event, id, site);
  }
  TEventID FetchEventID(HardEvent event, TILEWRIGHT_SITE) {
    return sim::allocateEvent(event, false, site);
  }
  template <HardEvent Event>
  TEventID FetchEventID(TILEWRIGHT_SITE) {
    return FetchEventID(Event, site);
  }

private:
  sim::Site opened;
};

template <typename T, TPosition Position>
bool PopStackBuffer(LocalTensor<T> &tensor, TILEWRIGHT_SITE) {
  tensor = LocalTensor<T>(sim::spareBuffer(Position, site));
  return true;
}

using ::GetTPipePtr;

} // namespace AscendC
