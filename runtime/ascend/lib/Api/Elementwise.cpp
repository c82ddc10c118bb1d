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
  /// Source types.
  TypeSet basic, extended;
  int traits = 0;
};

constexpr TypeSet kWithScalar = kArithmetic | kBF16 | kInt64;
constexpr TypeSet kSigned = kArithmetic | TypeSet{I8, I64};
constexpr TypeSet kRectified = kReal | TypeSet{I16};

constexpr OpInfo kOps[] = {
    {"Add", kArithmetic, kNumbers, Accumulates},
    {"Sub", kArithmetic, kNumbers, Accumulates},
    {"Mul", kArithmetic, kWide | kInt64, Accumulates},
    {"Div", kReal, kReal | kInt16 | kInt32 | kInt64, Flushes},
    {"Max", kArithmetic, kNumbers, Accumulates},
    {"Min", kArithmetic, kNumbers, Accumulates},
    {"And", kInt16, kInts, Bitwise},
    {"Or", kInt16, kInts, Bitwise},
    {"Adds", kArithmetic, kWithScalar | kInt8, TakesScalar},
    {"Subs", kNone, kWithScalar, TakesScalar},
    {"Muls", kArithmetic, kWithScalar, TakesScalar},
    {"Divs", kNone, kReal | kInt64, TakesScalar},
    {"Maxs", kArithmetic, kWithScalar | kInt8, TakesScalar},
    {"Mins", kArithmetic, kWithScalar | kInt8, TakesScalar},
    {"Ands", kNone, kInt16 | kInt64, TakesScalar | Bitwise},
    {"Ors", kNone, kInt16 | kInt64, TakesScalar | Bitwise},
    {"ShiftLeft", kInt16 | kInt32, kInts},
    {"ShiftRight", kInt16 | kInt32, kInts},
    {"Not", kInt16, kInts | kReal, Bitwise},
    {"Abs", kReal, kSigned},
    {"Neg", kNone, kSigned},
    {"Exp", kReal, kReal, Flushes},
    {"Ln", kReal, kReal, Flushes},
    {"Sqrt", kReal, kReal, Flushes},
    {"Rsqrt", kReal, kReal, Flushes},
    {"Reciprocal", kReal, kReal, Flushes},
    {"Relu", {F16, F32, I32}, {F16, F32, I32, I64}},
    {"LeakyRelu", kReal, kReal, TakesScalar},
    {"Prelu", kNone, kReal},
    {"Axpy", kReal, kReal | kBF16 | kInt64, ReadsDst},
    {"MulAddDst", kReal, kReal | kInt64, ReadsDst},
    {"FusedMulAdd", kReal, kReal | kBF16 | kInt64, ReadsDst},
    {"MulAddRelu", kReal, kReal | kInt64, ReadsDst},
    {"AddRelu", kRectified, kRectified | kInt64, Accumulates},
    {"SubRelu", kRectified, kRectified | kInt64, Accumulates},
    {"AbsSub", kNone, kReal},
    {"ExpSub", kNone, kReal},
    {"AddReluCast", kRectified, kRectified | TypeSet{I64}, Converts},
    {"SubReluCast", kRectified, kRectified | TypeSet{I64}, Converts},
    {"MulCast", {F16}, {F16, I64}, Converts},
    {"MulsCast", kNone, {F32}, TakesScalar | Converts},
    {"AddDeqRelu", {I32}, {I32}, Converts},
    {"Duplicate", kWide, kAny, Bitwise},
    {"Copy", kWide, kAny, Bitwise},
    {"CreateVecIndex", kArithmetic, kSigned},
};
static_assert(std::size(kOps) == static_cast<size_t>(Op::CreateVecIndex) + 1);

struct Task {
  Op op;
  int traits;
  DType dstType, type, secondType;
  bool flushes, rounds, dropsNans;
  float deqScale;
};

