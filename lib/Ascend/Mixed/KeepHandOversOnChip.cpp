// -asctile-keep-hand-overs-on-chip: picks the hand-overs that take the chip's
// direct paths, and leaves the others in global memory.

#include "Ascend/Mixed/Builders.h"
#include "Ascend/Mixed/Cores.h"
#include "Ascend/Mixed/HandOver.h"
#include "Ascend/Schedule/MemoryProbe.h"
#include "Target/Chip.h"

#define GEN_PASS_DEF_KEEPHANDOVERSONCHIP
#include "Ascend/Mixed/Passes.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::asctile;
using namespace tilewright::mixed;

namespace {

bool movesWholeRows(GlobalAccessOpInterface access) {
  ArrayRef<int64_t> shape = shapeOf(access.getData());
  int64_t columns = shapeOf(access.getGlobal()).back();
  return shape.size() == 2 && shape.back() == columns &&
         transposeDimsOf(access).empty() &&
         isZeroInteger(access.getOffsets().back()) &&
         (access.getRealShape().empty() ||
          isConstantIntValue(access.getRealShape().back(), columns));
}

/// The slot is read in place, and its flags order the vector pipe alone. So a
/// user must run there, and its result must not be a view of the slot.
bool readsOnVectorPipe(Operation *user) {
  if (user->getNumResults() != 1 || !isTile(user->getResult(0)) ||
      user->getNumRegions() > 0)
    return false;
  Value result = user->getResult(0);
  if (isa<CastOp, arith::AddIOp, arith::SubIOp, arith::MulIOp, SoftmaxOp>(user))
    return true;
  if (!getElementTypeOrSelf(user->getOperands().back()).isFloat())
    return false;
  if (isa<ReduceOp>(user))
    return typeOf(result).getNumElements() <
           typeOf(user->getOperand(0)).getNumElements();
  return user->hasTrait<OpTrait::Elementwise>() && !isa<arith::BitcastOp>(user);
}

/// The rows that each vector core holds, or nothing if UB cannot be used.
std::optional<int64_t> planToUB(const HandOver &handOver) {
  RankedTensorType type = typeOf(handOver.getGlobal());
  int64_t rows = type.getDimSize(1), columns = type.getDimSize(2);
  if (columns % kFractalRows != 0 ||
      columns * type.getElementTypeBitWidth() % (8 * kBlockBytes) != 0 ||
      !llvm::all_of(handOver.stores, [](Operation *store) {
        return isa<StoreFixpipeOp>(store);
      }))
    return std::nullopt;

  // A part is its dimension, its size and the whole's.
  auto part =
      handOver.loads.front()->getAttrOfType<DenseI64ArrayAttr>(kPartAttrName);
  bool isHalved = part && !part.empty() && part[0] == 1 && part[2] == rows;
  int64_t held = isHalved ? 2 * part[1] : rows;
  for (GlobalAccessOpInterface store : handOver.stores) {
    int64_t granule = fixpipeRowGranule(store);
    Value row = store.getOffsets()[1];
    bool isAligned = offsetBounds(row).isMultipleOf(granule);
    if (isHalved ? !isAligned || part[1] % granule != 0
                 : !isAligned && offsetBounds(row).low < 0)
      return std::nullopt;
  }
  for (GlobalAccessOpInterface load : handOver.loads) {
    Bounds first = offsetBounds(load.getOffsets()[1]);
    if (load->getAttr(kPartAttrName) != part || first.low < 0 ||
        first.high > held - shapeOf(load.getData())[0] ||
        cast<LoadOp>(*load).getPad() ||
        !llvm::all_of(load->getUsers(), readsOnVectorPipe))
      return std::nullopt;
  }
  return isHalved ? part[1] : rows;
}

std::optional<int64_t> planToL1(const HandOver &handOver) {
  ArrayRef<int64_t> shape = shapeOf(handOver.getGlobal());
  for (GlobalAccessOpInterface load : handOver.loads)
    if (shapeOf(load.getData()) != shape.drop_front() ||
        !isZeroInteger(load.getOffsets()[1]) || !load.getRealShape().empty() ||
        !llvm::all_of(load->getUsers(), llvm::IsaPred<CopyOp>))
      return std::nullopt;
  return shape[1];
}

std::optional<int64_t> plan(const HandOver &handOver, func::FuncOp function) {
  if (handOver.stores.empty() || handOver.loads.empty() ||
      !llvm::all_of(handOver.stores, movesWholeRows) ||
      !llvm::all_of(handOver.loads, movesWholeRows))
    return std::nullopt;
  // The vendor uses the paths between the cores only in blocks with two vector
  // cores, and otherwise goes through global memory.
  if (vectorCoresOf(function) == 1)
    return std::nullopt;
  const Chip &chip = Chip::of(function);
  if (isTileIn(handOver.loads.front()->getResult(0), Memory::UB))
    return chip.has(Feature::PathL0CToUB) ? planToUB(handOver) : std::nullopt;
  return chip.has(Feature::PathUBToL1) ? planToL1(handOver) : std::nullopt;
}

struct KeepHandOversOnChip final
    : mixed::impl::KeepHandOversOnChipBase<KeepHandOversOnChip> {
  KeepHandOversOnChip() = default;
  explicit KeepHandOversOnChip(slicing::AddLowering lowering)
      : lowering(std::move(lowering)) {}

  void getDependentDialects(DialectRegistry &registry) const override {
    slicing::addDependentDialects(registry, lowering);
  }

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (isMixed(function))
        place(function);
  }

  void place(func::FuncOp function) {
    Builder builder(function);
    SmallVector<TensorOp> onChip;
    for (const HandOver &handOver : HandOver::collect(function))
      if (std::optional<int64_t> rows = plan(handOver, function)) {
        handOver.tensor->setAttr(kOnChipAttrName,
                                 builder.getI64IntegerAttr(*rows));
        onChip.push_back(handOver.tensor);
      }

    // The largest go back to global memory first.
    while (lowering && !onChip.empty() && overflows(function)) {
      TensorOp *largest = llvm::max_element(
          onChip, [](TensorOp a, TensorOp b) { return bitsOf(a) < bitsOf(b); });
      (*largest)->removeAttr(kOnChipAttrName);
      onChip.erase(largest);
    }
  }

  bool overflows(func::FuncOp function) const {
    return llvm::any_of(slicing::measureByLowering(function, lowering),
                        std::mem_fn(&slicing::Demand::overflows));
  }

  slicing::AddLowering lowering;
};

} // namespace

std::unique_ptr<Pass>
mixed::createKeepHandOversOnChip(slicing::AddLowering lowering) {
  return std::make_unique<KeepHandOversOnChip>(std::move(lowering));
}
