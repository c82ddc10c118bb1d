// Does on pairs of i32 tiles what the chip cannot do on a tile of i64.

#include "Ascend/Simplify/Moves.h"
#include "Ascend/Simplify/Wide.h"
#include "Dialect/AscTile/WordOps.h"
#include "Target/Chip.h"
#include "Transforms/Rewrites.h"
#include "Transforms/ScalarForms.h"

#include "llvm/ADT/TypeSwitch.h"

#define GEN_PASS_DEF_SPLITWORDS
#include "Ascend/Simplify/Passes.h"

using namespace mlir;
using namespace tilewright::formula;

namespace tilewright::asctile {
namespace {

bool isWide(Value value) {
  return isTileIn(value, Memory::UB) &&
         getElementTypeOrSelf(value).isInteger(64);
}

bool isInWords(Value value) { return value.getDefiningOp<FromWordsOp>(); }

class Splitter {
public:
  explicit Splitter(Operation *op)
      : op(op), b(op),
        hasArithmetic(Chip::of(op).has(Instruction::Add, b.getI64Type())) {}

  /// What replaces the op, or null.
  Value run();

private:
  /// Of a tile, or of a scalar spread over the op's tile.
  Wide wordsOf(Value value);
  Wide operand(unsigned index) { return wordsOf(op->getOperand(index)); }
  Value join(Wide x) {
    return b.make<FromWordsOp>(op->getResult(0).getType(), x.low.value,
                               x.high.value);
  }
  Value move();
  Value narrow();
  Wide shifted(Shift kind);
  std::optional<Wide> arithmetic();
  std::optional<Wide> logic();

