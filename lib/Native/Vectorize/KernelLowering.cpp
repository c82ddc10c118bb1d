// Walks a tile kernel, and builds the function that replaces it.

#include "Native/Vectorize/KernelLowering.h"

#include "Analysis/Dependence.h"
#include "Dialect/ArmSME/ArmSME.h"
#include "Dialect/AscTile/Debugging.h"
#include "Dialect/AscTile/Elementwise.h"
#include "Dialect/AscTile/OrderOps.h"
#include "Dialect/AscTile/WaitOps.h"
#include "Dialect/AscendC/AscendC.h"
#include "Native/Vectorize/Numbers.h"
#include "Support/Remarks.h"
#include "Target/ElementTypes.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

#define GEN_PASS_DEF_CONVERTASCTILETOVECTORPASS
#include "Native/Passes.h"

using namespace mlir;
using namespace tilewright::asctile;

namespace tilewright::native {

/// A longer formula is cut, to bound the size of a loop and the recursion.
constexpr int64_t kCostliestFormula = 400;
/// Keeps every byte count far from overflow.
constexpr int64_t kLargestTile = int64_t(1) << 30;

static LogicalResult checkType(Type type, Location loc) {
  Type element = getElementTypeOrSelf(type);
  bool isKnown = element.isIndex() || isComputed(element);
  if (isa<ShapedType>(type))
    isKnown &= !element.isIndex() &&
               (isTile(type) || isGlobal(type) || isa<BaseMemRefType>(type));
  if (!isKnown)
    return emitError(loc) << "the cpu and sme targets have no type " << type;
  double count = 1;
  if (isTile(type))
    for (int64_t size : cast<ShapedType>(type).getShape())
      count *= double(size);
  if (count > kLargestTile)
    return emitError(loc) << "a tile may have at most " << kLargestTile
                          << " elements, but this is " << type;
  return success();
}

Indices KernelLowering::indicesOf(ValueRange values) {
  return llvm::map_to_vector<2>(values, [&](Value v) { return indexOf(v); });
}

/// Stores the formula of `value`, and with it those of its parts that later ops
/// use. Each of them would otherwise repeat most of the formula.
Tile KernelLowering::cutFormula(Value value, const Tile &tile) {
  Operation *last = value.getDefiningOp();
  SetVector<Value> parts;
  parts.insert(value);
  for (size_t next = 0; next < parts.size(); ++next) {
    Operation *op = parts[next].getDefiningOp();
    if (!op->hasTrait<OpTrait::Elementwise>())
      continue;
    for (Value operand : op->getOperands())
      if (isTile(operand) && operand.getParentBlock() == last->getBlock() &&
          !tileOf(operand)->operands.empty())
        parts.insert(operand);
  }
  Values kept;
  SmallVector<Tile> formulas{tile};
  for (Value part : llvm::drop_begin(parts)) {
    if (!isUsedAfter(part, last))
      continue;
    kept.push_back(part);
    formulas.push_back(tileOf(part));
  }
  SmallVector<Tile> stored = e.materializeTogether(formulas);
  for (auto [part, result] : llvm::zip(kept, llvm::drop_begin(stored)))
    tiles[part] = result;
  return stored.front();
}

void KernelLowering::define(Value value, Tile tile) {
  if (!deferred.contains(value)) {
    bool wasFormula = !tile->view, isLong = tile->cost > kCostliestFormula;
    if (isLong)
      tile = cutFormula(value, tile);
    // A transposed matmul operand stays a view, for the packing to sort out.
    else if (fusion.isReused(value) &&
             (!tile->view || isTileIn(value, Memory::UB)))
      tile = e.reusable(tile);
    if (wasFormula && tile->view)
      remarkDeclined(
          value.getLoc(), "fused",
          isLong ? "this tile is stored, since its formula has grown too long"
                 : "this tile is stored, since more than one loop reads it");
  }
  if (!tile->borrowed.empty() && !value.getDefiningOp<AccumulatorOp>())
    borrowers[value.getParentBlock()].push_back(value);
  tiles[value] = std::move(tile);
}

/// A tile is a value, so one that is read in place must be copied before its
/// memory changes. For an op with regions that happens before the whole op.
void KernelLowering::copyWhatWouldChange(Operation *op) {
  Block *parent = op->getBlock();
  if (borrowers[parent].empty() ||
      (op->getNumRegions() == 0 && !mightHaveEffect<MemoryEffects::Write>(op)))
    return;
  auto isStillNeeded = [&](Operation *user) {
    return !parent->findAncestorOpInBlock(*user)->isBeforeInBlock(op);
  };
  auto isChanged = [&](Operation *source) {
    if (isa<AccumulatorOp>(source))
      return mayChange(op, source->getResult(0));
    return mustKeepOrder(source, op);
  };
  llvm::erase_if(borrowers[parent], [&](Value value) {
    if (llvm::none_of(value.getUsers(), isStillNeeded))
      return true;
    if (llvm::none_of(tileOf(value)->borrowed, isChanged))
      return false;
    Tile copy = e.materialize(tileOf(value));
    tiles[value] = copy;
    return true;
  });
}

LogicalResult KernelLowering::lowerElementwise(Operation *op) {
  Value result = op->getResult(0);
  if (!isTile(result)) {
    Values operands = llvm::map_to_vector(
        op->getOperands(), [&](Value value) { return scalarOf(value); });
    scalars[result] = compute(e, op, operands);
    return success();
  }
  if (getElementTypeOrSelf(result).isF64() && hasAccuracy(op, Accuracy::Close))
    return op->emitError("the cpu and sme targets have no ")
           << op->getName().stripDialect() << " on tiles of f64";
  SmallVector<Tile> operands;
  for (Value operand : op->getOperands())
    operands.push_back(
        isTile(operand)
            ? tileOf(operand)
            : e.fill(shapeOf(result), operand.getType(), scalarOf(operand)));
  define(result, e.map(operands, getElementTypeOrSelf(result), costOf(op),
                       [this, op](ValueRange values, Point &) {
                         ImplicitLocOpBuilder b(op->getLoc(), e);
                         return compute(b, op, values);
                       }));
  return success();
}

/// If the accumulator's first use is a product, that spares it a pass of its
/// own.
void KernelLowering::lowerAccumulator(AccumulatorOp op) {
  TileData tile = *allocateProduct(e, op.getType());
  tile.borrowed = {op};
  Tile result = tiles[op] = makeTile(std::move(tile));
  View start = makeStartRow(e, result, tiles.lookup(op.getBias()));
  if (Operation *product = findFirstProduct(op))
    startRows[product] = start;
  else
    fillRows(e, result, start);
}

LogicalResult KernelLowering::lowerProduct(Operation *op) {
  if (failed(checkProduct(op)))
    return failure();
  Product product;
  Operation *home = op;
  if (auto matmul = dyn_cast<MatmulOp>(op)) {
    if (!tiles.contains(matmul))
      tiles[matmul] = allocateProduct(e, matmul.getType());
    product = {tileOf(matmul.getLhs()), tileOf(matmul.getRhs()), tileOf(matmul),
               matmul.getHf32(), /*accumulates=*/bool(matmul.getBias())};
    if (matmul.getBias())
      startRows[op] = makeStartRow(e, product.result, tileOf(matmul.getBias()));
  } else {
    auto update = cast<MatmulAccOp>(op);
    product = {tileOf(update.getLhs()), tileOf(update.getRhs()),
               tileOf(update.getAcc()), update.getHf32(), /*accumulates=*/true};
    home = update.getAcc().getDefiningOp();
  }
  if (auto found = startRows.find(op); found != startRows.end()) {
    product.startRow = found->second;
    for (Operation *loop = op->getParentOp(); loop != home->getParentOp();
         loop = loop->getParentOp())
      product.isFirst = product.isFirst && iterations[loop].isFirst;
  }
  if (auto found = epilogues.find(op); found != epilogues.end()) {
    product.epilogue = found->second;
    for (Operation *loop = op; loop != found->second.producer;) {
      loop = loop->getParentOp();
      product.isFinal = product.isFinal && iterations[loop].isLast;
    }
  }
  multiply(e, product);
  return success();
}

/// Does what the loop's first and last iterations would have done.
void KernelLowering::finishEmptyLoop(scf::ForOp loop) {
  Operation *product = findOnlyProduct(loop);
  Value accumulator = product->getOperand(0);
  if (startRows.contains(product) &&
      loop->getBlock() == accumulator.getParentBlock())
    fillRows(e, tileOf(accumulator), startRows.at(product));
  if (auto found = epilogues.find(product);
      found != epilogues.end() && found->second.producer == loop)
    found->second.run(e, found->second.box);
}

/// The chain is only formulas, so it can be defined before the product has run.
LogicalResult KernelLowering::lowerWithEpilogue(Operation *producer,
                                                const EpilogueChain &chain) {
  if (auto matmul = dyn_cast<MatmulOp>(producer))
    tiles[matmul] = allocateProduct(e, matmul.getType());
  deferred.insert_range(chain.dependents);
  for (Operation *op : chain.between)
    if (failed(lower(op)))
      return failure();
  for (Value dependent : chain.dependents)
    if (dependent.getDefiningOp()->hasTrait<OpTrait::Elementwise>())
      remarkDone(dependent.getLoc(), "fused",
                 "this is done as the product leaves the registers");
  e.setLoc(chain.store->getLoc());
  Epilogue &epilogue = epilogues[chain.product] = prepareStore(chain.store);
  epilogue.producer = producer;
  epilogue.isLastUse = chain.isLastUse;
  return lower(producer);
}

LogicalResult KernelLowering::lower(Operation *op) {
  e.setLoc(op->getLoc());
  for (Type type : op->getResultTypes())
    if (failed(checkType(type, op->getLoc())))
      return failure();
  if (op->hasAttr("distrib"))
    return op->emitOpError("still has `distrib`; run native-merge-sub-blocks");
  if (Tile tile = lowerShapeOp(op)) {
    define(op->getResult(0), tile);
    return success();
  }

  LogicalResult result = success();
  auto setScalar = [&](Value value) { scalars[op->getResult(0)] = value; };
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](scf::ForOp loop) { result = lowerFor(loop); })
      .Case([&](scf::WhileOp loop) { result = lowerWhile(loop); })
      .Case<scf::IfOp, scf::IndexSwitchOp, scf::ExecuteRegionOp>(
          [&](auto) { result = lowerBranches(op); })
      .Case([&](ascendc::GetBlockIdxOp) { setScalar(block); })
      .Case([&](ascendc::GetBlockNumOp) { setScalar(blockCount); })
      .Case([&](TensorOp tensor) { lowerTensor(tensor); })
      .Case([&](asctile::DimOp dim) {
        setScalar(e.integer(globals.at(dim.getGlobal()).sizes[dim.getIndex()],
                            dim.getType()));
      })
      .Case([&](LoadOp load) { lowerLoad(load); })
      .Case<StoreOp, StoreFixpipeOp>([&](auto) {
        if (!tileOf(op->getOperand(0))->operands.empty())
          remarkDone(op->getLoc(), "fused",
                     "the element-wise ops that make this tile run in the loop "
                     "that stores it");
        Epilogue store = prepareStore(op);
        if (Condition streams = isStreamed(op); !streams.isNever())
          e.stream(store.tile, store.destination, store.box, streams);
        else
          store.run(e, store.box);
      })
      .Case([&](AtomicRMWOp atomic) { lowerAtomic(atomic); })
      .Case([&](GatherOp gather) { lowerGather(gather); })
      .Case([&](ScatterOp scatter) { lowerScatter(scatter); })
      .Case<LoadElementsOp, StoreElementsOp>(
          [&](auto) { lowerElements(*ElementAccess::of(op)); })
      .Case([&](AtomicUpdateOp update) { lowerUpdate(update); })
      .Case<GetValueOp, SetValueOp>(
          [&](auto access) { lowerScalarAccess(access); })
      .Case<ReduceOp, ReduceAs1dOp, CumSumOp, SoftmaxOp, RmsNormOp,
            LayerNormOp>([&](auto) { result = lowerReduction(op); })
      .Case([&](SortByOp) { result = lowerSort(op); })
      .Case([&](AccumulatorOp accumulator) { lowerAccumulator(accumulator); })
      .Case<MatmulOp, MatmulAccOp>([&](auto) { result = lowerProduct(op); })
      .Case([&](SyncAllOp) { runtime.barrier(); })
      .Case([&](FenceOp) { runtime.fence(); })
      .Case([&](PollOp poll) {
        runtime.poll(scalarOf(poll.getAgain()), poll.getIdle());
      })
      .Case([&](AssertOp assertion) {
        Condition fails = !Condition(e, scalarOf(assertion.getCondition()));
        StringRef text = assertion.getMessage();
        if (std::optional note = op->getAttrDictionary().getNamed(kNote))
          return runtime.faultIf(fails, text, ArrayRef(*note));
        runtime.faultIf(fails, text.empty()
                                   ? "assertion failed"
                                   : "assertion failed: " + text.str());
      })
      .Case([&](PrintOp print) {
        for (auto [i, text] :
             llvm::enumerate(print.getTexts().getAsValueRange<StringAttr>())) {
          runtime.print(text);
          if (i < print.getValues().size())
            runtime.print(scalarOf(print.getValues()[i]), formatOf(op, i));
        }
      })
      .Case([&](DumpTensorOp dump) {
        if (isTile(dump.getSource()))
          lowerDump(dump);
        else
          result = op->emitOpError("needs asctile-expand-dumps first");
      })
      .Default([&](Operation *) {
        auto constant = dyn_cast<arith::ConstantOp>(op);
        auto select = dyn_cast<arith::SelectOp>(op);
        if (constant && constant.getType().isIntOrIndexOrFloat())
          setScalar(createConstant(e, constant.getValue()));
        else if (select && isGlobal(select.getType()))
          selectGlobal(select);
        else if (op->hasTrait<OpTrait::Elementwise>() &&
                 op->getNumResults() == 1 &&
                 isa<AscTileDialect, arith::ArithDialect, math::MathDialect>(
                     op->getDialect()) &&
                 llvm::none_of(op->getOperandTypes(),
                               [](Type type) { return isGlobal(type); }))
          result = lowerElementwise(op);
        else
          result =
              op->emitOpError("has no lowering to the cpu and sme targets");
      });
  return result;
}

