// Runs random integer programs, and checks every value that they compute
// against the bounds and alignment that the analysis claims for it.

#include "Analysis/BoundsAnalysis.h"
#include "Analysis/Index.h"
#include "Dialect/AscendC/AscendC.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/TypeSwitch.h"

#include <gtest/gtest.h>

#include <random>

using namespace mlir;
using namespace mlir::arith;
using namespace tilewright;

namespace {

constexpr unsigned kWidths[] = {8, 16, 32, 64};

/// A function with two parameters of each width, and a builder inside it.
class Program {
public:
  explicit Program(unsigned seed) : random(seed) {
    context()
        .loadDialect<ArithDialect, func::FuncDialect, scf::SCFDialect,
                     ascendc::AscendCDialect>();
    SmallVector<Type> types;
    for (unsigned width : kWidths)
      types.append(2, b.getIntegerType(width));
    function = func::FuncOp::create(b, "f", b.getFunctionType(types, {}));
    b.setInsertionPointToStart(function->addEntryBlock());
    llvm::append_range(visible, function->getArguments());
    visible.push_back(ascendc::GetBlockIdxOp::create(b, b.getI32Type()));
  }

  static MLIRContext &context() {
    static MLIRContext shared(MLIRContext::Threading::DISABLED);
    return shared;
  }

  uint64_t below(uint64_t count) { return random() % count; }

  /// Mostly small, round, or next to a limit of the type.
  APInt number(unsigned width) {
    uint64_t small = below(13) - 3;
    uint64_t choices[] = {small,      small,
                          small * 48, uint64_t{1} << below(width),
                          random(),   llvm::maxIntN(width) + small};
    return APInt(64, choices[below(std::size(choices))]).trunc(width);
  }

  Value constant(Type type, int64_t value) {
    return ConstantIntOp::create(b, type, value);
  }

  Value pick(Type type) {
    if (below(3) == 0)
      return constant(type, number(widthOf(type)).getSExtValue());
    Value value =
        visible[visible.size() - 1 - below(below(2) ? 4 : visible.size())];
    if (value.getType() == type)
      return value;
    if (widthOf(value.getType()) > widthOf(type))
      return TruncIOp::create(b, type, value);
    return below(4) ? Value(ExtSIOp::create(b, type, value))
                    : ExtUIOp::create(b, type, value);
  }

  void addOps(int count, int depth = 0) {
    while (count-- > 0)
      visible.push_back(newValue(b.getIntegerType(kWidths[below(4)]), depth));
  }

  std::mt19937_64 random;
  ImplicitLocOpBuilder b{UnknownLoc::get(&context()), &context()};
  OwningOpRef<func::FuncOp> function;
  SmallVector<Value> visible;

private:
  Value isLess(Value x, Value y) {
    return CmpIOp::create(b, CmpIPredicate::slt, x, y);
  }

  template <typename... Ops>
  Value oneOf(Value x, Value y) {
    StringRef names[] = {Ops::getOperationName()...};
    return b
        .create(b.getLoc(), b.getStringAttr(names[below(sizeof...(Ops))]),
                {x, y}, x.getType())
        ->getResult(0);
  }

  /// Fills a region, and yields a new value or a sum with a carried one.
  void fill(Block *block, Type type, ValueRange carried, int depth) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(block);
    size_t outside = visible.size();
    llvm::append_range(visible, block->getArguments());
    addOps(3, depth + 1);
    SmallVector<Value> yielded;
    for (size_t i = 0; i < std::max<size_t>(carried.size(), 1); ++i)
      yielded.push_back(carried.empty() || below(3) == 0
                            ? pick(type)
                            : oneOf<AddIOp, AddIOp, SubIOp>(
                                  carried[below(carried.size())], pick(type)));
    scf::YieldOp::create(b, yielded);
    visible.truncate(outside);
  }

