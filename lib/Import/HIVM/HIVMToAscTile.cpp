// Rewrites each function that holds `hivm` ops as tile IR: the function, its
// control flow and its vector ops.

#include "Analysis/GlobalOverlap.h"
#include "Import/HIVM/Converter.h"
#include "Support/Ops.h"
#include "Transforms/LiftBuffers.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/TypeSwitch.h"

#define GEN_PASS_DEF_CONVERTHIVMTOASCTILE
#include "Import/Passes.h"

using namespace mlir;

namespace tilewright::hivm {
namespace {

constexpr unsigned kGlobalMemorySpace = 22;

/// What passes note on an op. Any other attribute may change its meaning.
bool isPassTag(StringRef name) {
  return name == kCubeSliceCountAttrName ||
         name == "fixpipe_already_inserted" ||
         name.starts_with("op_to_tile_") || name.contains("_producer_to_fuse_");
}

/// A tensor becomes a UB tile; null if it has no static shape.
Type convertType(Type type) {
  if (!isa<ShapedType>(type))
    return type;
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return {};
  Type tile = asctile::tileType(tensor.getShape(), tensor.getElementType());
  return asctile::isTile(tile) ? tile : Type();
}

} // namespace

TW_PASS(asctile, ConvertHIVMToAscTile, ModuleOp module) {
  for (auto function : llvm::to_vector(module.getOps<func::FuncOp>())) {
    if (!anyWithin(function, isHIVMOp))
      continue;
    liftBuffersToTensors(function);
    if (failed(Converter(function).run()))
      return failure();
    function.erase();
  }
  return success();
}

TileBuilder Converter::builderFor(Operation *op) {
  TileBuilder b(op);
  b.restoreInsertionPoint(builder.saveInsertionPoint());
  return b;
}

LogicalResult Converter::run() {
  if (source.getNumResults() || !source.getBody().hasOneBlock())
    return source.emitError("a hivm kernel has one block and no results; write "
                            "results to a memref parameter");
  if (!source.symbolKnownUseEmpty(source->getParentOp()))
    return source.emitError("a hivm kernel cannot be called, since its arrays "
                            "become pointers");
  SmallVector<Type> types(source.getArgumentTypes());
  for (Type &type : types)
    if (auto array = dyn_cast<ShapedType>(type))
      type = UnrankedMemRefType::get(
          array.getElementType(),
          builder.getI64IntegerAttr(kGlobalMemorySpace));

  auto target = cast<func::FuncOp>(builder.cloneWithoutRegions(*source));
  target.setType(builder.getFunctionType(types, {}));
  Block *body = target.addEntryBlock();
  builder.setInsertionPointToStart(body);
  for (auto [parameter, pointer] :
       llvm::zip(source.getArguments(), body->getArguments())) {
    pointer.setLoc(parameter.getLoc());
    values.map(parameter, pointer);
    auto array = dyn_cast<ShapedType>(parameter.getType());
    if (!array)
      continue;
    // A launch may have found one array given twice.
    if (!target.getArgAttr(pointer.getArgNumber(), asctile::kAliasGroup))
      target.setArgAttr(pointer.getArgNumber(), asctile::kNoAlias,
                        builder.getUnitAttr());
    addParameter(parameter, pointer);
  }
  // Tile IR has rules that `hivm` lacks, and breaking one is the user's error.
  if (succeeded(convertBlock(source.front())) && succeeded(verify(target)))
    return success();
  target.erase();
  return failure();
}

LogicalResult Converter::convertBlock(Block &block) {
  return success(llvm::all_of(
      block, [&](Operation &op) { return succeeded(convertOp(&op)); }));
}

LogicalResult Converter::convertOp(Operation *op) {
  if (isHIVMOp(op))
    for (NamedAttribute attribute : op->getDiscardableAttrs())
      if (StringRef name = attribute.getName(); !isPassTag(name))
        return emitError(op->getLoc())
               << "this '" << op->getName() << "' takes no attribute '" << name
               << "'";
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](LoadOp load) { return convertLoad(load); })
      .Case<StoreOp, FixpipeOp>([&](auto) { return convertCopyOut(op); })
      .Case([&](MmadL1Op mmad) { return convertMmad(mmad); })
      .Case([&](scf::ForOp loop) { return convertLoop(loop); })
      // Each user makes the tile that it needs.
      .Case([](tensor::EmptyOp) { return success(); })
      .Case<memref::SubViewOp, memref::ReinterpretCastOp, memref::CastOp,
            memref::DimOp, tensor::DimOp, tensor::ExtractSliceOp,
            tensor::InsertSliceOp, bufferization::ToTensorOp>(
          [&](auto) { return convertView(op); })
      .Case<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
          [&](auto) { return convertReshape(op); })
      .Case([](memref::AllocOp alloc) {
        return alloc.emitError(
            "an on-chip memref must be written in one block, "
            "and read only there or in regions within it");
      })
      .Default([&](Operation *) {
        return isHIVMOp(op) ? convertVectorOp(op) : cloneOp(op);
      });
}

Value Converter::operandOf(Operation *user, Value value) {
  Type type = convertType(value.getType());
  if (type && value.getDefiningOp<tensor::EmptyOp>())
    return asctile::EmptyOp::create(builder, value.getLoc(), type);
  Value converted =
      type && !views.contains(value) ? values.lookupOrNull(value) : Value();
  if (!converted || isa<BaseMemRefType>(converted.getType())) {
    user->emitError("needs an on-chip tensor of static shape, but got ")
        << value.getType();
    return {};
  }
  return asctile::isTileIn(converted, Memory::L0C)
             ? builderFor(user).copy(converted, Memory::UB)
             : converted;
}

