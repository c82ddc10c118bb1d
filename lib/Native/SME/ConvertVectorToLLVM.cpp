// Lowers each `arm_sme` op to intrinsics, then runs upstream's vector lowering.

#include "Dialect/ArmSME/ArmSME.h"
#include "Native/SME/Builders.h"
#include "Native/SME/TileLiveness.h"
#include "Native/SME/TilePlan.h"
#include "Support/Ops.h"

#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVMPass.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/TypeSwitch.h"

#define GEN_PASS_DEF_CONVERTVECTORTOLLVMPASS
#include "Native/SME/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::sme;

namespace {

/// The first `count` lanes.
Value createLeadingLanes(ImplicitLocOpBuilder &b, VectorType predicate,
                         Value count) {
  auto toI64 = [&](Value index) -> Value {
    return arith::IndexCastOp::create(b, b.getI64Type(), index);
  };
  Value zero = arith::ConstantIntOp::create(b, 0, 64);
  if (!llvm::is_contained({2, 4, 8, 16}, predicate.getDimSize(0)))
    return LLVM::GetActiveLaneMaskOp::create(
        b, predicate, zero, arith::MaxSIOp::create(b, toI64(count), zero));
  // What is left of a row, `end - start`, takes a single instruction.
  SmallVector<Value> bounds{zero, toI64(count)};
  if (auto left = count.getDefiningOp<arith::SubIOp>())
    bounds = {toI64(left.getRhs()), toI64(left.getLhs())};
  return LLVM::CallIntrinsicOp::create(
             b, predicate, b.getStringAttr("llvm.aarch64.sve.whilelt"), bounds)
      .getResult(0);
}

StringRef wayOf(bool vertical) { return vertical ? ".vert" : ".horiz"; }

/// The rows of memory that a tile moves to or from.
struct Rows {
  Value base;
  SmallVector<Value> indices;
  SmallVector<Value> clip = {};
  bool vertical = false;
};

/// Builds the intrinsics for one op on tiles of one type.
class SliceBuilder {
public:
  SliceBuilder(Operation *op, VectorType type,
               const LLVMTypeConverter &converter)
      : b(op->getLoc(), op), type(type), bytes(getElementBytes(type)),
        converter(converter) {}

  void zero(Value id) {
    // The instruction clears 64-bit tiles, each of which is two 128-bit ones.
    if (bytes == 16) {
      Value zeros = arith::ConstantOp::create(b, b.getZeroAttr(carrierType()));
      return forEachSlice([&](Value row) { write(id, row, zeros); });
    }
    Value mask =
        arith::ConstantIntOp::create(b, getCoveredTiles(bytes, 0) & 0xff, 32);
    if (bytes > 1)
      mask = arith::ShLIOp::create(b, mask, toI32(id));
    intrinsic("zero", mask);
  }

  void load(Value id, const Rows &rows, Value padding = {}) {
    if (rows.clip.empty())
      return forEachSlice(
          [&](Value row) { transfer("ld1", id, rows, row, allLanes(type)); });

    Value columns = createLeadingLanes(b, getPredicateType(type), rows.clip[1]);
    if (!padding) {
      zero(id);
      return forEachSlice(
          [&](Value row) { transfer("ld1", id, rows, row, columns); },
          rows.clip[0]);
    }
    Value fill = vector::BroadcastOp::create(b, carrierType(), padding);
    forEachSlice([&](Value row) { write(id, row, fill); });
    forEachSlice(
        [&](Value row) {
          Value loaded = vector::MaskedLoadOp::create(
              b, carrierType(), rows.base, indicesOf(rows, row), columns, fill);
          write(id, row, loaded, rows.vertical);
        },
        rows.clip[0]);
  }

  void store(Value id, const Rows &rows) {
    bool isClipped = !rows.clip.empty();
    Value columns =
        isClipped ? createLeadingLanes(b, getPredicateType(type), rows.clip[1])
                  : allLanes(type);
    forEachSlice([&](Value row) { transfer("st1", id, rows, row, columns); },
                 isClipped ? rows.clip[0] : Value());
  }

  void storeWholeArray(const Rows &rows) {
    forEachSlice([&](Value row) {
      intrinsic("str", {toI32(row), addressOf(rows, row),
                        arith::ConstantIntOp::create(b, 0, 32)});
    });
  }

  void copy(Value from, Value to) {
    forEachSlice([&](Value row) { write(to, row, read(from, row)); });
  }

  /// Exchanges the contents of a tile and of a stack slot.
  void swap(Value id, Value slot) {
    Rows rows = wholeOf(slot);
    forEachSlice([&](Value row) {
      Value evicted = read(id, row);
      transfer("ld1", id, rows, row, allLanes(type));
      LLVM::StoreOp::create(b, evicted, addressOf(rows, row));
    });
  }

