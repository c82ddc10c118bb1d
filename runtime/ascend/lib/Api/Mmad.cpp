// Mmad. The operands are unpacked from their fractals into rows of floats, and
// multiplied by Eigen.

#include "Api/Operation.h"
#include "Numeric/Gemm.h"

namespace tilewright::sim {

namespace {

using namespace types;

/// A or B: `rows` rows of k elements, in fractals of 16 rows by one block.
struct Factor {
  Place start;
  TensorRef tensor;
  int64_t rows;
  /// In bytes, between fractals.
  int64_t rowStep, kStep;

  Place block(int64_t row, int64_t index) const {
    return start + (row / 16 * rowStep + index * kStep + row % 16 * kBlock);
  }
};

struct Task {
  Factor a, b;
  DType type;
  int64_t k;
  bool tiesTowardZero;
  Place c = {}, bias = {};
  bool accumulates = false;
  /// 0 unless f32 operands are rounded to HF32.
  int droppedBits = 0;

  Place result(int64_t row, int64_t column) const {
    return c +
           ((column / 16 * roundUp(a.rows, 16) + row) * 16 + column % 16) * 4;
  }
};

void multiply(const Product &product) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return multiplyWithAvx2(product);
#endif
  multiplyPortably(product);
}

void roundToHf32(float *values, int64_t count, int droppedBits,
                 bool tiesTowardZero) {
  for (int64_t i = 0; i < count; ++i) {
    const auto bits = std::bit_cast<uint32_t>(values[i]);
    const uint32_t bias = (1u << (droppedBits - 1)) - 1 +
                          (tiesTowardZero ? 0 : bits >> droppedBits & 1);
    if (std::isfinite(values[i]))
      values[i] =
          std::bit_cast<float>((bits + bias) >> droppedBits << droppedBits);
  }
}

/// Elements beyond k play no part, whatever they hold.
std::vector<Inputs> unpack(const Context &context, const Task &task,
                           const Factor &factor, float *values, int64_t pitch) {
  const int64_t perBlock = 8 * kBlock / factor.tensor.bits;
  std::vector<Inputs> facts(factor.rows);
  float fractal[2 * kFractal];
  for (int64_t first = 0; first < factor.rows; first += 16)
    for (int64_t index = 0; index * perBlock < task.k; ++index) {
      const int64_t rows = std::min<int64_t>(16, factor.rows - first),
                    used = std::min(perBlock, task.k - index * perBlock);
      const Place place = factor.block(first, index);
      const bool isClean = place.isClean(rows * kBlock);
      loadValues(fractal, place.data, factor.tensor.type, rows * perBlock);
      for (int64_t row = 0; row < rows; ++row) {
        float *target = values + (first + row) * pitch + index * perBlock;
        for (int64_t i = 0; i < perBlock; i += 8)
          std::memcpy(target + i, fractal + row * perBlock + i,
                      8 * sizeof(float));
        if (!isClean && !facts[first + row].poison)
          if (const auto origin =
                  (place + row * kBlock)
                      .firstPoison(divideUp(used * factor.tensor.bits, 8)))
            facts[first + row].poison = context.inherit(*origin);
      }
    }
  if (task.droppedBits > 0)
    roundToHf32(values, factor.rows * pitch, task.droppedBits,
                task.tiesTowardZero);
  for (int64_t row = 0; context.checksNans() && row < factor.rows; ++row)
    facts[row].hasNan =
        std::any_of(values + row * pitch, values + row * pitch + task.k,
                    [](float x) { return std::isnan(x); });
  return facts;
}

/// Reports an operand whose fractals are in order only under the other layout.
void checkLayout(const Context &context, const Factor &factor, int64_t k,
                 const char *name) {
  const int64_t outer = divideUp(factor.rows, 16),
                inner = divideUp(k * factor.tensor.bits, 8 * kBlock);
  const Memory memory = factor.tensor.memory;
  const Provenance *fractals =
      context.core.provenance(memory, context.chip.size(memory)) +
      factor.tensor.address / kFractal;
  auto isInOrder = [&](int64_t rowStep, int64_t kStep) {
    for (int64_t i = 0; i < outer; ++i)
      for (int64_t j = 0; j < inner; ++j) {
        const Provenance &fractal = fractals[i * rowStep + j * kStep];
        if (fractal.outerStep == 0 ||
            fractal.address != static_cast<uint32_t>(fractals->address +
                                                     i * fractals->outerStep +
                                                     j * fractals->kStep))
          return false;
      }
    return true;
  };
  const bool kIsFastest = factor.kStep == kFractal;
  if (outer > 1 && inner > 1 &&
      !isInOrder(factor.rowStep / kFractal, factor.kStep / kFractal) &&
      (kIsFastest ? isInOrder(1, outer) : isInOrder(inner, 1))) {
    const char *layouts[] = {memory == Memory::L0A ? "NZ" : "ZN",
                             memory == Memory::L0A ? "ZZ" : "NN"};
    context.fail(
        FaultKind::Layout,
        "Mmad reads %s as %s fractals on %s, but it was loaded into %s as %s",
        name, layouts[kIsFastest], context.chip.name, nameOf(memory),
        layouts[!kIsFastest]);
  }
}

template <typename T>
void addProducts(const Task &task, const float *products, int64_t pitch,
                 bool accumulates) {
  const int64_t height = roundUp(task.a.rows, 16);
  for (int64_t group = 0; group * 16 < task.b.rows; ++group) {
    T bias[16] = {};
    if (task.bias.data)
      std::memcpy(bias, task.bias.data + group * sizeof(bias), sizeof(bias));
    for (int64_t row = 0; row < task.a.rows; ++row) {
      T *c = reinterpret_cast<T *>(task.c.data) + (group * height + row) * 16;
      const T *old = accumulates ? c : bias;
      const float *added = products + row * pitch + group * 16;
      T sums[16];
      for (int i = 0; i < 16; ++i)
        if constexpr (std::is_same_v<T, float>)
          sums[i] = old[i] + added[i];
        else
          sums[i] = static_cast<T>(std::clamp<int64_t>(
              old[i] + static_cast<int64_t>(added[i]), INT32_MIN, INT32_MAX));
      std::memcpy(c, sums, sizeof(sums));
    }
  }
}

void markPoison(const Context &context, const Task &task,
                const std::vector<Inputs> &rows, std::vector<Inputs> columns) {
  const int64_t m = task.a.rows, n = task.b.rows, height = roundUp(m, 16),
                width = roundUp(n, 16);
  if (!task.accumulates)
    task.c.clean(height * width * 4);
  for (int64_t column = 0; task.bias.data && column < n; ++column)
    if (const auto origin = (task.bias + column * 4).firstPoison(4))
      columns[column].poison = context.inherit(*origin);
  const std::optional<Origin> padding =
      m < height || n < width
          ? std::optional(context.origin(PoisonKind::Padding))
          : std::nullopt;
  for (int64_t row = 0; row < height; ++row)
    if (const std::optional<Origin> origin =
            row < m ? rows[row].poison : padding)
      for (int64_t column = 0; column < width; column += 16)
        task.result(row, column).taint(64, *origin);
  for (int64_t column = 0; column < width; ++column)
    if (const std::optional<Origin> origin =
            column < n ? columns[column].poison : padding)
      for (int64_t row = 0; row < m; ++row)
        task.result(row, column).taint(4, *origin);
}

void execute(const Context &context, const Task &task) {
  checkLayout(context, task.a, task.k, "the left matrix");
  checkLayout(context, task.b, task.k, "the right matrix");
  const int64_t m = task.a.rows, n = task.b.rows,
                pitch = roundUp(task.k, 64) + 16, cPitch = roundUp(n, 16) + 16;
  Scratch *scratch = context.core.scratch;
  float *a = scratch[0].floats(m * pitch), *b = scratch[1].floats(n * pitch),
        *products = scratch[2].floats(m * cPitch);
  const std::vector<Inputs> rows = unpack(context, task, task.a, a, pitch),
                            columns = unpack(context, task, task.b, b, pitch);
  const int64_t elements = roundUp(m, 16) * roundUp(n, 16);
  const bool passesNans =
      context.checksNans() &&
      ((task.accumulates &&
        context.inspect(task.c, task.type, elements).hasNan) ||
       (task.bias.data && context.inspect(task.bias, task.type, n).hasNan));

  // A sum of this many products of 8-bit integers is exact in f32.
  const int64_t step = task.type == I32 ? 1024 : task.k;
  for (int64_t done = 0; done < task.k; done += step) {
    std::fill_n(products, m * cPitch, 0.0f);
    multiply({products, a + done, b + done, m, n, std::min(step, task.k - done),
              pitch, cPitch});
    (task.type == I32 ? addProducts<int32_t>
                      : addProducts<float>)(task, products, cPitch,
                                            task.accumulates || done > 0);
  }
  markPoison(context, task, rows, columns);
  for (int64_t row = 0; context.checksNans() && !passesNans && row < m; ++row)
    for (int64_t column = 0; column < n; ++column)
      if (!rows[row].hasNan && !columns[column].hasNan)
        context.flagNans(task.result(row, column), task.type, 1);
}

void checkTypes(Operation &call, DType c, DType a, DType b) {
  if (a == Other)
    unsupported("Mmad of hifloat8_t and fp4 types", call.site);
  call.checkType(a, {I4, I8, F16, BF16, F32},
                 kF8 | TypeSet{I8, F16, BF16, F32});
  if ((a != b && !(kF8.has(a) && kF8.has(b))) || c != (isFloat(a) ? F32 : I32))
    call.fail(FaultKind::InvalidArgument, "Mmad cannot make %s from %s and %s",
              nameOf(c), nameOf(a), nameOf(b));
}

} // namespace