/// `T` is float, int64_t or uint64_t. `d` holds the old results on entry.
template <typename T>
void compute(const Task &task, T *d, const T *a, const T *b, int64_t count,
             int64_t first) {
  constexpr bool kIsFloat = std::is_same_v<T, float>;
  using W = Wrapping<T>;
  auto each = [&](auto f) {
    for (int64_t i = 0; i < count; ++i)
      d[i] = static_cast<T>(f(a[i], b[i]));
  };
  auto relu = [](W x) { return largerOf(T(0), static_cast<T>(x)); };
  const int bits = 8 * widthOf(task.type);
  switch (task.op) {
  case Op::Add:
  case Op::Adds:
    return each([](W x, W y) { return x + y; });
  case Op::Sub:
  case Op::Subs:
    return each([](W x, W y) { return x - y; });
  case Op::Mul:
  case Op::Muls:
  case Op::MulCast:
  case Op::MulsCast:
    return each([](W x, W y) { return x * y; });
  case Op::Max:
  case Op::Maxs:
    return each([](T x, T y) { return largerOf(x, y); });
  case Op::Min:
  case Op::Mins:
    return each([](T x, T y) { return smallerOf(x, y); });
  case Op::Neg:
    return each([](W x, W) { return -x; });
  case Op::Relu:
    return each([&](W x, W) { return relu(x); });
  case Op::AddRelu:
  case Op::AddReluCast:
  case Op::AddDeqRelu:
    return each([&](W x, W y) { return relu(x + y); });
  case Op::SubRelu:
  case Op::SubReluCast:
    return each([&](W x, W y) { return relu(x - y); });
  case Op::CreateVecIndex:
    return each([&](W x, W) { return x + static_cast<W>(first++); });
  case Op::Axpy:
  case Op::MulAddDst:
    for (int64_t i = 0; i < count; ++i)
      d[i] = static_cast<T>(W(a[i]) * W(b[i]) + W(d[i]));
    return;
  case Op::FusedMulAdd:
  case Op::MulAddRelu:
    for (int64_t i = 0; i < count; ++i) {
      const W sum = W(a[i]) * W(d[i]) + W(b[i]);
      d[i] = task.op == Op::MulAddRelu ? relu(sum) : static_cast<T>(sum);
    }
    return;
  default:
    break;
  }
  if constexpr (kIsFloat) {
    switch (task.op) {
    case Op::Div:
    case Op::Divs:
      return each([](T x, T y) { return x / y; });
    case Op::Abs:
      return each([](T x, T) { return std::abs(x); });
    case Op::AbsSub:
      return each([](T x, T y) { return std::abs(x - y); });
    case Op::Exp:
      return each([](T x, T) { return std::exp(x); });
    case Op::ExpSub:
      return each([](T x, T y) { return std::exp(x - y); });
    case Op::Ln:
      return each([](T x, T) { return std::log(x); });
    case Op::Sqrt:
      return each([](T x, T) { return std::sqrt(x); });
    case Op::Rsqrt:
      return each([](T x, T) { return 1 / std::sqrt(x); });
    case Op::Reciprocal:
      return each([](T x, T) { return 1 / x; });
    default:
      return each([](T x, T y) { return std::signbit(x) ? x * y : x; });
    }
  } else {
    constexpr bool kIsSigned = std::is_signed_v<T>;
    switch (task.op) {
    case Op::Abs:
      return each([](T x, T) { return x > 0 ? W(x) : -W(x); });
    case Op::ShiftLeft:
      return each([&](W x, W y) { return y < W(bits) ? x << y : 0; });
    case Op::ShiftRight:
      return each([&](T x, W y) {
        const T shifted = y < 64 ? x >> y : x >> 63 >> 1;
        return task.rounds && kIsSigned && y - 1 < 63
                   ? shifted + (x >> (y - 1) & 1)
                   : shifted;
      });
    default:
      return each([](T x, T y) {
        return y == 0 ? ~W(0) : kIsSigned && y == T(-1) ? -W(x) : W(x / y);
      });
    }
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
  const int64_t bytes = run.count * widthOf(task.type);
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
  const int width = widthOf(task.type), dstWidth = widthOf(task.dstType);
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
  bool fits = result == source ||
              (source == F16 && result == F32 && !(traits & TakesScalar));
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
  Operation call(info.price, site, PIPE_V);
  if (!call.runsOn(false))
    return;
  Operand a = first, b = second;
  const DType type = a.tensor.type;
  call.checkType(type, info.basic, info.extended);
  checkResultType(call, info.traits, dst.tensor.type, type);
  call.setTypes(dst.tensor.type, type);
  if (info.traits & TakesScalar)
    markScalar(call, a, b, options.scalarIndex);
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

  const Lanes lanes =
      resolveLanes(call, extent, std::max(dst.tensor.bits, a.tensor.bits));
  if (lanes.empty())
    return;
  const StrideLimits limits = {b.kind == Operand::Tensor ? 255 : 65535,
                               op == Op::Copy ? 4095 : 255};
  const Stream to = openStream(call, "the destination", dst, extent, lanes,
                               AccessMode::Write, limits);
  const Stream x = openStream(call, "the first source", a, extent, lanes,
                              AccessMode::Read, limits);
  const Stream y = openStream(call, "the second source", b, extent, lanes,
                              AccessMode::Read, limits);
  call.record.updatesInPlace |= (info.traits & ReadsDst) != 0;
  checkOverlap(call, lanes, to, x);
  if (!(info.traits & Accumulates) ||
      (to.repeatStride != 0 && y.repeatStride != 0))
    checkOverlap(call, lanes, to, y);

  const bool canFlush = info.traits & Flushes && isFloat(type) &&
                        call.chip.has(Feature::FlushesSubnormals);
  const bool flushes = canFlush && !options.keepsSubnormals;
  const bool usesScalarPipe =
      op == Op::CreateVecIndex && call.chip.has(Feature::ScalarRamp);
  call.record.amounts[2] = (canFlush && !flushes) || usesScalarPipe;
  if (usesScalarPipe)
    startRamp(call, dst.tensor, lanes.end());
  const bool dropsNans = (op == Op::AddReluCast || op == Op::SubReluCast) &&
                         call.chip.has(Feature::PlainZeros);
  const float deqScale = call.core.registers.deqScale.value_or(1);
  const Task task = {op,      info.traits,    to.type,   type,    y.type,
                     flushes, options.rounds, dropsNans, deqScale};
  call.issue([=](const Context &context) {
    forEachLaneRun(context.core, lanes, to, x, y,
                   [&](const LaneRun &run) { execute(context, task, run); });
  });
}

} // namespace tilewright::sim
