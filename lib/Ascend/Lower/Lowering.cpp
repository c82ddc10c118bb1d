// What the lowering passes share.

#include "Ascend/Lower/Rules.h"

#include "Support/Ops.h"
#include "Target/ElementTypes.h"
#include "Target/Fractal.h"
#include "Transforms/Rewrites.h"

#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/DialectConversion.h"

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
  Type element = getElementTypeOrSelf(type);
  return asctile::isTile(type) && asctile::memoryOf(type) != Memory::Auto &&
         (isComputed(element) || (element.isFloat() && dtypeOf(element)));
}

Type asclower::loweredType(Type type) {
  if (asctile::isGlobal(type))
    return GlobalTensorType::get(type.getContext(), getElementTypeOrSelf(type));
  return isStorable(type) ? storageOf(type) : type;
}

Value asclower::joinedFrom(Value value) {
  auto cast = value.getDefiningOp<UnrealizedConversionCastOp>();
  return cast && cast.getNumOperands() == 1 && cast.getNumResults() == 1
             ? cast.getOperand(0)
             : Value();
}

Value asclower::join(Value value, Type type) {
  for (Value known : {value, joinedFrom(value)})
    if (known && known.getType() == type)
      return known;
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  for (Operation &next : llvm::make_range(builder.getInsertionPoint(),
                                          builder.getBlock()->end())) {
    if (!isa<UnrealizedConversionCastOp>(next))
      break;
    for (Value known : next.getResults())
      if (known.getType() == type && joinedFrom(known) == value)
        return known;
  }
  return UnrealizedConversionCastOp::create(builder, value.getLoc(), type,
                                            value)
      .getResult(0);
}

void asclower::dropNeedlessJoins(Operation *root) {
  reconcileUnrealizedCasts(collect<UnrealizedConversionCastOp>(root));
}

Value Lowering::allocateFor(Value tile) {
  return create<LocalTensorAutoOp>(storageOf(tile.getType()));
}

LogicalResult Lowering::erase() {
  IRRewriter(builder).eraseOp(op);
  return success();
}

LogicalResult Lowering::finish(Value result) {
  op->getResult(0).replaceAllUsesWith(join(result, op->getResultTypes()[0]));
  return erase();
}

LogicalResult Lowering::replace(Value result) {
  if (!asctile::isMasked(op) || !isOnVectorCore(op) || !isBuffer(result) ||
      getElementTypeOrSelf(op->getResult(0)).isInteger(1))
    return finish(result);
  // A result that took several instructions is masked by copying it.
  return replaceWith(Opcode::Max, {result, result});
}

LogicalResult Lowering::replaceWith(Opcode opcode, ValueRange inputs) {
  Value dst = allocateFor(op->getResult(0));
  Level2Op instruction = apply(opcode, dst, inputs, bufferType(dst).getSize());
  if (asctile::isMasked(op))
    instruction->setAttr(kMaskedAttrName, builder.getUnitAttr());
  return finish(dst);
}

LogicalResult Lowering::unsupported(Type element) {
  return ascendc::unsupported(op, "'", op->getName(), "' on ", element);
}

/// The types of the operands and results of `op`, but for scalars and pointers.
static SmallVector<Type> tilesOf(Operation *op) {
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  llvm::erase_if(types, [](Type type) {
    return !isa<ShapedType>(type) || asctile::isGlobal(type);
  });
  return types;
}

static bool isInUB(Type tile) { return asctile::isTileIn(tile, Memory::UB); }

bool asclower::isOnVectorCore(Operation *op) {
  SmallVector<Type> tiles = tilesOf(op);
  return !tiles.empty() && llvm::all_of(tiles, isStorable) &&
         llvm::all_of(tiles, isInUB);
}

bool asclower::isOnCubeCore(Operation *op) {
  SmallVector<Type> tiles = tilesOf(op);
  return llvm::all_of(tiles, isStorable) && !llvm::all_of(tiles, isInUB);
}

LogicalResult LoweringRules::toInstruction(Opcode opcode, Operation *op,
                                           Lowering &lower) {
  if (Value result = applyToRepeatedOperand(lower, op, opcode))
    return lower.replace(result);
  return lower.replaceWith(
      opcode, llvm::map_to_vector(op->getOperands(), Lowering::lowered));
}

const LoweringRules::Rule *LoweringRules::ruleFor(Operation *op) const {
  auto found = rules.find(op->getName().getStringRef());
  if (found != rules.end())
    for (const Rule &rule : found->second)
      if (rule.filter(op))
        return &rule;
  return nullptr;
}

/// Why no rule takes `op`; empty if it does not work on tiles.
static std::string explainRefusal(Operation *op, bool hasRule) {
  std::string why;
  for (Type type : tilesOf(op)) {
    if (!asctile::isTile(type))
      continue;
    if (asctile::isTileIn(type, Memory::Auto))
      return "a tile has no location; run -asctile-resolve-locations first";
    if (!isStorable(type))
      return llvm::formatv("no buffer can hold {0}", type);
    if (!why.empty() && isInUB(type))
      continue;
    why = hasRule ? llvm::formatv("this pass has no instruction for it on {0}",
                                  type)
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
  return tryEach(root, [&](Operation *op) -> LogicalResult {
    bool hasRule = rules.contains(op->getName().getStringRef());
    if (!hasRule && !(claims && claims(op)))
      return success();
    std::string why = explainRefusal(op, hasRule);
    if (!why.empty())
      return emitError(op->getLoc())
             << "cannot lower '" << op->getName() << "': " << why;
    for (Type type : op->getResultTypes())
      if (isa<TensorType>(type) && !asctile::isGlobal(type))
        emitRemark(op->getLoc())
            << "'" << op->getName() << "' stays: " << type << " is no tile";
    return success();
  });
}

LogicalResult LoweringRules::applyWhereMatched(Operation *root) const {
  // A tile that an earlier pass read in place would still get a buffer.
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op->getNumResults() == 1 && isa<TensorType>(op->getResultTypes()[0]) &&
        isOpTriviallyDead(op))
      op->erase();
  });
  SmallVector<std::pair<Operation *, const Rule *>> work;
  root->walk([&](Operation *op) {
    if (const Rule *rule = ruleFor(op))
      work.emplace_back(op, rule);
  });
  BoundsAnalysis bounds;
  for (auto [op, rule] : work) {
    OpBuilder builder(op, &bounds);
    Lowering lower(builder, op, &bounds);
    for (Type tile : tilesOf(op)) {
      Type element = getElementTypeOrSelf(tile);
      if ((element.isInteger(1) && rule->takes != Takes::Anything) ||
          (element.isF64() && rule->takes == Takes::Computable))
        return lower.unsupported(element);
    }
    if (failed(rule->body(op, lower)))
      return failure();
  }
  if (!work.empty())
    dropNeedlessJoins(root);
  return success();
}
