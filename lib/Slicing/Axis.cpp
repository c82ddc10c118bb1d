// Follows one axis through a group of ops, and narrows the group to a slice.

#include "Slicing/Axis.h"

#include "Slicing/Tiles.h"
#include "Support/Ops.h"
#include "Target/Chip.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

#include <deque>
#include <numeric>

using namespace mlir;

namespace tilewright::slicing {
namespace {

/// The transposing instruction takes this many at once; any other count takes a
/// Gather.
constexpr int64_t kTransposedRows = 16;
constexpr StringLiteral kNeedsWholeAxis = "needs the whole axis";
constexpr StringLiteral kMeetsItself = "has the axis in two dimensions at once";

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

/// These give 0 for a size that is not static.
int64_t sizeOf(ValueDim at) {
  return std::max<int64_t>(
      cast<ShapedType>(at.value.getType()).getDimSize(at.dim), 0);
}
int64_t sizeOf(OperandDim use) {
  return sizeOf(ValueDim{use.operand->get(), use.dim});
}

/// How many elements along `dim` make a block of a UB tile's row.
int64_t blockElements(Value tile, unsigned dim) {
  if (!asctile::isTileIn(tile, Memory::UB) ||
      dim + 1 != asctile::shapeOf(tile).size())
    return 1;
  unsigned bits = asctile::typeOf(tile).getElementTypeBitWidth();
  return bits < 8 ? 8 : kBlockBytes * 8 / bits;
}

/// From the far end, slices start anywhere and come in the other order.
bool canRunBackwards(Operation *op, const OpAxis &axis) {
  return axis.kind == AxisKind::Parallel && axis.granule == 1 &&
         (axis.global.view || !axis.values.empty());
}

class Tracer {
public:
  explicit Tracer(IsInside isInside) : accepts(isInside) {}

  Axis run(Operation *seed, const OpAxis &start) {
    pending.push_back({seed, start, /*isMirrored=*/false});
    for (; !pending.empty(); pending.pop_front())
      visitOp(pending.front());
    if (axis.extent == 0) {
      block(seed, "has no static size along the axis");
    } else {
      axis.granule = combine(required);
      axis.preferredGranule = std::lcm(combine(preferred), axis.granule);
    }
    return std::move(axis);
  }

private:
  /// A dimension of `size` is cut at multiples of `granule`.
  struct Granule {
    int64_t size, granule;
  };

  struct Visit {
    Operation *op;
    OpAxis opAxis;
    bool isMirrored;
  };

  bool isInside(Operation *op) const {
    return !isa<FunctionOpInterface>(op) && accepts(op);
  }

  void block(Operation *op, StringRef reason) {
    axis.obstacles.push_back({op, reason.str()});
  }

  void require(Operation *op, std::optional<OpAxis> found, bool isMirrored) {
    if (found)
      pending.push_back({op, std::move(*found), isMirrored});
    else
      block(op, kNeedsWholeAxis);
  }

  /// The axis's extent is what divides every dimension on it.
  void noteSize(Operation *op, int64_t size) {
    if (axis.extent > 1 && std::gcd(axis.extent, size) == 1)
      block(op, "mixes the axis with another");
    axis.extent = std::gcd(axis.extent, size);
  }

  /// A window of a whole value must start on a block and end inside it.
  void noteWindow(OperandDim use) {
    axis.canClip = false;
    required.push_back(
        {sizeOf(use), blockElements(use.operand->get(), use.dim)});
  }

  int64_t combine(ArrayRef<Granule> granules) const {
    int64_t combined = 1;
    for (auto [size, granule] : granules)
      combined =
          std::lcm(combined, granule / std::gcd(granule, size / axis.extent));
    return combined;
  }

  void visitOp(const Visit &visit) {
    const auto &[op, opAxis, isMirrored] = visit;
    auto [known, isNew] = axis.ops.try_emplace(op, opAxis);
    if (isNew)
      required.push_back({opAxis.size(), opAxis.granule});
    else if (known->second.kind != opAxis.kind)
      block(op, kMeetsItself);
    if (isa<asctile::TransposeOp>(op))
      preferred.push_back({opAxis.size(), kTransposedRows});
    if (isNew && isMirrored)
      axis.mirrored.insert(op);
    if (axis.mirrored.contains(op) != isMirrored ||
        (isMirrored && !canRunBackwards(op, opAxis)))
      block(op, "needs the axis in the other direction");
    axis.canClip &= opAxis.canClip;
    for (ValueDim at : opAxis.values)
      visitValue(at, isMirrored);
    for (OperandDim use : opAxis.operands)
      visitOperand(op, use, isMirrored != opAxis.mirrors);
  }

  void visitOperand(Operation *user, OperandDim use, bool isMirrored) {
    auto [known, isNew] = operandDims.try_emplace(use.operand, use.dim);
    if (!isNew) {
      if (known->second != use.dim)
        block(user, kMeetsItself);
      return;
    }
    Value value = use.operand->get();
    noteSize(user, sizeOf(use));
    Operation *owner = ownerOf(value);
    if (isCheapToRepeat(owner)) {
      // A constant shared by unrelated ops must not tie their axes together.
      std::optional<OpAxis> own = axisWith(owner, ValueDim{value, use.dim});
      if (own && (own->operands.empty() || !isInside(owner))) {
        if (isMirrored && own->granule > 1)
          block(user, kNeedsWholeAxis);
        axis.repeated.push_back(use);
        required.push_back({sizeOf(use), own->granule});
        axis.canClip &= own->canClip && own->operands.empty();
        return;
      }
    }
    if (isInside(owner))
      return visitValue({value, use.dim}, isMirrored);
    axis.inputs.push_back(use);
    noteWindow(use);
    if (!use.takesWhole && !hasWindows(value))
      block(user,
            "uses a whole tile from outside that it cannot read in parts");
  }

