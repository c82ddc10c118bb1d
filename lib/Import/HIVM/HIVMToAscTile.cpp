// Rewrites each function that holds `hivm` ops as tile IR: the function, its
// control flow and its vector ops.

#include "Analysis/GlobalOverlap.h"
#include "Import/HIVM/Converter.h"
#include "Transforms/LiftBuffers.h"
#include "Transforms/Rewrites.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

#define GEN_PASS_DEF_CONVERTHIVMTOASCTILE
#include "Import/Passes.h"

using namespace mlir;

namespace tilewright::hivm {
namespace {

constexpr unsigned kGlobalMemorySpace = 22;

bool isHIVMOp(Operation *op) {
  return isa_and_present<HIVMDialect>(op->getDialect());
}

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
    if (llvm::none_of(asctile::collect(function), isHIVMOp))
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
  if (succeeded(convertBlock(source.front())))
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
  for (Value operand : op->getOperands())
    if (!state.operands.emplace_back(operandOf(op, operand)))
      return failure();
  for (Type type : op->getResultTypes())
    if (!state.types.emplace_back(convertType(type)))
      return op->emitError("cannot be part of a hivm kernel: it makes ")
             << type;
  state.addAttributes(op->getAttrs());
  if (DenseElementsAttr elements; matchPattern(op, m_Constant(&elements)))
    state.attributes.set("value",
                         elements.reshape(cast<ShapedType>(state.types[0])));
  for (unsigned i = 0; i < op->getNumRegions(); ++i)
    state.addRegion();
  Operation *copy = builder.create(state);
  values.map(op->getResults(), copy->getResults());

  OpBuilder::InsertionGuard guard(builder);
  for (auto [from, to] : llvm::zip(op->getRegions(), copy->getRegions())) {
    if (from.empty())
      continue;
    if (!from.hasOneBlock())
      return op->emitError("cannot be part of a hivm kernel: it has branches");
    Block *block = builder.createBlock(&to);
    for (BlockArgument argument : from.getArguments()) {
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
  SmallVector<Value> inits;
  SmallVector<BlockArgument> carried, accumulated;
  for (auto [init, argument] :
       llvm::zip(loop.getInitArgs(), loop.getRegionIterArgs())) {
    bool inPlace = isAccumulated(argument);
    Value start = inPlace ? accumulatorOf(loop, init) : operandOf(loop, init);
    if (!start)
      return failure();
    (inPlace ? accumulated : carried).push_back(argument);
    if (inPlace) {
      values.map(argument, start);
      values.map(loop.getTiedLoopResult(argument), start);
    } else {
      inits.push_back(start);
    }
  }
  auto copy = scf::ForOp::create(
      builder, loop.getLoc(), values.lookup(loop.getLowerBound()),
      values.lookup(loop.getUpperBound()), values.lookup(loop.getStep()), inits,
      [](OpBuilder &, Location, Value, ValueRange) {});
  copy->setAttrs(loop->getAttrDictionary());
  values.map(loop.getInductionVar(), copy.getInductionVar());
  for (auto [index, argument] : llvm::enumerate(carried)) {
    values.map(argument, copy.getRegionIterArg(index));
    values.map(loop.getTiedLoopResult(argument), copy.getResult(index));
  }

  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(copy.getBody());
  for (Operation &op : loop.getBody()->without_terminator())
    if (failed(convertOp(&op)))
      return failure();
  Operation *yield = loop.getBody()->getTerminator();
  for (BlockArgument argument : accumulated)
    if (values.lookupOrNull(loop.getTiedLoopYieldedValue(argument)->get()) !=
        values.lookup(argument))
      return yield->emitError(
          "must yield the accumulator that the loop carries");
  SmallVector<Value> yielded;
  for (BlockArgument argument : carried)
    if (!yielded.emplace_back(
            operandOf(yield, loop.getTiedLoopYieldedValue(argument)->get())))
      return failure();
  scf::YieldOp::create(builder, yield->getLoc(), yielded);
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
