// Which memory accesses must keep their order when ops are sliced or moved.

#include "Slicing/Dependence.h"

#include "Analysis/GlobalOverlap.h"
#include "Dialect/AscTile/Debugging.h"
#include "Dialect/AscTile/ElementOps.h"
#include "Support/Ops.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

namespace tilewright::slicing {
namespace {

/// A dump of a global tensor reads it, so it is more than that.
bool isMessage(Operation *op) {
  return asctile::isDebugOp(op) && !(isa<asctile::DumpTensorOp>(op) &&
                                     asctile::isGlobal(op->getOperand(0)));
}

/// The loops inside `scope` that hold both ops.
SmallVector<Operation *> commonLoops(Operation *a, Operation *b, Block *scope) {
  SmallVector<Operation *> loops;
  for (Operation *parent = a->getParentOp(); parent != scope->getParentOp();
       parent = parent->getParentOp())
    if (isa<LoopLikeOpInterface>(parent) && parent->isAncestor(b))
      loops.push_back(parent);
  return loops;
}

/// Whether `value` is one and the same throughout a run of `scope`.
bool isInvariant(Value value, Block *scope) {
  return value.getParentBlock() == scope ||
         !scope->findAncestorOpInBlock(*value.getParentBlock()->getParentOp());
}

/// Whether the two index the same memory in the same way.
bool isSameView(Value a, Value b) {
  auto left = a.getDefiningOp<asctile::TensorOp>();
  auto right = b.getDefiningOp<asctile::TensorOp>();
  if (a == b || !left || !right)
    return a == b;
  Attribute group = parameterAttr(left.getBase(), asctile::kAliasGroup);
  return (left.getBase() == right.getBase() ||
          (group &&
           group == parameterAttr(right.getBase(), asctile::kAliasGroup))) &&
         a.getType() == b.getType() &&
         left.getStrides().size() == right.getStrides().size() &&
         llvm::equal(left->getOperands().drop_front(),
                     right->getOperands().drop_front());
}

Value rootOf(Value memref) {
  while (auto view = memref.getDefiningOp<ViewLikeOpInterface>())
    memref = view.getViewSource();
  return memref;
}

bool isArrayOfItsOwn(Value root) {
  return isParameter(root) ||
         isa<memref::AllocOp, memref::AllocaOp>(ownerOf(root));
}

bool memrefsMayOverlap(Value a, Value b) {
  Value rootA = rootOf(a), rootB = rootOf(b);
  if (rootA != rootB)
    return !isArrayOfItsOwn(rootA) || !isArrayOfItsOwn(rootB);
  auto left = a.getDefiningOp<memref::SubViewOp>();
  auto right = b.getDefiningOp<memref::SubViewOp>();
  if (!left || !right || left.getSource() != rootA ||
      right.getSource() != rootA || !left.hasUnitStride() ||
      !right.hasUnitStride())
    return true;
  auto endsBefore = [](memref::SubViewOp x, memref::SubViewOp y, unsigned dim) {
    return !x.isDynamicOffset(dim) && !x.isDynamicSize(dim) &&
           !y.isDynamicOffset(dim) &&
           x.getStaticOffset(dim) + x.getStaticSize(dim) <=
               y.getStaticOffset(dim);
  };
  return llvm::none_of(
      llvm::seq<unsigned>(left.getSourceType().getRank()), [&](unsigned dim) {
        return endsBefore(left, right, dim) || endsBefore(right, left, dim);
      });
}

} // namespace

SmallVector<Access> collectAccesses(Operation *root) {
  SmallVector<Access> accesses;
  root->walk([&](Operation *op) {
    // Before import, any op may read an accumulator.
    for (Value operand : op->getOperands())
      if (asctile::mayBeAccumulator(operand) && op->getNumResults() > 0 &&
          op->getNumRegions() == 0)
        accesses.push_back({op, operand, /*writes=*/false});
    auto interface = dyn_cast<MemoryEffectOpInterface>(op);
    if (!interface) {
      if (!op->hasTrait<OpTrait::HasRecursiveMemoryEffects>())
        accesses.push_back({op, Value(), /*writes=*/true});
      return;
    }
    SmallVector<MemoryEffects::EffectInstance> effects;
    interface.getEffects(effects);
    for (const MemoryEffects::EffectInstance &effect : effects)
      if (!isa<MemoryEffects::Allocate>(effect.getEffect()))
        accesses.push_back({op, effect.getValue(),
                            !isa<MemoryEffects::Read>(effect.getEffect())});
  });
  return accesses;
}

bool mayConflict(const Access &a, const Access &b, Block *scope) {
  if (!a.writes && !b.writes)
    return false;
  if (isMessage(a.op) || isMessage(b.op))
    return !a.target && !b.target;
  SmallVector<Operation *> loops = commonLoops(a.op, b.op, scope);
  if (a.op == b.op && loops.empty())
    return false;
  if (!a.target || !b.target)
    return true;

  if (asctile::isTile(a.target) || asctile::isTile(b.target))
    return asctile::isTile(a.target) && asctile::isTile(b.target) &&
           (a.target == b.target ||
            !a.target.getDefiningOp<asctile::AccumulatorOp>() ||
            !b.target.getDefiningOp<asctile::AccumulatorOp>());
  if (isa<MemRefType>(a.target.getType()) &&
      isa<MemRefType>(b.target.getType()))
    return memrefsMayOverlap(a.target, b.target);

  auto left = dyn_cast<asctile::GlobalAccessOpInterface>(a.op);
  auto right = dyn_cast<asctile::GlobalAccessOpInterface>(b.op);
  if (!left || !right)
    return true;
  asctile::GlobalWindow first = asctile::windowOf(left);
  asctile::GlobalWindow second = asctile::windowOf(right);
  return (a.op != b.op && asctile::mayOverlap(first, second)) ||
         llvm::any_of(loops, [&](Operation *loop) {
           return asctile::mayOverlapAcross(first, second, loop) ||
                  asctile::mayOverlapAcross(second, first, loop);
         });
}

bool staysOrderedWhenSliced(const Access &a, const Access &b, const Axis &axis,
                            Block *scope) {
  if (!mayConflict(a, b, scope))
    return true;
  if (axis.values.contains(a.target) && axis.values.contains(b.target))
    return true;
  if (auto kind = asctile::tileAtomicKindOf(a.op);
      kind && kind == asctile::tileAtomicKindOf(b.op))
    return true;
  const auto *left = axis.ops.find(a.op), *right = axis.ops.find(b.op);
  if (left == axis.ops.end() || right == axis.ops.end())
    return false;

  // This only changes the order of a sum.
  if (left->second.kind == AxisKind::Accumulated &&
      right->second.kind == AxisKind::Accumulated)
    return true;

  // If the axis covers the same range for both, slices stay apart.
  const GlobalRange &x = left->second.global, &y = right->second.global;
  if (x.view != a.target || y.view != b.target || !isSameView(x.view, y.view) ||
      x.dim != y.dim || !isInvariant(x.view, scope) ||
      !isInvariant(y.view, scope))
    return false;
  if (left->second.size() != right->second.size() ||
      axis.mirrored.contains(a.op) != axis.mirrored.contains(b.op))
    return false;
  if (!x.start || !y.start)
    return x.start == y.start;
  return isEqualConstantIntOrValue(x.start, y.start) &&
         (getConstantIntValue(x.start) || isInvariant(x.start, scope));
}

} // namespace tilewright::slicing
