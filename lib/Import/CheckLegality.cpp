// Refuses tile IR that parses but has no meaning.

#include "Dialect/AscTile/ElementOps.h"
#include "Dialect/AscTile/Elementwise.h"
#include "Import/OperandLoads.h"
#include "Target/Chip.h"
#include "Target/ElementTypes.h"
#include "Transforms/Rewrites.h"
#include "Transforms/StorageFormats.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

#define GEN_PASS_DEF_CHECKLEGALITY
#include "Import/Passes.h"

using namespace mlir;

namespace tilewright::asctile {
namespace {

InFlightDiagnostic refuse(Operation *op) { return emitError(op->getLoc()); }

StringRef nameOf(Operation *op) { return op->getName().getStringRef(); }

LogicalResult checkType(Operation *op, Type type) {
  if (!isa<TensorType>(type))
    return success();
  if (!isTile(type) && !isGlobal(type))
    return refuse(op) << type
                      << " is neither a global tensor nor a tile, which has a "
                         "location and a static shape of rank 1 or more";
  Type element = getElementTypeOrSelf(type);
  // An 8-bit float is left only beside a chip's own cast.
  if (!(isComputed(element) ||
        (isFloat8(element) &&
         isa<CastOp, arith::BitcastOp, arith::ConstantOp>(op))) ||
      (element.isInteger(1) && !isTile(type)))
    return refuse(op) << "a " << (isTile(type) ? "tile" : "global tensor")
                      << " cannot hold " << element;
  if (isTileIn(type, Memory::Auto) || isTileIn(type, Memory::FIX))
    return refuse(op) << "no op works on a tile in "
                      << stringifyMemory(memoryOf(type));
  return success();
}

LogicalResult checkIn(Operation *op, const Twine &what, Value tile,
                      ArrayRef<Memory> memories) {
  if (!tile || !isTile(tile) || llvm::is_contained(memories, memoryOf(tile)))
    return success();
  InFlightDiagnostic error = refuse(op) << what << " must be in ";
  llvm::interleave(
      memories, [&](Memory memory) { error << stringifyMemory(memory); },
      [&] { error << " or "; });
  return error << ", but is in " << stringifyMemory(memoryOf(tile));
}

LogicalResult checkCubeRank(Operation *op, Value tile) {
  Memory memory = memoryOf(tile);
  int64_t rank = typeOf(tile).getRank();
  bool isRight = memory == Memory::UB || (memory == Memory::L1 && rank <= 2) ||
                 rank == (memory == Memory::BT ? 1 : 2);
  if (isRight || (memory == Memory::L1 && !tile.use_empty() &&
                  llvm::all_of(tile.getUsers(), stacksLoadedRows)))
    return success();
  return refuse(op) << "a tile in " << stringifyMemory(memory)
                    << " cannot have the shape " << formatShape(shapeOf(tile));
}

LogicalResult checkCopy(Operation *op) {
  using enum Memory;
  Value source = op->getOperand(0), result = op->getResult(0);
  Memory from = memoryOf(source), to = memoryOf(result);
  bool exists = from == L1
                    ? to == L0A || to == L0B || to == BT
                    : (from == UB || from == L0C) && (to == UB || to == L1);
  if (!exists || (isa<CopyFixpipeOp>(op) && from != L0C))
    return refuse(op) << "there is no " << op->getName().stripDialect()
                      << " from " << stringifyMemory(from) << " to "
                      << stringifyMemory(to);
  if (from == L0C && to == L1 &&
      !Chip::anyHas(Instruction::FixpipeToL1, getElementTypeOrSelf(result)))
    return refuse(op) << "the fixpipe cannot write "
                      << getElementTypeOrSelf(result) << " to L1";
  if (getElementTypeOrSelf(source).isInteger(1) && to != UB)
    return refuse(op) << "a tile of i1 cannot leave UB";
  return success();
}

LogicalResult checkBias(Operation *op, Value bias, Value product) {
  if (!bias)
    return success();
  Type type = getElementTypeOrSelf(bias);
  bool wantsFloat = getElementTypeOrSelf(product).isF32();
  if (wantsFloat ? !Chip::anyHas(Instruction::FloatBias, type)
                 : !type.isInteger(32))
    return refuse(op) << "this bias must be "
                      << (wantsFloat ? Chip::listTypes(Instruction::FloatBias)
                                     : "i32")
                      << ", but is " << type;
  return checkIn(op, "a bias", bias, Memory::BT);
}

template <typename Op>
LogicalResult checkProduct(Op op, Value product) {
  if (failed(
          checkIn(op, "a matmul's left operand", op.getLhs(), Memory::L0A)) ||
      failed(
          checkIn(op, "a matmul's right operand", op.getRhs(), Memory::L0B)) ||
      failed(checkIn(op, "a matmul's product", product, Memory::L0C)) ||
      failed(checkMatmulShapes(op)))
    return failure();
  Type a = getElementTypeOrSelf(op.getLhs()),
       b = getElementTypeOrSelf(op.getRhs());
  if (a != b || !Chip::anyHas(Instruction::MmadFactor, a))
    return refuse(op) << "a matmul takes two tiles of "
                      << Chip::listTypes(Instruction::MmadFactor)
                      << ", but got " << a << " and " << b;
  Type c = getElementTypeOrSelf(product);
  bool isReal = a.isFloat() || op->hasAttr(kStoredAs);
  if (isReal ? !c.isF32() : !c.isInteger(32))
    return refuse(op) << "a matmul of " << a << " gives "
                      << (isReal ? "f32" : "i32") << ", not " << c;
  if (op.getHf32() && !a.isF32())
    return refuse(op) << "hf32 applies to a matmul of f32, not of " << a;
  return success();
}

LogicalResult checkAccumulatorOp(AccumulatorOp op) {
  Type element = op.getType().getElementType();
  if (!Chip::anyHas(Instruction::MmadSum, element))
    return refuse(op) << "an accumulator holds "
                      << Chip::listTypes(Instruction::MmadSum) << ", not "
                      << element;
  return checkBias(op, op.getBias(), op.getResult());
}

LogicalResult checkKind(Operation *op, ReduceKind kind) {
  using enum ReduceKind;
  if (llvm::is_contained({Sum, Max, Min, Prod}, kind))
    return success();
  return refuse(op) << "the reduction '" << stringifyReduceKind(kind)
                    << "' is not supported; use sum, max, min or prod";
}

LogicalResult checkReduce(ReduceOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getSource());
  SmallVector<int64_t> dims = op.getReducedDims(), kept, dropped;
  for (auto [d, size] : llvm::enumerate(shape)) {
    bool isReduced = llvm::is_contained(dims, static_cast<int64_t>(d));
    kept.push_back(isReduced ? 1 : size);
    if (!isReduced)
      dropped.push_back(size);
  }
  if (dims.empty() || dropped.size() + dims.size() != shape.size())
    return refuse(op) << "a reduction needs distinct dimensions of its "
                      << formatShape(shape) << " tile, but got "
                      << formatShape(dims);
  ArrayRef<int64_t> result = op.getType().getShape();
  if (result != ArrayRef(kept) && result != ArrayRef(dropped))
    return refuse(op) << "reducing " << formatShape(shape) << " along "
                      << formatShape(dims) << " gives " << formatShape(dropped)
                      << " or " << formatShape(kept) << ", not "
                      << formatShape(result);
  return checkKind(op, op.getKind());
}

LogicalResult checkTranspose(TransposeOp op) {
  if (!op.isWellFormed())
    return refuse(op) << formatShape(op.getPermutation())
                      << " is not a permutation that takes "
                      << formatShape(shapeOf(op.getSource())) << " to "
                      << formatShape(op.getType().getShape());
  return checkIn(op, "a transposed tile", op.getSource(),
                 {Memory::UB, Memory::L0A, Memory::L0B});
}

bool worksOnConditions(Operation *op) {
  if (const ElementwiseRow *row = ElementwiseRow::of(op))
    return row->elements == Elements::Bits;
  return isa<arith::ConstantOp, SelectOp, CastOp, SplatOp, EmptyOp, ReshapeOp,
             BroadcastOp, TransposeOp, SliceOp, ConcatOp, DumpTensorOp>(op);
}

/// An op of the vector unit, or else a `relu` or `cast` of the fixpipe.
LogicalResult checkVectorOp(Operation *op, ArrayRef<Value> tiles) {
  if (auto reduce = dyn_cast<ReduceOp>(op);
      reduce && failed(checkReduce(reduce)))
    return failure();
  if (auto whole = dyn_cast<ReduceAs1dOp>(op);
      whole && failed(checkKind(op, whole.getKind())))
    return failure();
  if (!isa_and_present<AscTileDialect>(op->getDialect()) &&
      !ElementwiseRow::of(op) &&
      !isa<arith::ConstantOp, arith::BitcastOp, arith::TruncIOp>(op) &&
      !isByteCast(op))
    return refuse(op) << nameOf(op) << " is not supported on tiles";
  if (isa<CastOp>(op) && getElementTypeOrSelf(tiles[0]).isF64() !=
                             getElementTypeOrSelf(tiles[1]).isF64())
    return refuse(op) << "there is no cast to or from f64";
  for (Value tile : tiles) {
    bool isCondition = (isa<CmpOp, CmpSOp>(op) || ElementwiseRow::of(op)) &&
                       tile == op->getResult(0);
    if (getElementTypeOrSelf(tile).isInteger(1) && !isCondition &&
        !worksOnConditions(op))
      return refuse(op) << nameOf(op)
                        << " does not work on a tile of i1; cast it first";
    if (!(isa<ReluOp, CastOp>(op) && isTileIn(tile, Memory::L0C)) &&
        failed(checkIn(op, "a tile of " + nameOf(op), tile, Memory::UB)))
      return failure();
  }
  return success();
}

LogicalResult checkAtomic(Operation *op) {
  Value tile = op->getOperand(0);
  Type element = getElementTypeOrSelf(tile);
  unsigned bits = element.getIntOrFloatBitWidth();
  if (bits != 16 && bits != 32)
    return refuse(op) << "an atomic takes i16, i32, f16, bf16 or f32, not "
                      << element;
  return checkIn(op, "an atomic's tile", tile, {Memory::UB, Memory::L0C});
}

LogicalResult checkElements(Operation *op, ArrayRef<Value> tiles) {
  for (Value tile : tiles)
    if (failed(checkIn(op, "a tile of " + nameOf(op), tile, Memory::UB)))
      return failure();
  return tileAtomicKindOf(op) ? checkAtomic(op) : success();
}

/// What the canonicalizer leaves of a branch that only chooses a tile.
bool isBranch(Operation *op) {
  return isa<arith::SelectOp>(op) && !isTile(op->getOperand(0)) &&
         isTile(op->getResult(0));
}

LogicalResult checkOp(Operation *op) {
  using enum Memory;
  SmallVector<Value> values(op->getOperands()), tiles;
  llvm::append_range(values, op->getResults());
  for (Value value : values) {
    if (failed(checkType(op, value.getType())) ||
        (isTile(value) && failed(checkCubeRank(op, value))))
      return failure();
    if (isTile(value))
      tiles.push_back(value);
  }
  if (auto call = dyn_cast<func::CallOp>(op))
    return refuse(op) << "cannot inline '" << call.getCallee()
                      << "': it is recursive, or has no body";
  if (isa<scf::ForOp, scf::IfOp, scf::WhileOp, scf::YieldOp, scf::ConditionOp,
          scf::ExecuteRegionOp, func::ReturnOp, YieldOp, ReadOp>(op) ||
      isBranch(op) ||
      (stacksLoadedRows(op) && isTileIn(tiles[0], L1) &&
       isTileIn(tiles[1], L1)))
    return success();
  if (!isa_and_present<AscTileDialect>(op->getDialect()) &&
      llvm::any_of(values, [](Value value) { return isGlobal(value); }))
    return refuse(op) << nameOf(op) << " is not supported on global tensors";
  if (tiles.empty())
    return success();

  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](LoadOp load) -> LogicalResult {
        if (load.getPad() && !isTileIn(tiles[0], UB) &&
            !isZeroIntegerOrFloat(load.getPad()))
          return refuse(op)
                 << "a tile in " << stringifyMemory(memoryOf(tiles[0]))
                 << " can only be padded with 0";
        return op->hasAttr(kTransposeDims)
                   ? checkIn(op, "a transposed load", tiles[0], UB)
                   : checkIn(op, "a loaded tile", tiles[0],
                             {UB, L1, L0A, L0B, BT});
      })
      .Case([&](StoreOp) {
        return checkIn(op, "a stored tile", tiles[0], {UB, L0C});
      })
      .Case([&](StoreFixpipeOp) {
        return checkIn(op, "a tile for the fixpipe", tiles[0], L0C);
      })
      .Case<CopyOp, CopyFixpipeOp>(checkCopy)
      .Case([&](MatmulOp matmul) {
        return failure(failed(checkProduct(matmul, matmul)) ||
                       failed(checkBias(op, matmul.getBias(), matmul)));
      })
      .Case([&](MatmulAccOp matmul) {
        return failure(failed(checkAccumulator(matmul)) ||
                       failed(checkProduct(matmul, matmul.getAcc())));
      })
      .Case<AccumulatorOp>(checkAccumulatorOp)
      .Case<TransposeOp>(checkTranspose)
      .Case<AtomicRMWOp>(checkAtomic)
      .Case<LoadElementsOp, StoreElementsOp>(
          [&](auto) { return checkElements(op, tiles); })
      .Default([&](Operation *) { return checkVectorOp(op, tiles); });
}

} // namespace

TW_PASS(asctile, CheckLegality, Operation *root) {
  // One error for each function: the later ones mostly follow from the first.
  bool hasFailed = false;
  for (func::FuncOp function : collect<func::FuncOp>(root))
    hasFailed |= failed(tryEach(function, checkOp));
  return failure(hasFailed);
}

} // namespace tilewright::asctile
