// The vendor's library level. Each call is one instruction of the vector pipe.
// It computes its result directly, demands the least temporary that the
// vendor's tiling functions allow, and leaves all of that temporary undefined.

#include "Api/Lanes.h"

namespace tilewright::sim {

namespace {

using namespace types;

/// Must follow the accesses to the other operands.
template <typename Effect>
void issueWithTemporary(Operation &call, const TensorRef *given, int64_t least,
                        Effect effect) {
  const TensorRef tensor =
      given       ? *given
      : least > 0 ? spareBuffer(AscendC::TPosition::VECCALC, call.site)
                  : TensorRef();
  if (tensor.bytes < least)
    call.fail(FaultKind::OutOfBounds,
              "%s needs a temporary of %ld bytes, but %s %ld", call.api, least,
              given ? "is given" : "the TPipe has spare", tensor.bytes);
  if (tensor.bytes > 0)
    call.checkPlace("the temporary", tensor);
  for (const Access &access : call.accesses())
    call.require(
        !findOverlap(access.footprint, run(tensor.bytes, tensor.address)),
        "the temporary must not overlap an operand");
  const Place spare = call.write("the temporary", tensor, run(tensor.bytes));
  call.issue([=, bytes = tensor.bytes](const Context &context) {
    effect(context);
    context.clobber(spare, bytes, PoisonKind::Scratch);
  });
}

struct MathInfo {
  Priced price;
  double (*evaluate)(double);
  int floatRepeats, halfRepeats;
  float range = INFINITY;
};

constexpr MathInfo kMath[] = {
#define TILEWRIGHT_MATH(Name, formula, ...)                                    \
  {#Name, [](double x) { return formula; }, __VA_ARGS__},
#include "ascendc/MathFunctions.def"
};

int64_t broadcastTemporary(int64_t srcCount, int64_t dstCount, int64_t columns,
                           bool repeatsRows, int width) {
  // 8-bit elements go through half.
  const int64_t widened =
                    width == 1
                        ? 2 * (roundUp(srcCount, 16) + roundUp(dstCount, 16))
                        : 0,
                perBlock = kBlock / width;
  if (srcCount == dstCount || srcCount == 1)
    return width == 1 ? widened + kBlock : 0;
  if (repeatsRows)
    return widened + kBlock;
  return widened + perBlock * kBlock +
         (columns % perBlock == 0 ? 0 : roundUp(columns, perBlock) * kBlock);
}

int64_t reductionTemporary(AxisReduction kind, bool alongRows, int64_t rows,
                           int64_t columns, int width, bool reusesSource) {
  // The vendor folds an axis in halves, starting from this power of two.
  auto folded = [&](int64_t size) {
    return static_cast<int64_t>(
        std::bit_floor(static_cast<uint64_t>(size - (rows > 1 && size > 1))));
  };
  if (reusesSource)
    return kind == AxisReduction::Prod && alongRows ? kRepeat : 0;
  if (!alongRows)
    return folded(rows) * roundUp(columns * width, kBlock);
  if (kind == AxisReduction::Prod)
    return std::max<int64_t>(8, folded(columns)) * 4 + rows * kBlock + kRepeat;
  if (kind == AxisReduction::Sum || kind == AxisReduction::Mean)
    return columns <= 64 ? 0 : rows * folded(columns) * 4;
  return columns * width <= kBlock
             ? 0
             : rows * (columns * width < kRepeat ? kBlock : kRepeat);
}

template <typename T>
T fold(AxisReduction kind, T *values, int64_t count) {
  using W = Wrapping<T>;
  for (int64_t size = count; size > 1; size -= size / 2)
    for (int64_t i = 0, partner = size - size / 2; partner < size;
         ++i, ++partner) {
      const T a = values[i], b = values[partner];
      if (kind == AxisReduction::Max || kind == AxisReduction::Min)
        values[i] =
            kind == AxisReduction::Max ? largerOf(a, b) : smallerOf(a, b);
      else
        values[i] = static_cast<T>(kind == AxisReduction::Prod ? W(a) * W(b)
                                                               : W(a) + W(b));
    }
  return kind == AxisReduction::Mean ? values[0] / static_cast<T>(count)
                                     : values[0];
}

/// `T` is float, int64_t or uint64_t.
template <typename T>
void reduceLine(const Context &context, AxisReduction kind, Place to,
                Place line, DType type, int64_t count) {
  using Stored = std::conditional_t<std::is_same_v<T, float>, float, int64_t>;
  uint8_t *values = context.core.scratch[1].get(count * sizeof(T)).data;
  loadValues(reinterpret_cast<Stored *>(values), line.data, type, count);
  const auto result =
      static_cast<Stored>(fold(kind, reinterpret_cast<T *>(values), count));
  context.store(to, type, &result, 1, context.inspect(line, type, count));
}

} // namespace

void applyMath(MathFunction function, const TensorRef &dst,
               const TensorRef &src, const TensorRef *scratch, int64_t count,
               bool reusesSource, Site site) {
  const MathInfo &info = kMath[static_cast<int>(function)];
  Operation call(info.price, site, PIPE_V);
  if (!call.startInUB(dst, src, kReal, kReal))
    return;
  const DType type = src.type;
  const int width = widthOf(type);
  count = count < 0 ? src.bytes / width : count;
  if (count <= 0)
    return;
  const bool spoilsSource =
      reusesSource && type == F32 &&
      (function == MathFunction::Sin || function == MathFunction::Cos);
  call.setAmounts(1, count);
  const Place to = call.write(dst, run(count * width));
  const Place from =
      call.access("the source", src, run(count * width),
                  spoilsSource ? AccessMode::Write : AccessMode::Read);
  if (function != MathFunction::Round || to.data != from.data)
    call.forbidOverlap("the source and the destination");
  const int64_t least =
      ((type == F32 ? info.floatRepeats : info.halfRepeats) - spoilsSource) *
      kRepeat;
  using enum MathFunction;
  // In f16, Log2 and Log10 go through f32.
  const bool flushes =
      call.chip.has(Feature::FlushesSubnormals) &&
      (function == Log ||
       (type == F32 && (function == Log2 || function == Log10)));
  const float leastKept = !flushes ? 0 : type == F32 ? 0x1p-126f : 0x1p-14f;
  const bool dropsMinusZero = call.chip.has(Feature::PlainZeros) &&
                              (function == Ceil || function == Floor ||
                               function == Round || function == Trunc);
  issueWithTemporary(call, scratch, least, [=, &info](const Context &context) {
    float *values = context.core.scratch[0].floats(count);
    loadValues(values, from.data, type, count);
    spreadPoison(context, {to, 8 * width}, {{from, 8 * width}}, count);
    for (int64_t i = 0; i < count; ++i) {
      const bool wasNan = std::isnan(values[i]);
      const float size = std::abs(values[i]);
      if (size > info.range && (from + i * width).isClean(width))
        context.fail(FaultKind::InvalidArgument,
                     "%s: element %ld is %.9g, but it takes only -%.8g to %.8g",
                     context.api, i, values[i], info.range, info.range);
      values[i] =
          static_cast<float>(info.evaluate(size < leastKept ? 0 : values[i]));
      if (dropsMinusZero && values[i] == 0)
        values[i] = 0;
      if (context.checksNans() && !wasNan && std::isnan(values[i]) &&
          (to + i * width).isClean(width))
        (to + i * width).taint(width, context.origin(PoisonKind::NotANumber));
    }
    storeValues(to.data, values, type, count);
    context.clobber(from, spoilsSource ? count * width : 0,
                    PoisonKind::Scratch);
  });
}

void broadcast(const TensorRef &dst, const TensorRef &src,
               const TensorRef *scratch, const uint32_t *dstShape,
               const uint32_t *srcShape, int rank, int axis, Site site) {
  Operation call("Broadcast", site, PIPE_V);
  if (!call.startInUB(dst, src, kInt8 | kReal,
                      axis < 0 ? kNumbers : kInt8 | kWide))
    return;
  if (axis < 0)
    call.requireFeature(Feature::RegisterVectors,
                        "form with a BroadcastTiling");
  call.checkField("the rank", rank, 1, axis < 0 ? 9 : 2);
  const std::vector<int64_t> to(dstShape, dstShape + rank),
      from(srcShape, srcShape + rank);
  int64_t dstCount = 1, srcCount = 1;
  for (int d = 0; d < rank; ++d) {
    call.require(
        from[d] == to[d] ||
            (from[d] == 1 &&
             (axis < 0 || d == axis || from == std::vector<int64_t>(rank, 1))),
        "the shapes may differ only where the source has 1, along the axis");
    call.checkField("the result's size", dstCount *= to[d], 1,
                    call.chip.size(Memory::UB));
    srcCount *= from[d];
  }
  const int width = widthOf(src.type);
  const int64_t columns = to.back();
  const bool repeatsRows = from.back() == columns;
  call.require(call.chip.has(Feature::RegisterVectors) || !repeatsRows ||
                   srcCount == dstCount || srcCount == 1 ||
                   columns * width % kBlock == 0,
               "a row that is repeated must be a multiple of 32 bytes");
  call.setAmounts(dstCount / columns, columns);
  const Place target = call.write(dst, run(dstCount * width)),
              source = call.read(src, run(srcCount * width));
  call.forbidOverlap("the source and the destination");
  const int64_t least =
      call.chip.has(Feature::RegisterVectors)
          ? 0
          : broadcastTemporary(srcCount, dstCount, columns, repeatsRows, width);
  issueWithTemporary(call, scratch, least, [=](const Context &context) {
    for (int64_t row = 0; row * columns < dstCount; ++row) {
      int64_t index = 0, pitch = from.back(), rest = row;
      for (int d = rank - 2; d >= 0; pitch *= from[d], rest /= to[d--])
        index += rest % to[d] % from[d] * pitch;
      const Place line = target + row * columns * width;
      line.copyFrom(source + index * width, from.back() * width);
      for (int64_t done = from.back(); done < columns; done *= 2)
        (line + done * width)
            .copyFrom(line, std::min(done, columns - done) * width);
    }
  });
}

void reduceAxis(AxisReduction kind, bool alongRows, const TensorRef &dst,
                const TensorRef &src, const TensorRef *scratch,
                const uint32_t *shape, bool padded, bool reusesSource,
                Site site) {
  static constexpr const char *kNames[] = {
      "ReduceSum", "ReduceMax", "ReduceMin", "ReduceProd", "ReduceMean"};
  Operation call(alongRows ? Priced("a reduction of rows")
                           : Priced("a reduction of columns"),
                 site, PIPE_V, kNames[static_cast<int>(kind)]);
  const bool compares =
      kind == AxisReduction::Max || kind == AxisReduction::Min;
  const TypeSet summed = kind == AxisReduction::Sum ? kInt32 | kInt64 : kNone;
  if (!call.startInUB(dst, src, compares ? kReal : kF32,
                      compares ? kNumbers : kF32 | summed))
    return;
  if (!padded)
    call.requireFeature(Feature::RegisterVectors,
                        "form for rows that are not padded");
  const int width = widthOf(src.type);
  const int64_t rows = shape[0], columns = shape[1],
                pitch =
                    padded ? roundUp(columns * width, kBlock) : columns * width;
  call.require(rows > 0 && columns > 0, "the shape must not be empty");
  const int64_t results = alongRows ? rows : columns,
                length = alongRows ? columns : rows,
                srcBytes = (rows - 1) * pitch + columns * width;
  call.setAmounts(rows, columns);
  const Place to = call.write(dst, run(results * width));
  const Place from =
      call.access("the source", src, run(srcBytes),
                  reusesSource ? AccessMode::Write : AccessMode::Read);
  call.forbidOverlap("the source and the destination");
  const int64_t least =
      reductionTemporary(kind, alongRows, rows, columns, width, reusesSource);
  const DType type = src.type;
  const auto reduce = isFloat(type) ? reduceLine<float>
                      : type == U64 ? reduceLine<uint64_t>
                                    : reduceLine<int64_t>;
  issueWithTemporary(call, scratch, least, [=](const Context &context) {
    const Place column = context.core.scratch[0].get(length * width);
    for (int64_t i = 0; i < results; ++i) {
      for (int64_t row = 0; !alongRows && row < rows; ++row)
        (column + row * width)
            .copyElement(from + (row * pitch + i * width), width);
      reduce(context, kind, to + i * width,
             alongRows ? from + i * pitch : column, type, length);
    }
    context.clobber(from, reusesSource ? srcBytes : 0, PoisonKind::Scratch);
  });
}

void softmax(const TensorRef &dst, const TensorRef *sum, const TensorRef *max,
             const TensorRef &src, const TensorRef *scratch,
             const AscendC::SoftMaxShapeInfo &shape, Site site) {
  Operation call("SoftMax", site, PIPE_V);
  if (!call.startInUB(dst, src, kReal, kReal))
    return;
  const DType type = src.type, statisticType = sum ? sum->type : type;
  const int64_t width = widthOf(type), rows = shape.srcM,
                pitch = shape.srcK * width, columns = shape.oriSrcK,
                perBlock = kBlock / width;
  call.checkType(statisticType, kReal, kReal);
  call.require(rows > 0 && columns > 0 && columns <= shape.srcK,
               "it needs its padded and its true shape, in SoftMaxShapeInfo or "
               "in the source's ShapeInfo");
  call.require(pitch % kBlock == 0,
               "a padded row must be a multiple of 32 bytes");
  call.setAmounts(rows, shape.srcK);
  const Place to = call.write(dst, run(rows * pitch));
  std::array<Place, 2> statistics;
  for (int i = 0; sum && i < 2; ++i) {
    call.checkPlace("the sum or the maximum", i ? *max : *sum);
    statistics[i] = call.write(i ? "the maximum" : "the sum", i ? *max : *sum,
                               run(rows * kBlock));
  }
  const Place from = call.read(src, run(rows * pitch));
  if (to.data != from.data)
    call.forbidOverlap("its operands");
  const int64_t least =
      call.chip.has(Feature::RegisterVectors)
          ? std::max(rows * (8 + shape.srcK) + 256 + roundUp(rows, 8),
                     rows * (perBlock + shape.srcK))
          : perBlock + shape.srcK + 64;
  issueWithTemporary(call, scratch, 4 * least, [=](const Context &context) {
    float *values = context.core.scratch[0].floats(columns);
    for (int64_t row = 0; row < rows; ++row) {
      const Place line = from + row * pitch;
      const Inputs inputs = context.inspect(line, type, columns);
      loadValues(values, line.data, type, columns);
      float largest = values[0];
      double total = 0;
      for (int64_t i = 0; i < columns; ++i)
        largest = largerOf(largest, values[i]);
      for (int64_t i = 0; i < columns; ++i)
        total += values[i] = std::exp(values[i] - largest);
      for (int64_t i = 0; i < columns; ++i)
        values[i] /= static_cast<float>(total);
      context.store(to + row * pitch, type, values, columns, inputs);
      context.clobber(to + (row * pitch + columns * width),
                      pitch - columns * width, PoisonKind::Padding);
      for (int i = 0; statistics[0].data && i < 2; ++i) {
        std::array<float, 16> block;
        block.fill(i ? largest : static_cast<float>(total));
        context.store(statistics[i] + row * kBlock, statisticType, block.data(),
                      kBlock / widthOf(statisticType), inputs);
      }
    }
  });
}

void rmsNorm(const TensorRef &dst, const TensorRef &src, const TensorRef &gamma,
             const TensorRef *scratch, float epsilon, const RmsNormTiling &t,
             Site site) {
  Operation call("RmsNorm", site, PIPE_V);
  if (!call.startInUB(dst, src, kReal, kReal))
    return;
  const DType type = src.type;
  const int64_t width = widthOf(type), rows = int64_t(t.bLength) * t.sLength,
                pitch = t.hLength * width, columns = t.originalHLength;
  call.require(
      rows > 0 && columns > 0 && columns <= t.hLength && pitch % kBlock == 0,
      "hLength must cover originalHLength and be a multiple of 32 bytes");
  call.checkField("mainBsLength", t.mainBsLength, 1, 255);
  call.require(t.mainBshLength == t.mainBsLength * t.hLength &&
                   t.tailBshLength == t.tailBsLength * t.hLength &&
                   t.loopRound * t.mainBsLength + t.tailBsLength == rows &&
                   (t.tailBsLength == 0 ||
                    t.inputTailPos == t.loopRound * t.mainBshLength) &&
                   t.mainBsLengthAlign == roundUp(t.mainBsLength, 8),
               "the tiling's rounds and tail must add up to the shape");
  call.checkPlace("gamma", gamma);
  call.setAmounts(rows, t.hLength);
  const Place to = call.write(dst, run(rows * pitch)),
              weights = call.read("gamma", gamma, run(columns * width));
  call.forbidOverlap("the destination and gamma");
  const Place from = call.read(src, run(rows * pitch));
  const int64_t least =
      int64_t(t.mainBshLength) * (type == F16 ? 2 : 1) + t.mainBsLengthAlign;
  const float reciprocal = t.reciprocalOfHLength;
  issueWithTemporary(call, scratch, 4 * least, [=](const Context &context) {
    float *values = context.core.scratch[0].floats(columns),
          *scales = context.core.scratch[1].floats(columns);
    loadValues(scales, weights.data, type, columns);
    const bool scalesHaveNan = context.inspect(weights, type, columns).hasNan;
    for (int64_t row = 0; row < rows; ++row) {
      const Place line = from + row * pitch, result = to + row * pitch;
      Inputs inputs = context.inspect(line, type, columns);
      inputs.hasNan |= scalesHaveNan;
      loadValues(values, line.data, type, columns);
      double squares = 0;
      for (int64_t i = 0; i < columns; ++i)
        squares += values[i] * values[i];
      const float root =
          std::sqrt(static_cast<float>(squares) * reciprocal + epsilon);
      for (int64_t i = 0; i < columns; ++i)
        values[i] = values[i] / root * scales[i];
      context.store(result, type, values, columns, inputs);
      spreadPoison(context, {result, 8 * int(width)},
                   {{result, 8 * int(width)}, {weights, 8 * int(width)}},
                   columns);
      context.clobber(result + columns * width, pitch - columns * width,
                      PoisonKind::Padding);
    }
  });
}

} // namespace tilewright::sim