  Value newValue(Type type, int depth) {
    Value x = pick(type), y = pick(type);
    switch (below(depth < 2 ? 12 : 10)) {
    case 0:
      return SelectOp::create(b, isLess(pick(type), y), x, pick(type));
    case 1: {
      // `//` and `%`, as the front end writes them.
      Value rest = RemSIOp::create(b, x, y);
      Value isLow = isLess(rest, constant(type, 0));
      if (below(2))
        return SelectOp::create(b, isLow, AddIOp::create(b, rest, y), rest);
      Value quotient = DivSIOp::create(b, x, y);
      return SelectOp::create(
          b, isLow, SubIOp::create(b, quotient, constant(type, 1)), quotient);
    }
    case 2:
    case 3:
      return oneOf<DivSIOp, DivUIOp, FloorDivSIOp, CeilDivSIOp, RemSIOp,
                   RemUIOp>(x, y);
    case 4:
      return oneOf<ShLIOp, ShRSIOp, ShRUIOp>(x, y);
    case 5:
    case 6:
      return oneOf<MinSIOp, MaxSIOp, AndIOp>(x, y);
    case 10: {
      auto branch = scf::IfOp::create(b, type, isLess(x, y), true, true);
      fill(branch.thenBlock(), type, {}, depth);
      fill(branch.elseBlock(), type, {}, depth);
      return branch.getResult(0);
    }
    case 11: {
      Value step = MaxSIOp::create(b, pick(type), constant(type, 1));
      Value initial[] = {pick(type), pick(type)};
      auto loop = scf::ForOp::create(b, x, y, step, initial,
                                     [](OpBuilder &, auto...) {});
      fill(loop.getBody(), type, loop.getRegionIterArgs(), depth);
      return loop.getResult(0);
    }
    default:
      return oneOf<AddIOp, SubIOp, MulIOp>(x, y);
    }
  }
};

/// A value, and whether the arithmetic of which it is the offset overflowed.
struct Number {
  APInt bits;
  bool overflowed = false;
};

/// Runs a program at one sample of its inputs, as tile IR defines each op.
class Sample {
public:
  using Check = function_ref<void(Value, const Number &)>;

  Sample(Program &program, Check check) : program(program), check(check) {
    for (Value parameter : program.function->getArguments())
      set(parameter, {program.number(widthOf(parameter.getType()))});
    run(program.function->front());
  }

  int64_t operator[](Value value) const {
    return values.at(value).bits.getSExtValue();
  }

private:
  void set(Value value, const Number &number) {
    values[value] = number;
    check(value, number);
  }

  void assign(ValueRange to, ValueRange from) {
    auto numbers =
        llvm::map_to_vector(from, [&](Value v) { return values[v]; });
    for (auto [value, number] : llvm::zip_equal(to, numbers))
      set(value, number);
  }

  void run(Block &block) {
    for (Operation &op : block)
      if (auto loop = dyn_cast<scf::ForOp>(op)) {
        runLoop(loop);
      } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
        Block &taken =
            op.getRegion((*this)[branch.getCondition()] ? 0 : 1).front();
        run(taken);
        assign(op.getResults(), taken.getTerminator()->getOperands());
      } else if (op.getNumResults() == 1) {
        set(op.getResult(0), compute(&op));
      }
  }

  /// A long loop is cut short, which is a run that its bounds allow too.
  void runLoop(scf::ForOp loop) {
    Number start = values[loop.getLowerBound()];
    for (Value bound : {loop.getUpperBound(), loop.getStep()})
      start.overflowed |= values[bound].overflowed;
    hasBadLoop |= start.overflowed;
    assign(loop.getRegionIterArgs(), loop.getInitArgs());
    bool isPastEnd = false;
    for (int trip = 0; trip < 5 && !isPastEnd &&
                       start.bits.slt(values[loop.getUpperBound()].bits);
         ++trip) {
      set(loop.getInductionVar(), start);
      run(*loop.getBody());
      assign(loop.getRegionIterArgs(), loop.getYieldedValues());
      start.bits = start.bits.sadd_ov(values[loop.getStep()].bits, isPastEnd);
    }
    assign(loop.getResults(), loop.getRegionIterArgs());
  }

  Number compute(Operation *op) {
    unsigned width = widthOf(op->getResult(0).getType());
    if (auto constant = dyn_cast<ConstantOp>(op))
      return {cast<IntegerAttr>(constant.getValue()).getValue()};
    if (isa<ascendc::GetBlockIdxOp>(op))
      return {APInt(width,
                    program.below(2) ? program.below(4) : 2 * kMaxBlocks - 1)};
    if (isa<SelectOp>(op)) {
      Number chosen =
          values[op->getOperand((*this)[op->getOperand(0)] ? 1 : 2)];
      for (Value option : op->getOperands().drop_front())
        chosen.overflowed |= values[option].overflowed;
      return chosen;
    }
    Number x = values[op->getOperand(0)], y = values[op->getOperands().back()];
    bool overflows = false;
    APInt bits = apply(op, x.bits, y.bits, width, overflows);
    bool endsOffset = isa<RemSIOp, RemUIOp, DivUIOp, ShRUIOp, AndIOp, TruncIOp,
                          ExtUIOp, CmpIOp>(op);
    return {bits, hasBadLoop || (!endsOffset && width >= 32 &&
                                 (overflows || x.overflowed || y.overflowed))};
  }

  static APInt apply(Operation *op, const APInt &x, const APInt &y,
                     unsigned width, bool &overflows) {
    using Rounding = APInt::Rounding;
    if (auto test = dyn_cast<CmpIOp>(op))
      return APInt(1, applyCmpPredicate(test.getPredicate(), x, y));
    if (isa<DivSIOp, DivUIOp, FloorDivSIOp, CeilDivSIOp, RemSIOp, RemUIOp>(
            op) &&
        y.isZero())
      return y;
    if (isa<DivSIOp, FloorDivSIOp, CeilDivSIOp>(op)) {
      overflows = x.isMinSignedValue() && y.isAllOnes();
      return llvm::APIntOps::RoundingSDiv(
          x, y,
          isa<DivSIOp>(op)       ? Rounding::TOWARD_ZERO
          : isa<CeilDivSIOp>(op) ? Rounding::UP
                                 : Rounding::DOWN);
    }
    return llvm::TypeSwitch<Operation *, APInt>(op)
        .Case([&](AddIOp) { return x.sadd_ov(y, overflows); })
        .Case([&](SubIOp) { return x.ssub_ov(y, overflows); })
        .Case([&](MulIOp) { return x.smul_ov(y, overflows); })
        .Case([&](ShLIOp) {
          overflows = x.shl(y).ashr(y) != x;
          return x.shl(y);
        })
        .Case([&](ShRSIOp) { return x.ashr(y); })
        .Case([&](ShRUIOp) { return x.lshr(y); })
        .Case([&](DivUIOp) { return x.udiv(y); })
        .Case([&](RemSIOp) { return x.srem(y); })
        .Case([&](RemUIOp) { return x.urem(y); })
        .Case([&](MinSIOp) { return llvm::APIntOps::smin(x, y); })
        .Case([&](MaxSIOp) { return llvm::APIntOps::smax(x, y); })
        .Case([&](AndIOp) { return x & y; })
        .Case([&](OrIOp) { return x | y; })
        .Case([&](XOrIOp) { return x ^ y; })
        .Case([&](ExtUIOp) { return x.zext(width); })
        .Case<ExtSIOp, TruncIOp>([&](auto) { return x.sextOrTrunc(width); });
  }

  Program &program;
  Check check;
  DenseMap<Value, Number> values;
  /// Import leaves no loop whose bounds overflow, so nothing is promised after
  /// one.
  bool hasBadLoop = false;
};

