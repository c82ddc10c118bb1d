// Builds each vector call that the chip lacks from calls that it has, with the
// same result. In order of preference: other instructions on the same type, a
// wider type that holds every value, and a loop on the scalar unit.

#include "Ascend/Lower/Rules.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#define GEN_PASS_DEF_LEGALIZEPASS
#include "Ascend/Lower/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

namespace {

/// The scalar unit fills fewer elements sooner than the copies can start.
constexpr int64_t kFewestForDoubling = 64;

/// The ops with which the scalar unit does an instruction to one element.
constexpr struct {
  Opcode ofTensors, withScalar;
  StringLiteral onIntegers, onFloats = "";
} kScalarForms[] = {
    {Opcode::Add, Opcode::Adds, "arith.addi", "arith.addf"},
    {Opcode::Sub, Opcode::Subs, "arith.subi", "arith.subf"},
    {Opcode::Mul, Opcode::Muls, "arith.muli", "arith.mulf"},
    {Opcode::Div, Opcode::Divs, "arith.divsi", "arith.divf"},
    {Opcode::Max, Opcode::Maxs, "arith.maxsi", "arith.maximumf"},
    {Opcode::Min, Opcode::Mins, "arith.minsi", "arith.minimumf"},
    {Opcode::ShiftLeft, Opcode::ShiftLeft, "arith.shli"},
    {Opcode::ShiftRight, Opcode::ShiftRight, "arith.shrsi"},
};

/// Only integers, reductions and Duplicate, which needs no op, get here.
Value onScalars(CallBuilder &build, Opcode opcode, ValueRange inputs) {
  Type type = inputs.front().getType();
  for (const auto &form : kScalarForms)
    if (opcode == form.ofTensors || opcode == form.withScalar) {
      StringRef name = type.isFloat() ? form.onFloats : form.onIntegers;
      OperationState state(build.loc, name, inputs, type);
      return build.builder.create(state)->getResult(0);
    }
  return inputs.front();
}

class Level2Builder {
public:
  Level2Builder(CallBuilder &build, Level2Op op)
      : build(build), opcode(op.getOpcode()), dst(op.getDst()),
        inputs(op.getInputs()), element(elementOf(dst)),
        count(build.index(op.getCount())
                  .within(0, bufferType(dst).getCapacity())) {}

  LogicalResult emit();

private:
  bool emitSameType();
  bool emitFill();
  void emitRootOfSubnormals();
  void emitOnHalfWords();
  void emitWidened(Type wide);

