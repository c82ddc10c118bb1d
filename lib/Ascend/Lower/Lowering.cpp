// What the lowering passes share.

#include "Ascend/Lower/Lowering.h"

#include "Target/ElementTypes.h"
#include "Target/Fractal.h"

#include "mlir/IR/Iterators.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::ascendc;
using namespace tilewright::asclower;

LocalTensorType asclower::storageOf(Type tile) {
  auto type = cast<RankedTensorType>(tile);
  Memory memory = asctile::memoryOf(tile);
  Type element = type.getElementType();
  if (element.isInteger(1))
    return LocalTensorType::get(
        memory, llvm::divideCeil(TileLayout::of(tile).size(), 8),
        IntegerType::get(tile.getContext(), 8));
  if (memory == Memory::UB)
    return LocalTensorType::get(memory, TileLayout::of(tile).size(), element);
  return LocalTensorType::get(memory, cubeStorageElements(type, memory),
                              cubeStorageElementType(element, memory));
}

/// Whether `type` is a tile that a buffer can hold.
static bool isStorable(Type type) {
  return asctile::isTile(type) && asctile::memoryOf(type) != Memory::Auto &&
         isComputed(getElementTypeOrSelf(type));
}

TensorTypeConverter::TensorTypeConverter() {
  addConversion([](Type type) -> Type {
    if (isStorable(type))
      return storageOf(type);
    if (asctile::isGlobal(type))
      return GlobalTensorType::get(type.getContext(),
                                   getElementTypeOrSelf(type));
    return type;
  });
  auto join = [](OpBuilder &builder, Type type, ValueRange inputs,
                 Location loc) -> Value {
    return UnrealizedConversionCastOp::create(builder, loc, type, inputs)
        .getResult(0);
  };
  addSourceMaterialization(join);
  addTargetMaterialization(join);
}

Value Lowering::lowered(Value value) {
  return rewriter.getRemappedValue(value);
}

Value Lowering::allocateFor(Value tile) {
  return create<LocalTensorAutoOp>(storageOf(tile.getType()));
}

LogicalResult Lowering::replace(ValueRange results) {
  if (!asctile::isMasked(op) || !LoweringRules::isOnVectorCore(op) ||
      getElementTypeOrSelf(op->getResult(0)).isInteger(1)) {
    rewriter.replaceOp(op, results);
    return success();
  }
  // A result that took several instructions is masked by copying it.
  return replaceWith(Opcode::Max, {results[0], results[0]});
}

LogicalResult Lowering::replaceWith(Opcode opcode, ValueRange inputs) {
  Value dst = allocateFor(op->getResult(0));
  Level2Op instruction = apply(opcode, dst, inputs, bufferType(dst).getSize());
  if (asctile::isMasked(op))
    instruction->setAttr(kMaskedAttrName, builder.getUnitAttr());
  rewriter.replaceOp(op, dst);
  return success();
}

LogicalResult Lowering::unsupported(Type element) {
  return op->emitError() << "'" << op->getName() << "' on " << element
                         << " is not supported on " << chip.name;
}

/// The memories of the tiles of `op`; none if one of them cannot be stored.
static SmallVector<Memory> memoriesOf(Operation *op) {
  SmallVector<Memory> memories;
  for (TypeRange types :
       {TypeRange(op->getOperands()), TypeRange(op->getResults())})
    for (Type type : types) {
      if (isStorable(type))
        memories.push_back(asctile::memoryOf(type));
      else if (isa<ShapedType>(type) && !asctile::isGlobal(type))
        return {};
    }
  return memories;
}

bool LoweringRules::isOnVectorCore(Operation *op) {
  SmallVector<Memory> memories = memoriesOf(op);
  return !memories.empty() && llvm::all_equal(memories) &&
         memories.front() == Memory::UB;
}

bool LoweringRules::isOnCubeCore(Operation *op) {
  return llvm::any_of(memoriesOf(op),
                      [](Memory memory) { return memory != Memory::UB; });
}

void LoweringRules::add(StringRef opName, Filter filter, Rule rule) {
  rules[opName].emplace_back(filter, std::move(rule));
}