  void visitValue(ValueDim at, bool isMirrored) {
    Operation *owner = ownerOf(at.value);
    auto [known, isNew] = axis.values.try_emplace(at.value, at.dim);
    if (!isNew) {
      if (known->second != at.dim)
        block(owner, kMeetsItself);
      return;
    }
    noteSize(owner, sizeOf(at));
    preferred.push_back({sizeOf(at), blockElements(at.value, at.dim)});
    require(owner, axisWith(owner, at), isMirrored);
    if (asctile::isMasked(owner))
      block(owner, "is under a mask that counts the whole tile");
    for (OpOperand &operand : at.value.getUses()) {
      OperandDim use{&operand, at.dim};
      if (Operation *user = userOf(operand); isInside(user)) {
        std::optional<OpAxis> found = axisWith(user, use);
        require(user, found, isMirrored != (found && found->mirrors));
        continue;
      }
      if (isMirrored)
        block(owner, "makes a tile that is needed whole elsewhere");
      axis.outputs.push_back(use);
      noteWindow(use);
    }
  }

  IsInside accepts;
  Axis axis;
  SmallVector<Granule> required, preferred;
  std::deque<Visit> pending;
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

Value repeatFor(OperandDim use, const Slice &part) {
  OpBuilder builder(use.operand->getOwner());
  Operation *copy = builder.clone(*use.operand->get().getDefiningOp());
  ValueDim at{copy->getResult(0), use.dim};
  OpAxis own = *axisWith(copy, at);
  shrink(at, part.size);
  narrowOp(copy, own, part);
  return at.value;
}

Value windowFor(OperandDim use, const Slice &part) {
  TileBuilder b(use.operand->getOwner());
  Value whole = use.operand->get();
  return use.takesWhole ? whole : takeWindow(b, whole, use.dim, part);
}

} // namespace

int64_t OpAxis::size() const {
  int64_t size = 0;
  for (OperandDim use : operands)
    size = std::max(size, sizeOf(use));
  for (ValueDim at : values)
    size = std::max(size, sizeOf(at));
  return size;
}

bool Axis::hasFlip() const {
  return llvm::any_of(llvm::make_second_range(ops),
                      std::mem_fn(&OpAxis::mirrors));
}

bool Axis::hasReduction() const {
  return llvm::any_of(ops, [](const auto &entry) {
    return entry.second.kind != AxisKind::Parallel;
  });
}

Axis traceAxis(Operation *seed, const OpAxis &start, IsInside isInside) {
  return Tracer(isInside).run(seed, start);
}

Slice scaleSlice(TileBuilder b, const Axis &axis, const Slice &slice,
                 int64_t size) {
  int64_t scale = std::max<int64_t>(size / axis.extent, 1);
  b.setLoc(slice.offset.getLoc());
  auto times = [&](Value count) -> Value {
    if (!count || scale == 1)
      return count;
    return b.createOrFold<arith::MulIOp>(count,
                                         b.scalar(count.getType(), scale));
  };
  return {times(slice.offset), slice.size * scale, times(slice.valid),
          axis.extent * scale};
}

void narrow(const Axis &axis, const Slice &slice) {
  // Sizes are read before any type changes.
  SmallVector<int64_t> opSizes = llvm::map_to_vector(
      axis.ops, [](const auto &entry) { return entry.second.size(); });

  auto partFor = [&](Operation *op, int64_t size, bool isMirrored) {
    TileBuilder b(op);
    Slice part = slice;
    if (isMirrored)
      part.offset = b.createOrFold<arith::SubIOp>(
          b.scalar(slice.offset.getType(), axis.extent - slice.size),
          slice.offset);
    return scaleSlice(b, axis, part, size);
  };
  // Equal uses in one op share their copy or window.
  auto replaceUses = [&](ArrayRef<OperandDim> uses, auto create) {
    DenseMap<std::tuple<Operation *, Value, unsigned>, Value> made;
    for (OperandDim use : uses) {
      Operation *user = use.operand->getOwner();
      Value &value = made[{user, use.operand->get(), use.dim}];
      Operation *op = userOf(*use.operand);
      bool isMirrored =
          axis.mirrored.contains(op) != axis.ops.find(op)->second.mirrors;
      if (!value)
        value = create(use, partFor(user, sizeOf(use), isMirrored));
      use.operand->set(value);
    }
  };
  replaceUses(axis.repeated, repeatFor);
  replaceUses(axis.inputs, windowFor);
  for (auto [value, dim] : axis.values)
    shrink({value, dim},
           sizeOf(ValueDim{value, dim}) / axis.extent * slice.size);
  for (const auto &[entry, size] : llvm::zip(axis.ops, opSizes))
    if (Operation *op = entry.first; !op->hasTrait<OpTrait::Elementwise>())
      narrowOp(op, entry.second, partFor(op, size, axis.mirrored.contains(op)));
}

} // namespace tilewright::slicing
