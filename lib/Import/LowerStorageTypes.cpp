// Replaces each storage dtype by the signless integer that holds its bits. Most
// ops only move those; the few that read them as numbers get conversions.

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
  return isa<UnrealizedConversionCastOp, tensor::BitcastOp>(op) &&
         op->getNumOperands() == 1 && op->getNumResults() == 1 &&
         bitsTypeOf(op->getOperand(0).getType()) ==
             bitsTypeOf(op->getResult(0).getType());
}

bool onlyMovesBits(Operation *op) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return isa<DenseElementsAttr>(constant.getValue());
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

LogicalResult check(Operation *op, Type type) {
  Type element = elementOf(type);
  std::optional<DType> dtype = storageOf(type);
  if (!dtype && element.isInteger() && !element.isSignlessInteger())
    return emitError(op->getLoc()) << element << " is none of the dtypes "
                                   << listDTypes(&DTypeInfo::name);
  if (!dtype)
    return success();
  StringRef wide = nameOf(infoOf(*dtype).computedIn);
  if (isTile(type) && !isTileIn(type, Memory::UB) &&
      !isTileIn(type, Memory::Auto))
    return emitError(op->getLoc())
           << "a tile of " << element << " must be in UB, but is in "
           << stringifyMemory(memoryOf(type));
  if (onlyMovesBits(op) || isReinterpretation(op) ||
      isa<CastOp, PrintOp, DumpTensorOp>(op))
    return success();
  return emitError(op->getLoc())
         << op->getName().getStringRef() << " does not work on " << element
         << ", which is only stored and converted; asctile.cast it to " << wide
         << " first";
}

void retype(Operation *op) {
  auto retypeAll = [](ValueRange values) {
    for (Value value : values)
      value.setType(bitsTypeOf(value.getType()));
  };
  if (auto constant = dyn_cast<arith::ConstantOp>(op);
      constant && storageOf(constant.getType()))
    constant.setValueAttr(
        cast<DenseElementsAttr>(constant.getValue())
            .bitcast(elementOf(bitsTypeOf(constant.getType()))));
  retypeAll(op->getResults());
  for (Region &region : op->getRegions())
    for (Block &block : region)
      retypeAll(block.getArguments());
  if (auto function = dyn_cast<func::FuncOp>(op))
    function.setType(function.getFunctionType().clone(
        llvm::map_to_vector(function.getArgumentTypes(), bitsTypeOf),
        llvm::map_to_vector(function.getResultTypes(), bitsTypeOf)));
}

/// An op that reads or makes a storage dtype, and its types from before.
struct Use {
  Operation *op;
  SmallVector<Type> types;
};

Value convert(TileBuilder &b, Value tile, Type from, Type to, RoundMode mode,
              bool viaHalf) {
  if (from == to)
    return tile;
  mode = resolveRoundMode(mode, from, to);
  Type f16 = b.getF16Type();
  if (viaHalf && from.isUnsignedInteger(8))
    tile = b.make<arith::UIToFPOp>(withElement(tile.getType(), f16), tile);
  else if (std::optional<DType> source = storageOf(from))
    tile = decode(b, tile, *source);
  if (viaHalf && to.isUnsignedInteger(8)) {
    // f16 rounds only those whole numbers that saturate anyway.
    if (!getElementTypeOrSelf(tile).isF16() || mode != RoundMode::Trunc)
      tile = b.convert(b.convert(tile, b.getI16Type(), mode), f16);
    return b.make<arith::FPToUIOp>(withElement(tile.getType(), b.getI8Type()),
                                   tile);
  }
  std::optional<DType> target = storageOf(to);
  return target ? encode(b, tile, *target, mode) : b.convert(tile, to, mode);
}

void lower(Operation *op, ArrayRef<Type> types, bool viaHalf) {
  TileBuilder b(op);
  if (auto cast = dyn_cast<CastOp>(op))
    return replace(op, convert(b, cast.getSource(), elementOf(types[0]),
                               elementOf(types[1]), cast.getMode(), viaHalf));
  if (!isa<PrintOp, DumpTensorOp>(op))
    return replace(op, op->getOperand(0));
  for (auto [operand, type] : llvm::zip(op->getOpOperands(), types)) {
    std::optional<DType> dtype = storageOf(type);
    if (dtype && isGlobal(type))
      op->setAttr(kStoredAs, TypeAttr::get(elementOf(type)));
    else if (dtype)
      operand.set(decode(b, operand.get(), *dtype));
  }
}

} // namespace

TW_PASS(asctile, LowerStorageTypes, Operation *root) {
  SmallVector<Use> uses;
  bool isAnyMasked = false;
  for (Operation *op : collect(root)) {
    SmallVector<Type> types(op->getOperandTypes());
    llvm::append_range(types, op->getResultTypes());
    if (llvm::any_of(types, [&](Type type) { return failed(check(op, type)); }))
      return failure();
    if (llvm::none_of(types, storageOf) ||
        (onlyMovesBits(op) && !isReinterpretation(op)))
      continue;
    isAnyMasked |= enclosingMask(op) != nullptr;
    uses.push_back({op, std::move(types)});
  }
  // A mask applies to the kernel's arithmetic, and not to a conversion's.
  if (isAnyMasked && failed(inlineMasks(root)))
    return failure();
  root->walk(retype);
  for (const Use &use : uses)
    lower(use.op, use.types, viaHalf);
  return success();
}

} // namespace tilewright::asctile
