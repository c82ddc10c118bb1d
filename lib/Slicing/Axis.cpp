// Follows one axis through a group of ops, and narrows the group to a slice.

#include "tilewright/Slicing/Axis.h"

#include "Slicing/Tiles.h"
#include "tilewright/Dialect/AscTile/IR/AscTile.h"
#include "tilewright/Target/Chip.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

#include <deque>
#include <numeric>

using namespace mlir;

namespace tilewright::slicing {
namespace {

constexpr StringLiteral kNeedsWholeAxis = "needs the whole axis";
constexpr StringLiteral kMeetsItself = "has the axis in two dimensions at once";

Operation *ownerOf(Value value) {
  Operation *producer = value.getDefiningOp();
  return producer ? producer : value.getParentBlock()->getParentOp();
}

/// A terminator's operands belong to the op around it.
Operation *userOf(OpOperand &use) {
  Operation *user = use.getOwner();
  return user->hasTrait<OpTrait::IsTerminator>() ? user->getParentOp() : user;
}

std::optional<OpAxis> axisWith(Operation *op, ValueDim wanted) {
  for (OpAxis &axis : getAxes(op))
    for (ValueDim at : axis.values)
      if (at.value == wanted.value && at.dim == wanted.dim)
        return std::move(axis);
  return std::nullopt;
}

std::optional<OpAxis> axisWith(Operation *op, OperandDim wanted) {
  for (OpAxis &axis : getAxes(op))
    for (OperandDim at : axis.operands)
      if (at.operand == wanted.operand && at.dim == wanted.dim)
        return std::move(axis);
  return std::nullopt;
}

/// How many elements along `dim` make a block of a UB tile's row.
int64_t blockElements(Value tile, unsigned dim) {
  if (!asctile::isTileIn(tile, Memory::UB) ||
      dim + 1 != asctile::shapeOf(tile).size())
    return 1;
  unsigned bits = asctile::typeOf(tile).getElementTypeBitWidth();
  return bits < 8 ? 8 : kBlockBytes * 8 / bits;
}

class Tracer {
public:
  explicit Tracer(IsInside isInside) : accepts(isInside) {}

  Axis run(Operation *seed, const OpAxis &start) {
    pending.emplace_back(seed, start);
    for (; !pending.empty(); pending.pop_front())
      visitOp(pending.front().first, pending.front().second);
    if (axis.extent == 0)
      block(seed, "has no static size along the axis");
    axis.preferredGranule = std::lcm(axis.preferredGranule, axis.granule);
    return std::move(axis);
  }

private:
  bool isInside(Operation *op) const {
    return !isa<FunctionOpInterface>(op) && accepts(op);
  }

  void block(Operation *op, StringRef reason) {
    axis.obstacles.push_back({op, reason.str()});
  }

  void require(Operation *op, std::optional<OpAxis> found) {
    if (found)
      pending.emplace_back(op, std::move(*found));
    else
      block(op, kNeedsWholeAxis);
  }

  void noteExtent(Operation *op, Value value, unsigned dim) {
    int64_t size = cast<ShapedType>(value.getType()).getDimSize(dim);
    if (ShapedType::isDynamic(size))
      return;
    if (axis.extent && axis.extent != size)
      block(op, "has operands of different sizes along the axis");
    axis.extent = size;
  }

  /// A window of a whole value must start on a block and end inside it.
  void noteWindow(OperandDim use) {
    axis.canClip = false;
    axis.granule =
        std::lcm(axis.granule, blockElements(use.operand->get(), use.dim));
  }

  void visitOp(Operation *op, const OpAxis &opAxis) {
    axis.ops.try_emplace(op, opAxis);
    axis.granule = std::lcm(axis.granule, opAxis.granule);
    axis.canClip &= opAxis.canClip;
    for (ValueDim at : opAxis.values)
      visitValue(at);
    for (OperandDim use : opAxis.operands)
      visitOperand(op, use);
  }