  Operation *op;
  TileBuilder b;
  bool hasArithmetic;
};

Wide Splitter::wordsOf(Value value) {
  Type i32 = b.getI32Type();
  if (auto words = value.getDefiningOp<FromWordsOp>())
    return {{b, words.getLow()}, {b, words.getHigh()}};
  if (auto widening = value.getDefiningOp<CastOp>();
      widening && getElementTypeOrSelf(widening.getSource()) == i32 &&
      isTileIn(widening.getSource(), Memory::UB))
    return Wide::signExtended({b, widening.getSource()});
  Type type =
      withElement((isTile(value) ? value : op->getResult(0)).getType(), i32);
  OpFoldResult splat = isTile(value) ? matchSplat(value) : value;
  if (!splat)
    return {{b, b.make<WordOp>(type, value, /*high=*/false)},
            {b, b.make<WordOp>(type, value, /*high=*/true)}};
  auto spread = [&](Value scalar) {
    return Expr(b, b.make<SplatOp>(type, b.convertScalar(scalar, i32)));
  };
  Value whole = b.scalar(splat);
  return {spread(whole), spread(b.createOrFold<arith::ShRSIOp>(
                             whole, b.scalar(whole.getType(), 32)))};
}

Value Splitter::move() {
  SmallVector<Value> lows, highs;
  for (Value tile : movedBy(op)) {
    Wide words = wordsOf(tile);
    lows.push_back(words.low.value);
    highs.push_back(words.high.value);
  }
  return join({{b, moveAlike(b, op, lows)}, {b, moveAlike(b, op, highs)}});
}

Value Splitter::narrow() {
  Wide x = operand(0);
  auto sign = x.high.value.getDefiningOp<ShRSOp>();
  bool fits = sign && sign.getSource() == x.low.value &&
              getConstantIntValue(sign.getScalar()) == 31;
  return (fits ? x.low : saturate(x)).value;
}

Wide Splitter::shifted(Shift kind) {
  Value count = op->getOperand(1);
  if (OpFoldResult splat = isTile(count) ? matchSplat(count) : count)
    return shift(kind, operand(0), b.scalar(splat));
  return shift(kind, operand(0), operand(1));
}

std::optional<Wide> Splitter::arithmetic() {
  using namespace arith;
  auto zero = [&] { return wordsOf(b.scalar(b.getI64Type(), 0)); };
  auto isLess = [](Wide x, Wide y) { return compare(CompareMode::LT, x, y); };
  auto extreme = [&](bool isMax, Expr (*isBelow)(Wide, Wide), Wide y) {
    Wide x = operand(0);
    return select(isBelow(x, y), isMax ? y : x, isMax ? x : y);
  };
  return TypeSwitch<Operation *, std::optional<Wide>>(op)
      .Case<AddIOp, AddSOp>([&](auto) { return operand(0) + operand(1); })
      .Case<SubIOp, SubSOp>([&](auto) { return operand(0) - operand(1); })
      .Case<MulIOp, MulSOp>([&](auto) { return operand(0) * operand(1); })
      .Case<DivSIOp, DivSOp, RemSIOp, DivUIOp, RemUIOp>([&](auto) {
        Wide x = operand(0), y = operand(1);
        Division done =
            isa<DivUIOp, RemUIOp>(op) ? divideWithoutSign(x, y) : divide(x, y);
        return isa<RemSIOp, RemUIOp>(op) ? done.rest : done.quotient;
      })
      .Case<MaxSIOp, MaxSOp, MinSIOp, MinSOp>([&](auto) {
        return extreme(isa<MaxSIOp, MaxSOp>(op), isLess, operand(1));
      })
      .Case<MaxUIOp, MinUIOp>([&](auto) {
        return extreme(isa<MaxUIOp>(op), isBelowWithoutSign, operand(1));
      })
      .Case([&](ReluOp) { return extreme(/*isMax=*/true, isLess, zero()); })
      .Case([&](math::AbsIOp) {
        Wide x = operand(0);
        return select(x.high < 0, zero() - x, x);
      })
      .Case<ShLIOp, ShLSOp>([&](auto) { return shifted(Shift::Left); })
      .Case<ShRSIOp, ShRSOp>([&](auto) { return shifted(Shift::Right); })
      .Case([&](ShRUIOp) { return shifted(Shift::RightWithoutSign); })
      .Case([&](ArangeOp range) {
        Type i32 = b.getI32Type();
        Value steps = b.make<ArangeOp>(withElement(range.getType(), i32),
                                       b.scalar(i32, 0));
        return Wide{{b, steps}, {b, b.full(steps.getType(), 0)}} +
               wordsOf(range.getStart());
      })
      .Default(std::nullopt);
}

std::optional<Wide> Splitter::logic() {
  if (!isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op))
    return std::nullopt;
  auto apply = [&](Expr x, Expr y) {
    return isa<arith::AndIOp>(op)  ? x & y
           : isa<arith::OrIOp>(op) ? x | y
                                   : x ^ y;
  };
  Wide x = operand(0), y = operand(1);
  return Wide{apply(x.low, y.low), apply(x.high, y.high)};
}

Value Splitter::run() {
  Value result = op->getResult(0);
  // What is in words stays so, which saves a join and a split.
  bool continues = !hasArithmetic && llvm::any_of(op->getOperands(), isInWords);
  if (isMove(op))
    return isWide(result) && (continues || needsGather(op)) ? move() : Value();
  if (!continues && typeOf(result).getNumElements() < kFewestForVectors / 2)
    return {};
  if (isa<CmpOp, CmpSOp>(op))
    return compare(cast<CompareModeAttr>(op->getAttr("mode")).getValue(),
                   operand(0), operand(1))
        .value;
  if (isa<CastOp>(op))
    return continues && getElementTypeOrSelf(result).isInteger(32) ? narrow()
                                                                   : Value();
  if (!isWide(result))
    return {};
  if (auto choice = dyn_cast<SelectOp>(op))
    return join(select({b, choice.getMask()}, operand(1), operand(2)));
  std::optional<Wide> words = hasArithmetic ? std::nullopt : arithmetic();
  if (!words && continues)
    words = logic();
  return words ? join(*words) : Value();
}

} // namespace

TW_PASS(asctile, SplitWords, Operation *root) {
  bool hasChanged = false;
  for (Operation *op : collectInOrder(root)) {
    if (op->getNumResults() != 1 || op->getNumRegions() > 0 ||
        !isTileIn(op->getResult(0), Memory::UB) || enclosingMask(op) ||
        !(isWide(op->getResult(0)) || llvm::any_of(op->getOperands(), isWide)))
      continue;
    if (Value result = Splitter(op).run()) {
      replace(op, result);
      hasChanged = true;
    }
  }
  if (hasChanged)
    useScalarForms(root);
  return success();
}

} // namespace tilewright::asctile