LogicalResult KernelLowering::lowerBlock(Block &source) {
  for (Operation *op = &source.front(); op != source.getTerminator();
       op = op->getNextNode()) {
    e.setLoc(op->getLoc());
    copyWhatWouldChange(op);
    std::optional<EpilogueChain> chain = fusion.findEpilogue(op);
    if (failed(chain ? lowerWithEpilogue(op, *chain) : lower(op)))
      return failure();
    if (chain)
      op = chain->store;
  }
  return success();
}

FailureOr<int64_t> KernelLowering::run() {
  if (kernel.getNumResults() > 0 || !kernel.getBody().hasOneBlock())
    return kernel.emitError("a kernel has one block, and returns nothing");
  SmallVector<Type> types;
  for (BlockArgument argument : kernel.getArguments()) {
    if (isa<TensorType>(argument.getType()))
      return kernel.emitError("a kernel takes pointers and scalars, not ")
             << argument.getType();
    if (failed(checkType(argument.getType(), argument.getLoc())))
      return failure();
    Type element = getElementTypeOrSelf(argument);
    types.push_back(isa<BaseMemRefType>(argument.getType())
                        ? flatMemoryOf(element)
                        : storageTypeOf(element));
  }
  types.append({e.getI32Type(), e.getI32Type(), flatMemoryOf(e.getI8Type()),
                e.getType<LLVM::LLVMPointerType>()});

  e.setInsertionPoint(kernel);
  auto lowered =
      func::FuncOp::create(e, kernel.getName(), e.getFunctionType(types, {}));
  lowered->setAttr(kIsLaunched, e.getUnitAttr());
  e.setInsertionPointToStart(lowered.addEntryBlock());
  for (auto [old, now] :
       llvm::zip(kernel.getArguments(), lowered.getArguments())) {
    scalars[old] = isa<MemRefType>(now.getType())
                       ? now
                       : fromStorage({e, now}, old.getType()).value;
    if (kernel.getArgAttr(old.getArgNumber(), kIsStrided))
      runtime.strided.push_back(now);
  }
  ValueRange extra = lowered.getArguments().take_back(4);
  // With these bounds, a window that follows from the block needs no clipping
  // at its start. They are enforced, since a C program may call the entry.
  block = e.integer(max(e.toIndex(extra[0]), 0), e.getI32Type());
  blockCount = e.integer(max(e.toIndex(extra[1]), 1), e.getI32Type());
  e.scratch = extra[2], runtime.context = extra[3];

  if (failed(lowerBlock(kernel.front()))) {
    lowered.erase();
    return failure();
  }
  if (e.hasStreamed)
    e.finishStreams();
  func::ReturnOp::create(e);
  keepSlowestPasses(e.prefetches);
  return planScratch(lowered, e.buffers);
}

TW_PASS(native, ConvertAscTileToVectorPass, ModuleOp module) {
  if (!llvm::is_contained({128, 256, 512}, vectorBits))
    return module.emitError("vector-bits is 128, 256 or 512");
  Machine machine{useSME ? 4 : vectorBits / 32, registers, cacheBytes, useSME,
                  streamedBytes};
  Runtime::Log log;
  int64_t scratchBytes = 0;
  for (auto kernel : llvm::to_vector(module.getOps<func::FuncOp>())) {
    if (kernel.isExternal())
      continue;
    FailureOr<int64_t> bytes = KernelLowering(kernel, machine, log).run();
    if (failed(bytes))
      return failure();
    scratchBytes = std::max(scratchBytes, *bytes);
    kernel.erase();
  }
  mlir::Builder builder(module);
  module->setAttr(kScratchBytes, builder.getI64IntegerAttr(scratchBytes));
  module->setAttr(kChecks, builder.getArrayAttr(log.checks));
  for (StringRef need : log.needs)
    module->setAttr(need, builder.getUnitAttr());
  return success();
}

} // namespace tilewright::native