  void visitOperand(Operation *user, OperandDim use) {
    auto [known, isNew] = operandDims.try_emplace(use.operand, use.dim);
    if (!isNew) {
      if (known->second != use.dim)
        block(user, kMeetsItself);
      return;
    }
    Value value = use.operand->get();
    noteExtent(user, value, use.dim);
    Operation *owner = ownerOf(value);
    auto sliceable = dyn_cast<SlicingInterface>(owner);
    if (sliceable && sliceable.isCheapToRepeat()) {
      // A constant shared by unrelated ops must not tie their axes together.
      std::optional<OpAxis> own = axisWith(owner, ValueDim{value, use.dim});
      if (own && (own->operands.empty() || !isInside(owner))) {
        axis.repeated.push_back(use);
        axis.granule = std::lcm(axis.granule, own->granule);
        axis.canClip &= own->canClip && own->operands.empty();
        return;
      }
    }
    if (isInside(owner))
      return visitValue({value, use.dim});
    axis.inputs.push_back(use);
    noteWindow(use);
    if (!use.takesWhole && !hasWindows(value))
      block(user,
            "uses a whole tile from outside that it cannot read in parts");
  }

  void visitValue(ValueDim at) {
    Operation *owner = ownerOf(at.value);
    auto [known, isNew] = axis.values.try_emplace(at.value, at.dim);
    if (!isNew) {
      if (known->second != at.dim)
        block(owner, kMeetsItself);
      return;
    }
    noteExtent(owner, at.value, at.dim);
    axis.preferredGranule =
        std::lcm(axis.preferredGranule, blockElements(at.value, at.dim));
    require(owner, axisWith(owner, at));
    if (asctile::isMaskable(owner))
      visitMasks(owner, at);
    for (OpOperand &operand : at.value.getUses()) {
      OperandDim use{&operand, at.dim};
      if (Operation *user = userOf(operand); isInside(user)) {
        require(user, axisWith(user, use));
        continue;
      }
      axis.outputs.push_back(use);
      noteWindow(use);
    }
  }

  void visitMasks(Operation *op, ValueDim at) {
    for (Operation *mask = asctile::enclosingMask(op); mask;
         mask = asctile::enclosingMask(mask)) {
      if (isInside(mask))
        require(mask, axisWith(mask, at));
      else
        block(op, "is under a mask that counts the whole tile");
    }
  }

  IsInside accepts;
  Axis axis;
  std::deque<std::pair<Operation *, OpAxis>> pending;
  DenseMap<OpOperand *, unsigned> operandDims;
};

void shrink(ValueDim at, int64_t size) {
  auto type = cast<RankedTensorType>(at.value.getType());
  if (type.isDynamicDim(at.dim))
    return;
  SmallVector<int64_t> shape(type.getShape());
  shape[at.dim] = size;
  at.value.setType(type.clone(shape));
}

void narrowOp(Operation *op, const OpAxis &axis, const Slice &slice) {
  OpBuilder builder(op);
  if (auto sliceable = dyn_cast<SlicingInterface>(op))
    sliceable.narrow(builder, axis, slice);
}

} // namespace

bool Axis::isParallel() const {
  return llvm::all_of(ops, [](const auto &entry) {
    return entry.second.kind == AxisKind::Parallel;
  });
}

Axis traceAxis(Operation *seed, const OpAxis &start, IsInside isInside) {
  return Tracer(isInside).run(seed, start);
}

void narrow(const Axis &axis, const Slice &part) {
  Slice slice = part;
  slice.extent = axis.extent;

  // Equal uses in one op share their copy or window.
  auto replaceUses = [](ArrayRef<OperandDim> uses, auto create) {
    DenseMap<std::tuple<Operation *, Value, unsigned>, Value> made;
    for (OperandDim use : uses) {
      Operation *user = use.operand->getOwner();
      Value &value = made[{user, use.operand->get(), use.dim}];
      OpBuilder builder(user);
      if (!value)
        value = create(builder, use);
      use.operand->set(value);
    }
  };
  replaceUses(axis.repeated, [&](OpBuilder &builder, OperandDim use) {
    Operation *copy = builder.clone(*use.operand->get().getDefiningOp());
    ValueDim at{copy->getResult(0), use.dim};
    OpAxis own = *axisWith(copy, at);
    shrink(at, slice.size);
    narrowOp(copy, own, slice);
    return at.value;
  });
  replaceUses(axis.inputs, [&](OpBuilder &builder, OperandDim use) {
    if (use.takesWhole)
      return use.operand->get();
    return takeWindow(builder, use.operand->getOwner()->getLoc(),
                      use.operand->get(), use.dim, slice);
  });
  for (auto [value, dim] : axis.values)
    shrink({value, dim}, slice.size);
  for (const auto &[op, opAxis] : axis.ops)
    narrowOp(op, opAxis, slice);
}

} // namespace tilewright::slicing