  void multiply(Value id, OuterProductOp op) {
    VectorType operand = op.getLhs().getType();
    StringRef name = operand.getElementType().isF32() ? "mopa" : "mopa.wide";
    if (operand.getElementType().isInteger())
      name = op.getIsUnsigned() ? "umopa.wide" : "smopa.wide";
    SmallVector<Value> masks(op.getMasks());
    if (masks.empty())
      masks.assign(2, allLanes(operand));
    intrinsic(name, {toI32(id), masks[0], masks[1], op.getLhs(), op.getRhs()});
  }

  Value read(Value id, Value slice, bool vertical = false) {
    VectorType carrier = carrierType();
    Value inactive = arith::ConstantOp::create(b, b.getZeroAttr(carrier));
    return intrinsic((bytes == 16 ? "readq" : "read") + wayOf(vertical),
                     {inactive, allLanes(carrier), toI32(id), toI32(slice)},
                     carrier);
  }

  void write(Value id, Value slice, Value vector, bool vertical = false) {
    intrinsic((bytes == 16 ? "writeq" : "write") + wayOf(vertical),
              {toI32(id), toI32(slice), allLanes(carrierType()), vector});
  }

  Rows wholeOf(Value slot) { return {slot, {index(0), index(0)}}; }

  ImplicitLocOpBuilder b;

private:
  Value index(int64_t n) { return arith::ConstantIndexOp::create(b, n); }
  Value toI32(Value value) {
    return convertScalarToDtype(b, b.getLoc(), value, b.getI32Type(),
                                /*isUnsignedCast=*/true);
  }

  Value allLanes(VectorType vector) {
    return arith::ConstantOp::create(
        b, DenseElementsAttr::get(getPredicateType(vector), true));
  }

  Value intrinsic(const Twine &name, ValueRange operands, Type result = {}) {
    Operation *op = b.OpBuilder::create(
        b.getLoc(), b.getStringAttr(kIntrinsicPrefix + name), operands,
        result ? TypeRange(result) : TypeRange());
    return result ? op->getResult(0) : Value();
  }

  void forEachSlice(function_ref<void(Value)> body, Value limit = {}) {
    Value count = createSliceCount(b, type);
    if (limit)
      count = arith::MinSIOp::create(b, count, limit);
    auto loop = scf::ForOp::create(b, index(0), count, index(1));
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(loop.getBody());
    body(loop.getInductionVar());
  }

  SmallVector<Value> indicesOf(const Rows &rows, Value row) {
    SmallVector<Value> indices = rows.indices;
    if (indices.size() == 1)
      row = arith::MulIOp::create(b, row, createSliceCount(b, type));
    Value &moving = indices[indices.size() == 1 ? 0 : indices.size() - 2];
    moving = arith::AddIOp::create(b, moving, row);
    return indices;
  }

  Value addressOf(const Rows &rows, Value row) {
    auto memory = cast<MemRefType>(rows.base.getType());
    Value descriptor = UnrealizedConversionCastOp::create(
                           b, converter.convertType(memory), rows.base)
                           .getResult(0);
    SmallVector<Value> indices = indicesOf(rows, row);
    for (Value &index : indices)
      index = arith::IndexCastOp::create(b, b.getI64Type(), index);
    return LLVM::getStridedElementPtr(b, b.getLoc(), converter, memory,
                                      descriptor, indices);
  }

  void transfer(StringRef verb, Value id, const Rows &rows, Value row,
                Value predicate) {
    char width = "bhwdq"[llvm::Log2_32(bytes)];
    intrinsic(verb + Twine(width) + wayOf(rows.vertical),
              {predicate, addressOf(rows, row), toI32(id), toI32(row)});
  }

  /// LLVM moves 128-bit slices as vectors of any narrower element.
  VectorType carrierType() {
    return bytes == 16 ? VectorType::get(2, b.getI64Type(), true)
                       : getSliceType(type);
  }

  VectorType type;
  unsigned bytes;
  const LLVMTypeConverter &converter;
};

/// Lowers one op, with the traffic to and from the stack that the plan asks
/// for.
class OpLowering {
public:
  OpLowering(Operation *op, const Placement &place,
             const LLVMTypeConverter &converter)
      : op(op), planned(place.tile), operand(findTile(op->getOperands())),
        result(findTile(op->getResults())),
        type(cast<VectorType>((result ? result : operand).getType())),
        operandSlot(place.operandSlot), resultSlot(place.resultSlot),
        slices(op, type, converter), b(slices.b),
        idType(b.getIntegerType(8 * getElementBytes(type))) {}

