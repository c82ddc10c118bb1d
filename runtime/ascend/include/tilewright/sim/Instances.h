// The instances of the API's templates that most emitted kernels use. g++
// builds this twice: into the simulator's library, and, with each only
// declared, as the precompiled header. A kernel then emits none of them.

#include "kernel_operator.h"

#ifdef TILEWRIGHT_DEFINE_INSTANCES
#define TW_INSTANCE template
#else
#define TW_INSTANCE extern template
#endif
#define TW_CALL TW_INSTANCE Call

namespace tilewright::sim::shapes {
template <typename... Parameters>
using Call = void(Parameters..., const Site &);
template <typename T>
using Local = const AscendC::LocalTensor<T> &;
template <typename T>
using Global = const AscendC::GlobalTensor<T> &;
template <typename T>
using Any = const AscendC::Tensor<T> &;
using Binary = const AscendC::BinaryRepeatParams &;
using Rows = const AscendC::DataCopyExtParams &;
} // namespace tilewright::sim::shapes

namespace AscendC {
using namespace sim::shapes;

// clang-format off
#define TW_VIEW(T, Position) \
  TW_INSTANCE LocalTensor<T> TBuf<TPosition::Position>::GetWithOffset<T>( \
      int64_t, int64_t, const sim::Site &) const;
#define TW_STORAGE(T) \
  TW_INSTANCE class Tensor<T>; \
  TW_INSTANCE class LocalTensor<T>; \
  TW_INSTANCE class GlobalTensor<T>; \
  TW_INSTANCE struct DataCopyPadExtParams<T>; \
  TW_VIEW(T, VECCALC) \
  TW_CALL<Any<T>, Any<T>, int64_t> DataCopy; \
  TW_CALL<Any<T>, Any<T>, const DataCopyParams &> DataCopy; \
  TW_CALL<Local<T>, Global<T>, Rows, const DataCopyPadExtParams<T> &> DataCopyPad; \
  TW_CALL<Global<T>, Local<T>, Rows> DataCopyPad; \
  TW_CALL<Local<T>, const T &, int64_t> Duplicate;
#define TW_UNARY(T, Name) \
  TW_CALL<Local<T>, Local<T>, int64_t> Name;
#define TW_BINARY(T, Name) \
  TW_CALL<Local<T>, Local<T>, Local<T>, int64_t> Name; \
  TW_CALL<Local<T>, Local<T>, Local<T>, sim::Mask, int64_t, Binary> Name;
#define TW_SCALAR(T, Name) \
  TW_CALL<Local<T>, Local<T>, const T &, int64_t> Name;
#define TW_NUMBER(T) \
  TW_BINARY(T, Add) TW_BINARY(T, Sub) TW_BINARY(T, Mul) TW_BINARY(T, Max) TW_BINARY(T, Min) \
  TW_SCALAR(T, Adds) TW_SCALAR(T, Muls) TW_SCALAR(T, Maxs) TW_SCALAR(T, Mins) \
  TW_CALL<Local<T>, Local<T>, int64_t, const BrcbRepeatParams &> Brcb; \
  TW_CALL<Local<T>, Local<uint8_t>, Local<T>, Local<T>, SELMODE, int64_t> Select; \
  TW_CALL<Local<T>, Local<uint8_t>, Local<T>, Local<T>, SELMODE, sim::Mask, int64_t, \
          Binary> Select; \
  TW_CALL<Local<uint8_t>, Local<T>, Local<T>, CMPMODE, sim::Mask, int64_t, Binary> Compare; \
  TW_CALL<Local<T>, T, int64_t> CreateVecIndex; \
  TW_CALL<Local<float>, Local<T>, RoundMode, int64_t> Cast;
#define TW_REAL(T) \
  TW_BINARY(T, Div) TW_UNARY(T, Exp) TW_UNARY(T, Ln) TW_UNARY(T, Sqrt) \
  TW_UNARY(T, Abs) TW_UNARY(T, Relu)
#define TW_CUBE(T) \
  TW_VIEW(T, A1) TW_VIEW(T, A2) TW_VIEW(T, B2) \
  TW_CALL<Local<T>, Any<T>, const Nd2NzParams &> DataCopy; \
  TW_CALL<Local<T>, Any<T>, const LoadData2DParams &> LoadData; \
  TW_CALL<Local<T>, Any<T>, const LoadData2DParamsV2 &> LoadData; \
  TW_CALL<Local<T>, Local<T>, const LoadData2dTransposeParams &> LoadDataWithTranspose; \
  TW_CALL<Local<float>, Local<T>, Local<T>, const MmadParams &> Mmad; \
  TW_CALL<Local<T>, Local<float>, RoundMode, int64_t> Cast;
#define TW_EVENT(Event) \
  TW_CALL<int32_t> SetFlag<HardEvent::Event>; \
  TW_CALL<int32_t> WaitFlag<HardEvent::Event>; \
  TW_INSTANCE TEventID TPipe::AllocEventID<HardEvent::Event>(const sim::Site &); \
  TW_INSTANCE void TPipe::ReleaseEventID<HardEvent::Event>(TEventID, const sim::Site &);
#define TW_EVENTS(A, B) TW_EVENT(A##_##B) TW_EVENT(B##_##A)
#define TW_PIPE(Pipe) \
  TW_CALL<> PipeBarrier<Pipe>; \
  TW_CALL<int32_t> CrossCoreSetFlag<2, Pipe>; \
  TW_CALL<int32_t> CrossCoreWaitFlag<2, Pipe>;

TW_STORAGE(half) TW_STORAGE(bfloat16_t) TW_STORAGE(float) TW_STORAGE(int8_t) TW_STORAGE(uint8_t)
TW_STORAGE(int16_t) TW_STORAGE(uint16_t) TW_STORAGE(int32_t) TW_STORAGE(uint32_t)
TW_STORAGE(int64_t) TW_NUMBER(half) TW_NUMBER(float) TW_NUMBER(int16_t) TW_NUMBER(int32_t)
TW_REAL(half) TW_REAL(float) TW_BINARY(int16_t, And) TW_BINARY(int16_t, Or)
TW_CUBE(half) TW_CUBE(bfloat16_t) TW_VIEW(float, CO1)
TW_EVENTS(MTE2, V) TW_EVENTS(MTE3, V) TW_EVENTS(MTE3, MTE2) TW_EVENTS(S, V) TW_EVENTS(S, MTE2)
TW_EVENTS(S, MTE3) TW_EVENTS(MTE2, MTE1) TW_EVENTS(MTE1, M) TW_EVENTS(M, FIX)
TW_PIPE(PIPE_V) TW_PIPE(PIPE_M) TW_PIPE(PIPE_MTE1) TW_PIPE(PIPE_MTE2) TW_PIPE(PIPE_MTE3)
TW_PIPE(PIPE_FIX) TW_PIPE(PIPE_ALL)
// clang-format on

} // namespace AscendC