  CallBuilder &build;
  Opcode opcode;
  Value dst;
  SmallVector<Value> inputs;
  Type element;
  Index count;
};

LogicalResult Level2Builder::emit() {
  using enum Opcode;
  if (element.isF64() && opcode != Duplicate)
    return failure();
  if (emitSameType())
    return success();
  bool onlyChooses = llvm::is_contained({Max, Min, Maxs, Mins}, opcode);
  bool divides = opcode == Div || opcode == Divs;
  if (element.isBF16() || isCheaperInF32(build.chip, opcode, element))
    emitWidened(build.builder.getF32Type());
  else if (llvm::is_contained({Exp, Ln, Sqrt, Rsqrt}, opcode))
    return failure();
  else if (element.isInteger(8) && onlyChooses)
    emitWidened(build.builder.getF16Type());
  else if (element.isInteger(8) &&
           (!divides || hasLevel2(build.chip, Div, build.integerType(2))))
    emitWidened(build.integerType(2));
  else
    build.mapOnScalarUnit("'" + stringifyOpcode(opcode).lower() + "'", dst,
                          inputs, count, [&](Index, ValueRange scalars) {
                            return onScalars(build, opcode, scalars);
                          });
  return success();
}

bool Level2Builder::emitSameType() {
  using enum Opcode;
  auto filled = [&](Value scalar) {
    return build.compute(Duplicate, scalar, count);
  };
  switch (opcode) {
  case And:
  case Or:
  case Not:
    emitOnHalfWords();
    return true;
  case Duplicate:
    return emitFill();
  case Subs: {
    Value negated =
        element.isFloat()
            ? build.builder.createOrFold<arith::NegFOp>(build.loc, inputs[1])
            : build.builder.createOrFold<arith::SubIOp>(
                  build.loc, build.constant(element, 0), inputs[1]);
    build.apply(Adds, dst, {inputs[0], negated}, count);
    return true;
  }
  case Divs:
    if (!hasLevel2(build.chip, Div, element))
      return false;
    build.apply(Div, dst, {inputs[0], filled(inputs[1])}, count);
    return true;
  case Sqrt:
    if (element.isF32())
      emitRootOfSubnormals();
    return element.isF32();
  case Relu:
    build.apply(Maxs, dst, {inputs[0], build.constant(element, 0)}, count);
    return true;
  case Abs:
    if (element.isFloat())
      return false;
    build.apply(
        Max, dst,
        {inputs[0],
         build.compute(Muls, {inputs[0], build.constant(element, -1)}, count)},
        count);
    return true;
  default:
    return false;
  }
}

/// A fill may run on to the end of its block, which belongs to the same row.
bool Level2Builder::emitFill() {
  Value scalar = inputs[0];
  if (element.isInteger(8)) {
    Type pair = build.integerType(2);
    Value byte =
        build.builder.createOrFold<arith::ExtUIOp>(build.loc, pair, scalar);
    inputs[0] = build.builder.createOrFold<arith::MulIOp>(
        build.loc, byte, build.constant(pair, 0x0101));
    emitOnHalfWords();
    return true;
  }
  if (APInt bits;
      matchPattern(scalar, m_ConstantInt(&bits)) && bits.isSplat(16)) {
    inputs[0] =
        build.constant(build.integerType(2), bits.trunc(16).getSExtValue());
    emitOnHalfWords();
    return true;
  }
  // The scalar unit fills one block, and each copy doubles that.
  int64_t block = perBlock(element);
  if (count.highest() < kFewestForDoubling)
    return false;
  build.forEachApart(min(count, block), 1,
                     [&](Index k) { build.set(dst, k, scalar); });
  for (int64_t done = block; done < count.highest(); done *= 2)
    build.when(count > done, [&] {
      Value to = build.view(dst, done, done), from = build.view(dst, 0, done);
      build.copyBlocks(to, from, min(count - done, done));
    });
  return true;
}

/// Of the plain root and that of the scaled argument, the greater is right.
void Level2Builder::emitRootOfSubnormals() {
  using enum Opcode;
  auto with = [&](Opcode step, Value x, float number) {
    return build.computeWith(step, x, number, count);
  };
  auto root = [&](Value to, Value x) {
    build.apply(Sqrt, to, x, count)
        ->setAttr(kMayFlushAttrName, build.builder.getUnitAttr());
    return to;
  };
  Value scaled = with(Muls, with(Mins, inputs[0], 0x1p-126f), 0x1p24f);
  Value ofSmall = with(Muls, root(scaled, scaled), 0x1p-12f);
  build.apply(Max, dst, {root(dst, inputs[0]), ofSmall}, count);
}

void Level2Builder::emitOnHalfWords() {
  Type halfWord = build.integerType(2);
  for (Value &input : inputs)
    if (isBuffer(input))
      input = build.reinterpret(input, halfWord);
  build.apply(opcode, build.reinterpret(dst, halfWord), inputs,
              ceilDiv(count * bytesOf(element), 2));
}

// A bf16 sum, product or quotient rounds twice this way, to the same result as
// once: f32 has more than twice its digits.
void Level2Builder::emitWidened(Type wide) {
  for (Value &input : inputs)
    input = isBuffer(input) ? build.cast(input, wide, count)
                            : build.convert(input, wide);
  Value result = inputs[0];
  Level2Op call = build.apply(opcode, result, inputs, count);
  if (element.isF16())
    call->setAttr(kMayFlushAttrName, build.builder.getUnitAttr());
  // A cast would saturate where the narrow op wraps.
  if (wide.isInteger())
    for (Opcode shift : {Opcode::ShiftLeft, Opcode::ShiftRight})
      build.apply(shift, result, {result, build.constant(wide, 8)}, count);
  build.castInto(dst, result, count);
}

/// What `legalize` did with a call. It has reported a refusal.
enum class Outcome : uint8_t { Kept, Replaced, Refused };
using enum Outcome;

Outcome refuse(Operation *op, auto... what) {
  (void)unsupported(op, what...);
  return Refused;
}

Outcome legalize(CallBuilder &build, Level2Op op) {
  Opcode opcode = op.getOpcode();
  Type element = elementOf(op.getDst());
  bool losesSubnormals = opcode == Opcode::Sqrt && element.isF32() &&
                         build.chip.has(Feature::FlushesSubnormals) &&
                         !op->hasAttr(kMayFlushAttrName);
  if (hasLevel2(build.chip, opcode, element) && !losesSubnormals &&
      !isCheaperInF32(build.chip, opcode, element))
    return Kept;
  if (failed(Level2Builder(build, op).emit()))
    return refuse(op, "'" + stringifyOpcode(opcode).lower() + "' on ", element);
  return Replaced;
}

/// Goes through a float that holds the source exactly, or that loses only what
/// the second step would saturate, or round away in the same direction.
Outcome legalize(CallBuilder &build, CastL2Op op) {
  Type from = elementOf(op.getSrc()), to = elementOf(op.getDst());
  if (build.chip.has(Conversion::Cast, from, to))
    return Kept;
  Type f16 = build.builder.getF16Type(), f32 = build.builder.getF32Type();
  Type middle;
  if ((from.isInteger(8) && !to.isF16()) ||
      (from.isInteger(16) && to.isInteger(8)))
    middle = f16;
  else if (bytesOf(from) == 2 || (from.isInteger(32) && to.isF16()))
    middle = f32;
  if (!middle || middle == from || middle == to ||
      !build.chip.has(Conversion::Cast, middle, to))
    return refuse(op, "a cast from ", from, " to ", to);
  RoundMode mode = op.getMode() == RoundMode::CAST_NONE ? RoundMode::CAST_RINT
                                                        : op.getMode();
  Index count = build.index(op.getCount());
  build.castInto(op.getDst(), build.cast(op.getSrc(), middle, count, mode),
                 count, mode);
  return Replaced;
}

/// Combines `units` runs of `unit` elements into the first run of `dst`, by
/// halves.
void foldInto(CallBuilder &build, Opcode opcode, Value dst, Value src,
              int64_t units, int64_t unit) {
  if (units == 1)
    return build.copyBlocks(dst, src, unit);
  Value work =
      units > 2 ? build.allocate((units + 1) / 2 * unit, elementOf(src)) : dst;
  if (units % 2 != 0)
    build.copyBlocks(build.view(work, units / 2 * unit, unit),
                     build.view(src, units / 2 * unit, unit), unit);
  for (; units > 1; src = work) {
    int64_t count = units / 2 * unit;
    units -= units / 2;
    Value to = units == 1 ? dst : build.view(work, 0, count);
    Value first = build.view(src, 0, count);
    build.apply(opcode, to, {first, build.view(src, units * unit, count)},
                count);
  }
}

Outcome legalize(CallBuilder &build, ReduceOp op) {
  if (op.getShape().size() != 2 ||
      hasAxisReduction(build.chip, op.getKind(), elementOf(op.getSrc())))
    return Kept;
  Opcode opcode = opcodeOf(op.getKind());
  int64_t rows = op.getShape()[0], width = op.getShape()[1];
  Value dst = op.getDst(), src = op.getSrc();
  Type element = elementOf(src);
  int64_t block = perBlock(element), pitch = roundUp(width, block);
  if (op.getPattern() == ReducePattern::RA) {
    foldInto(build, opcode, dst, src, rows, pitch);
    return Replaced;
  }

  // Whole blocks fold into one. The scalar unit takes that, and the row's end.
  int64_t blocks = width / block;
  bool folds = blocks > 1 && hasLevel2(build.chip, opcode, element);
  build.remarkOnScalarUnit(
      folds ? "this reduction's last steps" : "this reduction", element);
  build.forEach(0, rows, 1, [&](Index row) {
    Value whole = build.view(src, row * pitch, width), head = whole;
    if (folds) {
      head = build.allocate(block, element);
      foldInto(build, opcode, head, whole, blocks, block);
    }
    auto combine = [&](Value from, int64_t begin, int64_t end) {
      build.forEach(begin, end, 1, [&](Index k) {
        Value soFar = build.get(dst, row);
        build.set(dst, row,
                  onScalars(build, opcode, {soFar, build.get(from, k)}));
      });
    };
    build.set(dst, row, build.get(head, 0));
    combine(head, 1, folds ? block : width);
    if (folds)
      combine(whole, blocks * block, width);
  });
  return Replaced;
}

Outcome legalize(CallBuilder &build, GatherL2Op op) {
  if (hasGather(build.chip, op.getSrc().getType()))
    return Kept;
  build.remarkOnScalarUnit("a gather", elementOf(op.getSrc()));
  Value offsets = build.reinterpret(op.getOffsets(), build.integerType(4));
  Index base = build.index(op.getBase());
  build.forEachApart(build.index(op.getCount()), 1, [&](Index k) {
    Index byte = base + build.index(build.get(offsets, k));
    build.set(op.getDst(), k,
              build.get(op.getSrc(), byte / bytesOf(elementOf(op.getSrc()))));
  });
  return Replaced;
}

/// The scalar unit counts through one block, and each addition doubles that.
Outcome legalize(CallBuilder &build, CreateVecIndexOp op) {
  Value dst = op.getDst(), first = op.getFirst();
  Type element = elementOf(dst);
  if (build.chip.has(Instruction::CreateVecIndex, element))
    return Kept;
  Index count =
      build.index(op.getCount()).within(0, bufferType(dst).getCapacity());
  bool doubles = hasLevel2(build.chip, Opcode::Adds, element);
  if (!doubles)
    build.remarkOnScalarUnit("a range", element);
  // A float counts from zero, so that each element is rounded once.
  build.forEachApart(
      doubles ? min(count, perBlock(element)) : count, 1, [&](Index k) {
        Value step = build.convert(build.value(k), element);
        build.set(dst, k,
                  element.isFloat()
                      ? step
                      : onScalars(build, Opcode::Add, {first, step}));
      });
  for (int64_t done = perBlock(element); doubles && done < count.highest();
       done *= 2)
    build.when(count > done, [&] {
      Value to = build.view(dst, done, done), from = build.view(dst, 0, done);
      build.apply(Opcode::Adds, to, {from, build.constant(element, done)},
                  min(count - done, done));
    });
  if (element.isFloat() && !matchPattern(first, m_AnyZeroFloat()))
    build.apply(Opcode::Adds, dst, {dst, first}, count);
  return Replaced;
}

/// Each core caches whole lines, so of two blocks' scalar stores to one line,
/// one is lost. A transfer from UB writes only its own bytes.
Outcome legalize(CallBuilder &build, GlobalTensorSetValueOp op) {
  Type element = op.getValue().getType();
  Value buffer = build.allocate(1, element);
  build.set(buffer, 0, op.getValue());
  build.create<DataCopyPadExtL2Op>(op.getTensor(), buffer, Index(1),
                                   Index(bytesOf(element)), Index(0), Index(0));
  return Replaced;
}

Outcome legalize(Operation *op, bool usesCube) {
  // A cube core has no UB to store through.
  if (isa<GlobalTensorSetValueOp>(op)) {
    auto core = op->getParentOfType<CoreRegionOp>();
    if (core ? core.getKind() == CoreKind::Cube : usesCube)
      return Kept;
  }
  return TypeSwitch<Operation *, Outcome>(op)
      .Case<Level2Op, CastL2Op, ReduceOp, GatherL2Op, CreateVecIndexOp,
            GlobalTensorSetValueOp>([&](auto call) {
        OpBuilder builder(op);
        CallBuilder build(builder, op);
        return legalize(build, call);
      })
      .Default(Kept);
}

} // namespace

TW_PASS(asclower, LegalizePass, func::FuncOp function) {
  bool usesCube = allocatesOnCube(function);
  // Each round leaves only calls that are nearer to the chip's own.
  for (bool changed = true; std::exchange(changed, false);)
    for (Operation *op : collect(function)) {
      Outcome outcome = legalize(op, usesCube);
      if (outcome == Refused)
        return failure();
      if (outcome == Replaced) {
        op->erase();
        changed = true;
      }
    }
  return success();
}
