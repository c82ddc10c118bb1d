// Replaces each storage dtype by the signless integer that holds its bits. Most
// ops only move those; the few that read them as numbers get conversions.

#include "Dialect/AscTile/Debugging.h"
#include "Dialect/AscTile/ElementOps.h"
#include "Import/Float8Factors.h"
#include "Target/Chip.h"
#include "Transforms/Expr.h"
#include "Transforms/Rewrites.h"
#include "Transforms/StorageFormats.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#define GEN_PASS_DEF_LOWERSTORAGETYPES
#include "Import/Passes.h"

using namespace mlir;

namespace tilewright::asctile {
namespace {

Type elementOf(Type type) {
  return isa<TensorType, BaseMemRefType>(type) ? getElementTypeOrSelf(type)
                                               : type;
}

std::optional<DType> storageOf(Type type) {
  std::optional<DType> dtype = dtypeOf(elementOf(type));
  return dtype && isStorage(*dtype) ? dtype : std::nullopt;
}

Type bitsTypeOf(Type type) {
  std::optional<DType> dtype = storageOf(type);
  if (!dtype)
    return type;
  Type element = elementOf(type);
  Type bits = IntegerType::get(type.getContext(), infoOf(*dtype).bits);
  return type.replace([&](Type part) { return part == element ? bits : part; });
}

bool isReinterpretation(Operation *op) {
  return isa<UnrealizedConversionCastOp, tensor::BitcastOp, arith::BitcastOp>(
             op) &&
         op->getNumOperands() == 1 && op->getNumResults() == 1 &&
         bitsTypeOf(op->getOperand(0).getType()) ==
             bitsTypeOf(op->getResult(0).getType());
}

std::optional<ReduceKind> kindOfUnsignedReduction(Operation *op) {
  if (!isa<ReduceOp, ReduceAs1dOp>(op) ||
      !elementOf(op->getOperand(0).getType()).isUnsignedInteger())
    return std::nullopt;
  return op->getAttrOfType<ReduceKindAttr>("kind").getValue();
}

/// Unsigned sums and products count too: signed ones have the same bits.
bool onlyMovesBits(Operation *op) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return isa<DenseElementsAttr, FloatAttr>(constant.getValue());
  if (std::optional<ReduceKind> kind = kindOfUnsignedReduction(op))
    return kind != ReduceKind::Max && kind != ReduceKind::Min;
  if (auto kind = tileAtomicKindOf(op);
      kind ? kind == AtomicKind::Add : isa<CumSumOp>(op))
    return elementOf(op->getOperand(0).getType()).isUnsignedInteger();
  if (auto update = dyn_cast<AtomicUpdateOp>(op))
    return update.getType().isUnsignedInteger() &&
           update.getKind().value_or(AtomicKind::Add) == AtomicKind::Add;
  if (auto access = ElementAccess::of(op))
    return !access->kind;
  if (isa<CountMaskOp, BitwiseMaskOp>(op))
    return llvm::none_of(op->getOperandTypes(), storageOf);
  return isa_and_present<func::FuncDialect, scf::SCFDialect,
                         tensor::TensorDialect>(op->getDialect()) ||
         isa<TensorOp, DimOp, LoadOp, StoreOp, GetValueOp, SetValueOp, GatherOp,
             ScatterOp, CopyOp, SplatOp, EmptyOp, ReshapeOp, BroadcastOp,
             TransposeOp, SliceOp, InsertOp, ConcatOp, ReindexOp, SelectOp,
             SelectLanesOp, arith::SelectOp, CubeGroupOp, VectorGroupOp,
             CVStrategyOp, YieldOp>(op);
}

/// An op that reads or makes a storage dtype, and its types from before.
struct Use {
  /// The casts of `arith` name a type's sign in the op.
  explicit Use(Operation *op) : op(op), types(op->getOperandTypes()) {
    using namespace arith;
    llvm::append_range(types, op->getResultTypes());
    if (auto cast = dyn_cast<CastOp>(op))
      mode = cast.getMode();
    else if (isa<ExtFOp, FPToSIOp, FPToUIOp>(op))
      mode = RoundMode::Default;
    else if (isa<TruncFOp, SIToFPOp, UIToFPOp, ExtUIOp>(op) &&
             !op->hasAttr("roundingmode"))
      mode = RoundMode::Rint;
    if (!isa<ExtUIOp, UIToFPOp, FPToUIOp>(op) ||
        (!isTile(types[0]) && llvm::none_of(types, storageOf)))
      return;
    Type &bits = types[isa<FPToUIOp>(op)];
    if (isComputed(elementOf(bits)) && widthOf(bits) > 1)
      bits = IntegerType::get(op->getContext(), widthOf(bits),
                              IntegerType::Unsigned);
  }