testing::AssertionResult holds(Bounds bounds, Value value, int64_t number) {
  uint64_t size = llvm::AbsoluteValue(number);
  if (bounds.low <= number && number <= bounds.high &&
      (bounds.divisor ? size % bounds.divisor == 0 : size == 0))
    return testing::AssertionSuccess();
  std::string text;
  llvm::raw_string_ostream out(text);
  value.printAsOperand(out, OpPrintingFlags());
  out << " is " << number << ", not a multiple of " << bounds.divisor << " in ["
      << bounds.low << ", " << bounds.high << "], in\n"
      << value.getParentRegion()->getParentOfType<func::FuncOp>();
  return testing::AssertionFailure() << text;
}

TEST(BoundsAnalysis, HoldsEveryValueOfRandomPrograms) {
  int64_t varying = 0, bounded = 0, aligned = 0;
  for (unsigned seed = 0; seed < 1500 && !HasFailure(); ++seed) {
    Program program(seed);
    program.addOps(12);
    func::ReturnOp::create(program.b);
    ASSERT_TRUE(succeeded(verify(*program.function)));
    BoundsAnalysis analysis;
    // The order of the questions decides where a loop is entered.
    if (seed % 2)
      analysis.ofOffset(program.visible.back());
    for (int sample = 0; sample < 12 && !HasFailure(); ++sample)
      Sample checked(program, [&](Value value, const Number &number) {
        int64_t actual = number.bits.getSExtValue();
        if (HasFailure())
          return;
        Bounds certain = analysis.of(value), offset = analysis.ofOffset(value);
        ASSERT_TRUE(holds(certain, value, actual)) << "seed " << seed;
        if (!number.overflowed) {
          ASSERT_TRUE(holds(offset, value, actual)) << "seed " << seed;
        }
        if (certain.isConstant())
          return;
        ++varying;
        bounded += certain.fits(widthOf(value.getType()) - 1);
        aligned += certain.divisor > 1;
      });
  }
  // An analysis that claims nothing would pass too.
  EXPECT_GT(bounded, varying / 10);
  EXPECT_GT(aligned, varying / 50);
}