void LoweringRules::add(StringRef opName, Opcode opcode) {
  add(opName, isOnVectorCore, [opcode](Operation *op, Lowering &lower) {
    if (Type element = getElementTypeOrSelf(op->getResult(0));
        element.isInteger(1))
      return lower.unsupported(element);
    return lower.replaceWith(
        opcode, llvm::map_to_vector(op->getOperands(), [&](Value operand) {
          return lower.lowered(operand);
        }));
  });
}

const LoweringRules::Rule *LoweringRules::ruleFor(Operation *op) const {
  auto found = rules.find(op->getName().getStringRef());
  if (found != rules.end())
    for (const auto &[filter, rule] : found->second)
      if (filter(op))
        return &rule;
  return nullptr;
}

namespace {

class RulePattern : public ConversionPattern {
public:
  using Body = std::function<void(Operation *, ConversionPatternRewriter &)>;

  RulePattern(const TypeConverter &converter, MLIRContext *context, Body body)
      : ConversionPattern(converter, MatchAnyOpTypeTag(), 1, context),
        body(std::move(body)) {
    setHasBoundedRewriteRecursion();
  }

  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<Value>,
                  ConversionPatternRewriter &rewriter) const override {
    body(op, rewriter);
    return success();
  }

private:
  Body body;
};

} // namespace

/// Why no rule takes `op`; empty if it does not work on tiles.
static std::string explainRefusal(Operation *op, bool hasRule) {
  std::string why;
  for (TypeRange types :
       {TypeRange(op->getOperands()), TypeRange(op->getResults())})
    for (Type type : types) {
      if (!asctile::isTile(type))
        continue;
      if (asctile::isTileIn(type, Memory::Auto))
        return "a tile has no location; run -asctile-resolve-locations first";
      if (!isStorable(type))
        return llvm::formatv("no buffer can hold {0}", type);
      if (!why.empty() && asctile::isTileIn(type, Memory::UB))
        continue;
      why = hasRule ? llvm::formatv(
                          "this pass has no instruction for it on {0}", type)
                          .str()
                    : "this pass has no instruction for it";
    }
  return why;
}

LogicalResult LoweringRules::applyTo(Operation *root) const {
  return failure(failed(applyWhereMatched(root)) ||
                 failed(reportWhatIsLeft(root)));
}

LogicalResult LoweringRules::reportWhatIsLeft(Operation *root) const {
  WalkResult left = root->walk([&](Operation *op) -> WalkResult {
    bool hasRule = rules.contains(op->getName().getStringRef());
    if (!hasRule && !(claims && claims(op)))
      return WalkResult::advance();
    std::string why = explainRefusal(op, hasRule);
    if (!why.empty())
      return emitError(op->getLoc())
             << "cannot lower '" << op->getName() << "': " << why;
    for (Type type : op->getResultTypes())
      if (isa<TensorType>(type) && !asctile::isGlobal(type))
        emitRemark(op->getLoc())
            << "'" << op->getName() << "' stays: " << type << " is no tile";
    return WalkResult::advance();
  });
  return failure(left.wasInterrupted());
}

LogicalResult LoweringRules::applyWhereMatched(Operation *root) const {
  // A tile that an earlier pass read in place would still get a buffer.
  bool hasWork = false;
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op->getNumResults() == 1 && isa<TensorType>(op->getResultTypes()[0]) &&
        isOpTriviallyDead(op))
      op->erase();
    else
      hasWork = hasWork || ruleFor(op);
  });
  if (!hasWork)
    return success();

  // After a rule's own error the rest is left, so that MLIR adds no second one.
  bool hasFailed = false;
  MLIRContext *context = root->getContext();
  ConversionTarget target(*context);
  target.markUnknownOpDynamicallyLegal(
      [&](Operation *op) { return hasFailed || !ruleFor(op); });
  TensorTypeConverter converter;
  BoundsAnalysis bounds;
  RewritePatternSet patterns(context);
  patterns.add<RulePattern>(
      converter, context,
      [&](Operation *op, ConversionPatternRewriter &rewriter) {
        Lowering lower(rewriter, op, bounds);
        if (failed((*ruleFor(op))(op, lower))) {
          hasFailed = true;
          rewriter.modifyOpInPlace(op, [] {});
        }
      });
  ConversionConfig config;
  config.listener = &bounds;
  config.allowPatternRollback = false;
  config.foldingMode = DialectConversionFoldingMode::Never;
  LogicalResult converted =
      applyPartialConversion(root, target, std::move(patterns), config);
  return failure(hasFailed || failed(converted));
}