  void run() {
    Value id = operandSlot || resultSlot ? lowerSpilled() : lowerInZA();
    if (result)
      result.replaceAllUsesWith(CastTileToVectorOp::create(b, type, id));
    op->erase();
  }

private:
  Value newTile() {
    return GetTileIdOp::create(
        b, idType, planned ? b.getI32IntegerAttr(*planned) : IntegerAttr());
  }
  Value operandId() { return CastVectorToTileOp::create(b, idType, operand); }

  Value lowerInZA() {
    if (isa<CopyTileOp>(op)) {
      Value id = newTile();
      slices.copy(operandId(), id);
      return id;
    }
    Value id = operand ? operandId() : newTile();
    compute(id);
    return id;
  }

  Value lowerSpilled() {
    if (result && !resultSlot) {
      Value id = newTile();
      slices.load(id, slices.wholeOf(operandSlot));
      return id;
    }
    // A spilled value is in no tile; its id only keeps the IR well formed.
    Value firstTile = arith::ConstantIntOp::create(b, idType, 0);
    if (operand && !operandSlot) {
      slices.store(operandId(), slices.wholeOf(resultSlot));
    } else if (planned) {
      Value id = newTile();
      if (operandSlot)
        slices.load(id, slices.wholeOf(operandSlot));
      compute(id);
      if (resultSlot)
        slices.store(id, slices.wholeOf(resultSlot));
    } else {
      // ZA is full: borrow a tile, whose contents wait in the slot meanwhile.
      Value slot = operandSlot ? operandSlot : resultSlot;
      slices.swap(firstTile, slot);
      compute(firstTile);
      if (resultSlot && resultSlot != slot)
        slices.store(firstTile, slices.wholeOf(resultSlot));
      slices.swap(firstTile, slot);
    }
    return firstTile;
  }

  void compute(Value id) {
    auto rowsOf = [](auto transfer) {
      return Rows{transfer.getBase(), transfer.getIndices(), transfer.getClip(),
                  transfer.getVertical()};
    };
    llvm::TypeSwitch<Operation *>(op)
        .Case([&](ZeroOp) { slices.zero(id); })
        .Case([&](TileLoadOp load) {
          slices.load(id, rowsOf(load), load.getPadding());
        })
        .Case([&](TileStoreOp store) {
          if (getElementBytes(type) == 1 && store.getClip().empty() &&
              operand.getDefiningOp<ZeroOp>())
            slices.storeWholeArray(rowsOf(store));
          else
            slices.store(id, rowsOf(store));
        })
        .Case([&](OuterProductOp product) { slices.multiply(id, product); })
        .Case([&](ExtractSliceOp extract) {
          extract.replaceAllUsesWith(
              slices.read(id, extract.getIndex(), extract.getVertical()));
        })
        .Case([&](InsertSliceOp insert) {
          slices.write(id, insert.getIndex(), insert.getSlice(),
                       insert.getVertical());
        });
  }

  Operation *op;
  std::optional<unsigned> planned;
  Value operand, result;
  VectorType type;
  Value operandSlot, resultSlot;
  SliceBuilder slices;
  ImplicitLocOpBuilder &b;
  Type idType;
};

/// Upstream builds a scalable mask from an index vector and a comparison.
void lowerPredicates(func::FuncOp function) {
  function.walk([](vector::CreateMaskOp op) {
    if (!isPredicateType(op.getType()))
      return;
    ImplicitLocOpBuilder b(op.getLoc(), op);
    replace(op, createLeadingLanes(b, op.getType(), op.getOperand(0)));
  });
}

LogicalResult lowerTiles(func::FuncOp function, StringRef only) {
  FailureOr<TilePlan> plan = planTiles(function, /*place=*/only.empty());
  if (failed(plan))
    return failure();
  LLVMTypeConverter converter(function.getContext());
  auto ops = llvm::filter_to_vector(collect(function), [&](Operation *op) {
    return isa<ZeroOp, CopyTileOp, TileLoadOp, TileStoreOp, OuterProductOp,
               ExtractSliceOp, InsertSliceOp>(op) &&
           (only.empty() || op->getName().stripDialect() == only);
  });
  // Users go first, while they can still see what defines their tile.
  for (Operation *op : llvm::reverse(ops)) {
    for (Type type : op->getOperandTypes())
      if (isa<MemRefType>(type) && !converter.convertType(type))
        return op->emitError("LLVM cannot address ") << type;
    OpLowering(op, plan->lookup(op), converter).run();
  }
  lowerPredicates(function);
  return success();
}

} // namespace

TW_PASS(sme, ConvertVectorToLLVMPass, Operation *root) {
  auto lower = [&](func::FuncOp op) { return lowerTiles(op, only); };
  if (enableArmSME && failed(tryEach<func::FuncOp>(root, lower)))
    return failure();
  OpPassManager upstream(root->getName());
  upstream.addPass(mlir::createConvertVectorToLLVMPass());
  return runPipeline(upstream, root);
}