/// What `Index` folds away must not change a result, even one that wraps.
TEST(Index, ComputesWhatUnfoldedArithmeticDoes) {
  for (unsigned seed = 0; seed < 500 && !HasFailure(); ++seed) {
    Program program(seed);
    ImplicitLocOpBuilder &b = program.b;
    program.addOps(4);
    Type type = b.getIntegerType(seed % 2 ? 32 : 64);
    BoundsAnalysis analysis;
    SmallVector<std::pair<Index, Value>> pairs;
    auto pick = [&] {
      if (!pairs.empty() && program.below(3))
        return pairs[program.below(pairs.size())];
      Value value = program.pick(type);
      return std::pair(Index::wrapping(b, b.getLoc(), value, analysis), value);
    };
    for (int step = 0; step < 4; ++step) {
      auto [i, x] = pick();
      auto [j, y] = pick();
      int64_t unit = 1 + program.below(48);
      Value by = program.constant(type, unit);
      auto test = [&, x = x, y = y](CmpIPredicate predicate) {
        return SelectOp::create(b, CmpIOp::create(b, predicate, x, y), x, by);
      };
      pairs.append(
          {{i + j, AddIOp::create(b, x, y)},
           {i - j, SubIOp::create(b, x, y)},
           {i * j, MulIOp::create(b, x, y)},
           {i / unit, DivUIOp::create(b, x, by)},
           {i % unit, RemUIOp::create(b, x, by)},
           {min(i, j), MinSIOp::create(b, x, y)},
           {max(i, j), MaxSIOp::create(b, x, y)},
           {Index::select(i < j, i, unit), test(CmpIPredicate::slt)},
           {Index::select(!(i <= j), i, unit), test(CmpIPredicate::sgt)},
           {Index::select(i.equals(j), i, unit), test(CmpIPredicate::eq)}});
      // A plain number has no type to wrap in.
      llvm::erase_if(pairs, [](auto &pair) { return !pair.first.getType(); });
    }
    auto folded = llvm::map_to_vector(pairs, [&](auto &pair) {
      return pair.first.materialize(b, b.getLoc(), type);
    });
    for (int sample = 0; sample < 8; ++sample) {
      Sample values(program, [](Value, const Number &) {});
      for (auto [value, pair] : llvm::zip(folded, pairs))
        ASSERT_EQ(values[value], values[pair.second]) << "seed " << seed;
    }
  }
}

/// An empty program, to write one case into.
struct Written : testing::Test, Program {
  Written() : Program(0) {}
  Value i32(int64_t value) { return constant(b.getI32Type(), value); }

  Value block = visible.back();
  BoundsAnalysis analysis;
};

TEST_F(Written, AHashMayWrapEvenBehindAnOffset) {
  Value product = MulIOp::create(b, block, i32(3 << 20));
  EXPECT_EQ(analysis.ofOffset(product).low, 0);
  EXPECT_EQ(analysis.ofOffset(product).divisor, 3u << 20);
  EXPECT_EQ(analysis.of(product).low, INT32_MIN);
  EXPECT_EQ(analysis.of(product).divisor, 1u << 20);
  EXPECT_EQ(analysis.ofOffset(RemSIOp::create(b, product, i32(7))).low, -6);
}

TEST_F(Written, ACarriedOffsetKeepsItsSignAndAlignment) {
  auto body = [&](OpBuilder &, Location, Value, ValueRange carried) {
    scf::YieldOp::create(b, Value(AddIOp::create(b, carried[0], i32(144))));
  };
  auto loop = scf::ForOp::create(b, i32(0), i32(4), i32(1), i32(96), body);
  Bounds carried = analysis.ofOffset(loop.getRegionIterArg(0));
  EXPECT_EQ(carried.low, 96);
  EXPECT_EQ(carried.high, INT32_MAX);
  EXPECT_EQ(carried.divisor, 48u);
}

TEST_F(Written, AChainOfAnyLengthIsFollowedIfAskedInOrder) {
  Value sum = block, one = i32(1);
  for (int step = 1; step <= 100'000; ++step) {
    sum = AddIOp::create(b, MaxSIOp::create(b, sum, sum), one);
    ASSERT_EQ(analysis.of(sum).low, step);
  }
  // Asked first about its end, it gives up and does not overflow the stack.
  EXPECT_EQ(BoundsAnalysis().of(sum).low, INT32_MIN);
}

TEST_F(Written, WhatTheRewriterErasesIsForgotten) {
  IRRewriter rewriter(&context(), &analysis);
  for (int64_t limit = 1; limit < 50; ++limit) {
    auto least = MinSIOp::create(b, block, i32(limit));
    EXPECT_EQ(analysis.of(least).high, limit);
    rewriter.eraseOp(least);
  }
}

} // namespace