void mmad(const TensorRef &c, const TensorRef &a, const TensorRef &b,
          const TensorRef *bias, const AscendC::MmadParams &p, Site site) {
  Operation call("Mmad", site, PIPE_M);
  if (!call.runsOn(true))
    return;
  Core &core = call.core;
  checkTypes(call, c.type, a.type, b.type);
  call.checkPlace("the result", c, Memory::L0C, 1024);
  call.checkPlace("the left matrix", a, Memory::L0A, kFractal);
  call.checkPlace("the right matrix", b, Memory::L0B, kFractal);
  call.checkField("m", p.m, 0, 4095);
  call.checkField("n", p.n, 0, 4095);
  call.checkField("k", p.k, 0, 4095);
  call.require(p.unitFlag == 0 || p.unitFlag == 2 || p.unitFlag == 3,
               "unitFlag must be 0, 2 or 3");
  if (p.disableGemv)
    call.requireFeature(Feature::CanDisableGemv, "disableGemv");
  if (p.m == 0 || p.n == 0 || p.k == 0)
    return;

  const int64_t mFractals = divideUp(p.m, 16), nFractals = divideUp(p.n, 16),
                kFractals = divideUp(p.k * a.bits, 8 * kBlock);
  const int64_t kPitch =
      p.kDirectionAlign && a.type == F32 ? roundUp(kFractals, 2) : kFractals;
  // With one row, A is a flat vector.
  const bool isGemv = p.m == 1 && !p.disableGemv;
  Task task = {{{}, a, p.m, kPitch * kFractal, isGemv ? kBlock : kFractal},
               {{}, b, p.n, kFractal, nFractals * kFractal},
               c.type,
               p.k,
               core.registers.hf32TiesTowardZero};
  if (call.chip.has(Feature::L0AIsNZ) && !isGemv)
    task.a = {{}, a, p.m, kFractal, mFractals * kFractal};
  task.a.start = call.read("the left matrix", a,
                           run(isGemv ? kBlock : kFractal)
                               .repeated(kFractals, task.a.kStep)
                               .repeated(mFractals, task.a.rowStep));
  task.b.start =
      call.read("the right matrix", b, run(kFractals * nFractals * kFractal));
  task.c = call.write("the result", c, run(mFractals * nFractals * 1024));

  const bool fromZero = p.cmatrixInitVal && !p.isBias;
  const TensorRef table = bias ? *bias
                               : TensorRef{.memory = Memory::BT,
                                           .type = c.type,
                                           .bytes = call.chip.size(Memory::BT)};
  if (!fromZero && (bias || p.cmatrixSource)) {
    // The page asks for 64 bytes, but the header asserts 128.
    call.checkPlace("the bias", table, Memory::BT, 128);
    call.require(table.type == c.type, "the bias must have the result's type");
    task.bias = call.read("the bias", table, run(nFractals * 64));
  }
  task.accumulates = !fromZero && !task.bias.data;
  call.record.updatesInPlace = task.accumulates;
  call.record.hf32 = core.registers.hf32 && a.type == F32;
  task.droppedBits = call.record.hf32 ? 23 - call.chip.hf32MantissaBits : 0;
  call.setAmounts(p.m, p.n, p.k);

  call.record.orderedInPipe = (p.m / 16) * (p.n / 16) >= 10;
  call.record.unitFlag = p.unitFlag != 0;
  core.registers.unitFlagRaised |= p.unitFlag == 3;
  if (call.record.unitFlag)
    core.finishQueued(PIPE_FIX);
  call.issue([=](const Context &context) { execute(context, task); });
}

} // namespace tilewright::sim

void AscendC::SetHF32Mode(bool enabled) {
  sim::Core::current().registers.hf32 = enabled;
}

void AscendC::SetHF32TransMode(bool towardZero) {
  sim::Core::current().registers.hf32TiesTowardZero = towardZero;
}