  Operation *op;
  SmallVector<Type> types;
  /// If the op is a cast.
  std::optional<RoundMode> mode;
};

bool isInCubeInput(Type type) {
  return isTileIn(type, Memory::L1) || isTileIn(type, Memory::L0A) ||
         isTileIn(type, Memory::L0B);
}

LogicalResult check(const Use &use, Type type) {
  Operation *op = use.op;
  Type element = elementOf(type);
  std::optional<DType> dtype = storageOf(type);
  if (!dtype && element.isInteger() && !element.isSignlessInteger())
    return emitError(op->getLoc()) << element << " is none of the dtypes "
                                   << listDTypes(&DTypeInfo::name);
  if (!dtype)
    return success();
  if (isTile(type) && !isTileIn(type, Memory::UB) &&
      !isTileIn(type, Memory::Auto) &&
      !(isFloat8(element) && isInCubeInput(type)))
    return emitError(op->getLoc())
           << "a tile of " << element << " must be in UB"
           << (isFloat8(element) ? ", L1, L0A or L0B" : "") << ", but is in "
           << stringifyMemory(memoryOf(type));
  if (onlyMovesBits(op) || isReinterpretation(op) || use.mode ||
      kindOfUnsignedReduction(op) || !float8FactorsOf(op).empty() ||
      isa<PrintOp, DumpTensorOp>(op))
    return success();
  DType computed = infoOf(*dtype).computedIn;
  InFlightDiagnostic error = emitError(op->getLoc())
                             << op->getName().getStringRef()
                             << " does not work on " << element;
  if (sizeOf(computed) == sizeOf(*dtype))
    return error << "; tensor.bitcast it to " << nameOf(computed)
                 << ", which the unsigned ops of arith take";
  return error << ", which is only stored and converted; asctile.cast it to "
               << nameOf(computed) << " first";
}

/// Factors that have been widened no longer need their place in the cube.
void retype(Operation *op, bool freesFactors) {
  auto typeFor = [&](Type type) -> Type {
    bool isFreed = freesFactors && storageOf(type) && isInCubeInput(type);
    return bitsTypeOf(isFreed ? withMemory(type, Memory::Auto) : type);
  };
  auto retypeAll = [&](ValueRange values) {
    for (Value value : values)
      value.setType(typeFor(value.getType()));
  };
  if (auto constant = dyn_cast<arith::ConstantOp>(op);
      constant && storageOf(constant.getType())) {
    Type type = typeFor(constant.getType());
    if (auto real = dyn_cast<FloatAttr>(constant.getValue()))
      constant.setValueAttr(
          IntegerAttr::get(type, real.getValue().bitcastToAPInt()));
    else
      constant.setValueAttr(cast<DenseElementsAttr>(constant.getValue())
                                .bitcast(getElementTypeOrSelf(type))
                                .reshape(cast<ShapedType>(type)));
  }
  retypeAll(op->getResults());
  for (Region &region : op->getRegions())
    for (Block &block : region)
      retypeAll(block.getArguments());
  if (auto function = dyn_cast<func::FuncOp>(op))
    function.setType(function.getFunctionType().clone(
        llvm::map_to_vector(function.getArgumentTypes(), typeFor),
        llvm::map_to_vector(function.getResultTypes(), typeFor)));
}

/// Flipping the sign bit turns unsigned order into signed order. A scalar's sum
/// could be taken for an offset, which does not wrap.
void reduceInSignedOrder(Operation *op, TileBuilder &b) {
  auto flipped = [&](Value value) {
    formula::Expr x(b, value), sign = llvm::minIntN(x.width());
    return (isTile(value) ? x + sign : x ^ sign).value;
  };
  op->setOperand(0, flipped(op->getOperand(0)));
  b.setInsertionPointAfter(op);
  Value result = flipped(op->getResult(0));
  op->getResult(0).replaceAllUsesExcept(result, result.getDefiningOp());
}

/// No dtype holds a `ui64`, so its format says how to read the bits.
void markUnsigned(Operation *print, unsigned index, TileBuilder &b) {
  SmallVector<Attribute> formats;
  for (unsigned i = 0; i < print->getNumOperands(); ++i)
    formats.push_back(b.getStringAttr(formatOf(print, i) +
                                      (i == index ? kUnsignedSuffix : "")));
  if (isa<DumpTensorOp>(print) && !print->hasAttr(kFormats)) {
    b.setInsertionPointAfter(print);
    PrintOp::create(b, b.getStrArrayAttr({"\n"}), ValueRange());
  }
  print->setAttr(kFormats, b.getArrayAttr(formats));
}

void lower(const Use &use, const Chip *chip) {
  Operation *op = use.op;
  auto elements = llvm::map_to_vector(use.types, elementOf);
  TileBuilder b(op);
  if (use.mode)
    return replace(op, convertBits(b, op->getOperand(0), elements[0],
                                   elements[1], *use.mode, chip));
  if (isa<ReduceOp, ReduceAs1dOp>(op))
    return reduceInSignedOrder(op, b);
  if (isa<MatmulOp, MatmulAccOp>(op))
    return op->setAttr(kStoredAs, b.getTypeArrayAttr(ArrayRef(elements).slice(
                                      isa<MatmulAccOp>(op), 2)));
  if (!isa<PrintOp, DumpTensorOp>(op))
    return replace(op, op->getOperand(0));
  for (auto [operand, element] : llvm::zip(op->getOpOperands(), elements))
    if (element.isUnsignedInteger(64))
      markUnsigned(op, operand.getOperandNumber(), b);
    else if (storageOf(element) && isGlobal(operand.get()))
      op->setAttr(kStoredAs, TypeAttr::get(element));
    else if (storageOf(element))
      operand.set(decode(b, operand.get(), element));
}

} // namespace

TW_PASS(asctile, LowerStorageTypes, Operation *root) {
  const Chip *chip = forChip ? &Chip::of(root) : nullptr;
  bool widens = !chip || !chip->has(Instruction::MmadFactor,
                                    Float8E5M2Type::get(root->getContext()));
  if (widens)
    widenFloat8Factors(root);
  SmallVector<Use> uses;
  bool isAnyMasked = false;
  for (Operation *op : collect(root)) {
    Use use(op);
    for (Type type : use.types)
      if (failed(check(use, type)))
        return failure();
    if (llvm::none_of(use.types, storageOf) ||
        (onlyMovesBits(op) && !isReinterpretation(op)))
      continue;
    isAnyMasked |= enclosingMask(op) != nullptr;
    uses.push_back(std::move(use));
  }
  // A mask applies to the kernel's arithmetic, and not to a conversion's.
  if (isAnyMasked && failed(inlineMasks(root)))
    return failure();
  root->walk([&](Operation *op) { retype(op, widens); });
  for (const Use &use : uses)
    lower(use, chip);
  return success();
}

} // namespace tilewright::asctile
