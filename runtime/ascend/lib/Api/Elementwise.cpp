// Element-wise vector instructions. Floats are computed in f32 and rounded once
// to their type; integers in 64 bits, and cut to their width.

#include "Api/Lanes.h"
#include "Api/Sync.h"

namespace tilewright::sim {

namespace {

using namespace types;
using Op = VectorOp;

enum Trait : uint8_t {
  TakesScalar = 1,
  ReadsDst = 2,
  Converts = 4,
  /// The 950 flushes subnormal operands and results, unless told otherwise.
  Flushes = 8,
  /// A repeat may accumulate into the second source.
  Accumulates = 16,
  Bitwise = 32,
};

struct OpInfo {
  Priced price;
  TypeSet basic, extended;
  int traits;
};

constexpr TypeSet kWithScalar = kArithmetic | kBF16 | kInt64;
constexpr TypeSet kSigned = kArithmetic | TypeSet{I8, I64};
constexpr TypeSet kRectified = kReal | TypeSet{I16};
constexpr TypeSet kDivided = kReal | kInt16 | kInt32 | kInt64;
constexpr TypeSet kWholeBytes = kNumbers | kF8 | TypeSet{F64, Bool, Other};

constexpr OpInfo kOps[] = {
#define TILEWRIGHT_OP(Name, overloads, basic, extended, traits, ...)           \
  {#Name, basic, extended, traits},
#include "ascendc/VectorOps.def"
};

struct Task {
  Op op;
  int traits;
  DType dstType, type, secondType;
  int width;
  bool flushes, rounds, dropsNans;
  float deqScale;
};

template <typename T>
T relu(T x) {
  return largerOf(T(0), x);
}

template <typename T>
Wrapping<T> magnitude(T x) {
  if constexpr (std::is_integral_v<T>)
    return x > 0 ? x : -Wrapping<T>(x);
  else
    return std::abs(x);
}

template <typename T>
Wrapping<T> quotient(T x, T y) {
  if constexpr (std::is_integral_v<T>)
    if (y == 0 || (std::is_signed_v<T> && y == T(-1)))
      return -Wrapping<T>(y == 0 ? 1 : x);
  return x / y;
}

template <typename T>
T shiftedRight(T x, uint64_t distance, bool rounds) {
  const T shifted = distance < 64 ? x >> distance : x >> 63 >> 1;
  return rounds && std::is_signed_v<T> && distance - 1 < 63
             ? shifted + (x >> (distance - 1) & 1)
             : shifted;
}

/// `T` is float, int64_t or uint64_t. `d` holds the old results on entry.
template <typename T>
void compute(const Task &task, T *d, const T *a, const T *b, int64_t count,
             int64_t first) {
  using W = Wrapping<T>;
  constexpr TypeSet kComputed = std::is_integral_v<T> ? kInts : kReal;
  const bool rounds = task.rounds;
  auto each = [=](auto formula) {
    for (int64_t i = 0; i < count; ++i)
      d[i] = static_cast<T>(formula(a[i], b[i], d[i], first + i));
  };
  switch (task.op) {
#define TILEWRIGHT_OP(Name, overloads, basic, extended, traits, ...)           \
  case Op::Name:                                                               \
    if constexpr (kComputed.meets(extended) && !((traits) & Bitwise))          \
      each([=](W x, W y, const T &old, W lane) { return __VA_ARGS__; });       \
    break;
#include "ascendc/VectorOps.def"
  }
}

void flushSubnormals(float *to, const float *from, DType type, int64_t count) {
  const float smallest = type == F16 ? 0x1.ffcp-15f : 0x1p-126f;
  for (int64_t i = 0; i < count; ++i)
    to[i] =
        std::abs(from[i]) < smallest ? std::copysign(0.0f, from[i]) : from[i];
}

void computeFloats(const Task &task, const LaneRun &run) {
  float buffers[3][kLaneChunk];
  auto load = [&](Place place, DType type, float *buffer) {
    auto *values = reinterpret_cast<float *>(place.data);
    if (type != F32)
      loadValues(values = buffer, place.data, type, run.count);
    if (task.flushes)
      flushSubnormals(buffer, std::exchange(values, buffer), type, run.count);
    return values;
  };
  const float *a = load(run.a, task.type, buffers[0]);
  const float *b = run.b.data ? load(run.b, task.type, buffers[1]) : a;
  float *d = task.dstType == F32 ? reinterpret_cast<float *>(run.dst.data)
                                 : buffers[2];
  if (task.traits & ReadsDst)
    load(run.dst, task.dstType, d);
  compute(task, d, a, b, run.count, run.first);
  if (task.flushes)
    flushSubnormals(d, d, task.dstType, run.count);
  for (int64_t i = 0; task.dropsNans && i < run.count; ++i)
    d[i] = std::isnan(d[i]) ? 0 : d[i];
  if (task.dstType != F32)
    convert(run.dst.data, task.dstType, d, F32, run.count);
}

void computeIntegers(const Task &task, const LaneRun &run) {
  int64_t a[kLaneChunk], b[kLaneChunk], d[kLaneChunk];
  loadValues(a, run.a.data, task.type, run.count);
  loadValues(b, run.b.data ? run.b.data : run.a.data,
             run.b.data ? task.secondType : task.type, run.count);
  if (task.traits & ReadsDst)
    loadValues(d, run.dst.data, task.type, run.count);
  if (task.type == U64)
    compute(task, reinterpret_cast<uint64_t *>(d),
            reinterpret_cast<uint64_t *>(a), reinterpret_cast<uint64_t *>(b),
            run.count, run.first);
  else
    compute(task, d, a, b, run.count, run.first);
  if (task.op == Op::AddDeqRelu) {
    for (int64_t i = 0; i < run.count; ++i)
      reinterpret_cast<half *>(run.dst.data)[i] =
          static_cast<double>(d[i]) * task.deqScale;
  } else if (task.traits & Converts) {
    convert(run.dst.data, task.dstType, d, I64, run.count);
  } else {
    storeValues(run.dst.data, d, task.type, run.count);
  }
}

// A bit is defined if the other operand decides it.
void computeBits(const Task &task, const LaneRun &run) {
  const int64_t bytes = run.count * task.width;
  const auto [d, a, b, first, count] = run;
  if (!b.data) {
    d.copyFrom(a, bytes);
    for (int64_t i = 0; task.op == Op::Not && i < bytes; ++i)
      d.data[i] = ~d.data[i];
    return;
  }
  const uint8_t flip = task.op == Op::And || task.op == Op::Ands ? 0 : 0xff;
  for (int64_t i = 0; i < bytes; ++i) {
    const uint8_t x = a.data[i] ^ flip, y = b.data[i] ^ flip,
                  xPoison = a.poison[i], yPoison = b.poison[i];
    d.origin[i] = xPoison ? a.origin[i] : b.origin[i];
    d.poison[i] = (xPoison & (y | yPoison)) | (yPoison & x);
    d.data[i] = (x & y) ^ flip;
  }
}

void execute(const Context &context, const Task &task, const LaneRun &run) {
  if (task.traits & Bitwise)
    return computeBits(task, run);
  const int width = task.width, dstWidth = widthOf(task.dstType);
  const Place old = task.traits & ReadsDst ? run.dst : Place();
  const bool checksNans = context.checksNans() && isFloat(task.type);
  bool hadNan[kLaneChunk];
  for (int64_t i = 0; checksNans && i < run.count; ++i)
    hadNan[i] = isNan(run.a.data + i * width, task.type) ||
                (run.b.data && isNan(run.b.data + i * width, task.type)) ||
                (old.data && isNan(old.data + i * dstWidth, task.dstType));

  spreadPoison(context, {run.dst, 8 * dstWidth},
               {{run.a, 8 * width},
                {run.b, 8 * widthOf(task.secondType)},
                {old, 8 * dstWidth}},
               run.count);
  isFloat(task.type) ? computeFloats(task, run) : computeIntegers(task, run);
  if (context.saturates)
    saturateFloats(run.dst.data, task.dstType, run.count);
  for (int64_t i = 0; checksNans && i < run.count; ++i)
    if (!hadNan[i])
      context.flagNans(run.dst + i * dstWidth, task.dstType, 1);
}

void checkResultType(Operation &call, int traits, DType result, DType source) {
  bool fits = result == source || (source == F16 && result == F32 &&
                                   !(traits & (TakesScalar | Bitwise)));
  if (traits & Converts)
    fits = source == F32 || source == I32 ? result == F16
           : source == I64                ? result == F32 || result == I32
                                          : kInt8.has(result);
  if (!fits)
    call.fail(FaultKind::InvalidArgument, "%s cannot make %s from %s", call.api,
              nameOf(result), nameOf(source));
}

/// The stores with which CreateVecIndex begins, and their flag to the vector
/// pipe.
void startRamp(const Context &call, const TensorRef &dst, int64_t count) {
  // It takes an id that the kernel does not hold.
  constexpr int kOwnEventId = 63;
  const int width = widthOf(dst.type);
  for (int64_t i = 0; i < std::min(count, kBlock / width); ++i) {
    Operation store("SetValue", call.site, PIPE_S, call.api);
    store.write(dst, run(width, i * width));
    store.record.updatesInPlace = true;
    store.issueScalar();
  }
  raiseFlag(call, AscendC::HardEvent::S_V, kOwnEventId);
  awaitFlag(call, AscendC::HardEvent::S_V, kOwnEventId);
}

} // namespace

void elementwise(Op op, const Extent &extent, const Operand &dst,
                 const Operand &first, const Operand &second,
                 VectorOptions options, Site site) {
  const OpInfo &info = kOps[static_cast<int>(op)];
  VectorCall call(info.price, site, extent);
  if (!call.runsOn(false))
    return;
  Operand a = first, b = second;
  const DType type = a.tensor.type;
  call.checkType(type, info.basic, info.extended);
  checkResultType(call, info.traits, dst.tensor.type, type);
  call.require(type != Other || (a.tensor.bits == dst.tensor.bits &&
                                 64 % a.tensor.bits == 0),
               "the elements must have one size, of 1, 2, 4 or 8 bytes");
  if (info.traits & TakesScalar)
    call.markScalar(a, b, options.scalarIndex);
  if (op == Op::Duplicate && a.kind == Operand::Tensor) {
    call.requireFeature(Feature::FlexibleOperands,
                        "form that takes its value from a tensor");
    a.kind = Operand::FirstElement;
  }
  const bool shifts = op == Op::ShiftLeft || op == Op::ShiftRight;
  if (shifts && b.kind == Operand::Tensor)
    call.requireFeature(Feature::FlexibleOperands, "shift by a tensor");
  else if (shifts && !call.chip.has(Feature::RegisterVectors))
    call.checkField("the distance",
                    static_cast<int64_t>(toDouble(b.scalar, type)), 0,
                    a.tensor.bits);
  call.require(shifts || b.kind == Operand::None || b.tensor.type == type,
               "the sources must have one type");
  if (op == Op::AddDeqRelu) {
    call.require(call.core.registers.deqScale.has_value(),
                 "call SetDeqScale first");
    call.needsReservedUB();
  }

  if (!call.resolveLanes(std::max(dst.tensor.bits, a.tensor.bits)))
    return;
  const StrideLimits limits = {b.kind == Operand::Tensor ? 255 : 65535,
                               op == Op::Copy ? 4095 : 255};
  const Stream to = call.output(dst, limits),
               x = call.input("the first source", a, limits),
               y = call.input("the second source", b, limits);
  call.record.updatesInPlace |= (info.traits & ReadsDst) != 0;
  call.checkOverlap(to, x);
  if (!(info.traits & Accumulates) ||
      (to.repeatStride != 0 && y.repeatStride != 0))
    call.checkOverlap(to, y);

  const bool canFlush = info.traits & Flushes && isFloat(type) &&
                        call.chip.has(Feature::FlushesSubnormals);
  const bool flushes = canFlush && !options.keepsSubnormals;
  const bool usesScalarPipe =
      op == Op::CreateVecIndex && call.chip.has(Feature::ScalarRamp);
  call.record.amounts[2] = (canFlush && !flushes) || usesScalarPipe;
  if (usesScalarPipe)
    startRamp(call, dst.tensor, call.lanes.end());
  const bool dropsNans = (op == Op::AddReluCast || op == Op::SubReluCast) &&
                         call.chip.has(Feature::PlainZeros);
  const float deqScale = call.core.registers.deqScale.value_or(1);
  const Task task = {op,        info.traits,       to.type, type,
                     y.type,    widthOf(a.tensor), flushes, options.rounds,
                     dropsNans, deqScale};
  call.issue([=, lanes = call.lanes](const Context &context) {
    forEachLaneRun(context.core, lanes, to, x, y,
                   [&](const LaneRun &run) { execute(context, task, run); });
  });
}

} // namespace tilewright::sim