LogicalResult Converter::convertReshape(Operation *op) {
  Value tile = operandOf(op, op->getOperand(0));
  Type type = convertType(op->getResultTypes()[0]);
  if (!tile)
    return failure();
  if (!type)
    return op->emitError("must give a static shape of rank 1 or more");
  values.map(op->getResult(0),
             builderFor(op).make<asctile::ReshapeOp>(type, tile));
  return success();
}

LogicalResult Converter::cloneOp(Operation *op) {
  OperationState state(op->getLoc(), op->getName());
  for (OpOperand &use : op->getOpOperands())
    if (!uncarried.contains(&use) &&
        !state.operands.emplace_back(operandOf(op, use.get())))
      return failure();
  auto isNew = [&](Value value) { return !values.contains(value); };
  auto results = llvm::filter_to_vector(op->getResults(), isNew);
  for (Value result : results)
    if (!state.types.emplace_back(convertType(result.getType())))
      return op->emitError("cannot be part of a hivm kernel: it makes ")
             << result.getType();
  state.addAttributes(op->getAttrs());
  if (DenseElementsAttr elements; matchPattern(op, m_Constant(&elements)))
    state.attributes.set("value",
                         elements.reshape(cast<ShapedType>(state.types[0])));
  for (unsigned i = 0; i < op->getNumRegions(); ++i)
    state.addRegion();
  Operation *copy = builder.create(state);
  values.map(results, copy->getResults());

  OpBuilder::InsertionGuard guard(builder);
  for (auto [from, to] : llvm::zip(op->getRegions(), copy->getRegions())) {
    if (from.empty())
      continue;
    if (!from.hasOneBlock())
      return op->emitError("cannot be part of a hivm kernel: it has branches");
    Block *block = builder.createBlock(&to);
    for (BlockArgument argument :
         llvm::filter_to_vector(from.getArguments(), isNew)) {
      Type type = convertType(argument.getType());
      if (!type)
        return op->emitError("cannot carry ") << argument.getType();
      values.map(argument, block->addArgument(type, argument.getLoc()));
    }
    if (failed(convertBlock(from.front())))
      return failure();
  }
  return success();
}

/// An accumulator changes in place, so the new loop does not carry it.
LogicalResult Converter::convertLoop(scf::ForOp loop) {
  auto sums = llvm::filter_to_vector(loop.getRegionIterArgs(), isAccumulated);
  for (BlockArgument sum : sums) {
    Value start = accumulatorOf(loop, loop.getTiedLoopInit(sum)->get());
    if (!start)
      return failure();
    values.map(sum, start);
    values.map(loop.getTiedLoopResult(sum), start);
    uncarried.insert(loop.getTiedLoopInit(sum));
    uncarried.insert(loop.getTiedLoopYieldedValue(sum));
  }
  if (failed(cloneOp(loop)))
    return failure();
  for (BlockArgument sum : sums)
    if (OpOperand *last = loop.getTiedLoopYieldedValue(sum);
        values.lookupOrNull(last->get()) != values.lookup(sum))
      return last->getOwner()->emitError(
          "must yield the accumulator that the loop carries");
  return success();
}

LogicalResult Converter::convertVectorOp(Operation *op) {
  TileBuilder b = builderFor(op);
  Type type =
      op->getNumResults() ? convertType(op->getResultTypes()[0]) : Type();
  if (!type)
    return op->emitError("must write an on-chip tensor of static shape");
  SmallVector<Value> in;
  for (Value operand : op->getOperands().drop_back()) {
    Value tile = operandOf(op, operand);
    if (!tile)
      return failure();
    if (!asctile::isTile(tile))
      tile = b.make<asctile::SplatOp>(
          asctile::withElement(type, tile.getType()), tile);
    in.push_back(tile);
  }

  Value x = in.front(), y = in.back();
  Value result =
      TypeSwitch<Operation *, Value>(op)
          .Case([&](VAddOp) { return b.add(x, y); })
          .Case([&](VSubOp) { return b.sub(x, y); })
          .Case([&](VMulOp) { return b.mul(x, y); })
          .Case([&](VDivOp) { return b.div(x, y); })
          .Case([&](VMaxOp) { return b.max(x, y); })
          .Case([&](VExpOp) { return b.make<math::ExpOp>(x); })
          .Case([&](VBrcOp) {
            return b.createOrFold<asctile::BroadcastOp>(type, x);
          })
          .Case([&](VCastOp cast) {
            asctile::RoundMode mode = asctile::resolveRoundMode(
                *asctile::symbolizeRoundMode(
                    stringifyEnum(cast.getRoundMode())),
                getElementTypeOrSelf(x), getElementTypeOrSelf(type));
            return b.make<asctile::CastOp>(type, mode, x);
          })
          .Case([&](VReduceOp reduce) {
            StringRef kind = stringifyEnum(reduce.getKind());
            auto dims = llvm::to_vector_of<int32_t>(reduce.getReduceDims());
            return b.make<asctile::ReduceOp>(
                type, *asctile::symbolizeReduceKind(kind), x,
                b.getI32ArrayAttr(dims));
          })
          .Case([&](VCmpOp compare) {
            std::string mode = stringifyEnum(compare.getCompareMode()).upper();
            return b.make<asctile::CmpOp>(
                type, *asctile::symbolizeCompareMode(mode), x, y);
          });
  values.map(op->getResult(0), result);
  return success();
}

} // namespace tilewright::hivm
