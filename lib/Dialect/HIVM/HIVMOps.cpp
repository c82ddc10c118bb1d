// The verifiers and effects of the `hivm` ops.

#include "Dialect/HIVM/HIVM.h"

#include "Dialect/AscTile/Verify.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tilewright::hivm;
using tilewright::asctile::verifySameElement;

void tilewright::hivm::getBufferEffects(
    OpOperand &destination,
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  Operation *op = destination.getOwner();
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    if (&operand != &destination || isa<MmadL1Op>(op))
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
    if (&operand == &destination)
      effects.emplace_back(MemoryEffects::Write::get(), &operand);
  }
}

// Inside `oilist`, the generated parser would not take the short form.
static ParseResult parsePadMode(OpAsmParser &parser, PadModeAttr &mode) {
  return parser.parseCustomAttributeWithFallback(mode);
}

static void printPadMode(OpAsmPrinter &printer, Operation *, PadModeAttr mode) {
  printer.printStrippedAttrOrType(mode);
}

static Value destinationOf(Operation *op) {
  return cast<DestinationStyleOpInterface>(op).getDpsInits()[0];
}

static LogicalResult verifySameShapes(Operation *op) {
  Type destination = destinationOf(op).getType();
  for (Type type : op->getOperandTypes())
    if (isa<ShapedType>(type) &&
        failed(verifyCompatibleShape(type, destination)))
      return op->emitOpError("needs operands of one shape, but got ")
             << type << " and " << destination;
  return success();
}

static LogicalResult verifyArithmetic(Operation *op) {
  for (Value operand : op->getOperands())
    if (failed(verifySameElement(op, operand, destinationOf(op))))
      return failure();
  return verifySameShapes(op);
}

/// `small` must be `large` with the dimensions `dims` set to 1.
static LogicalResult verifyUnitDims(Operation *op, Value small, Value large,
                                    ArrayRef<int64_t> dims) {
  auto type = cast<ShapedType>(large.getType());
  SmallVector<int64_t> expected(type.getShape());
  for (int64_t dim : dims) {
    if (dim < 0 || dim >= type.getRank())
      return op->emitOpError("names dimension ") << dim << " of " << type;
    expected[dim] = 1;
  }
  if (cast<ShapedType>(small.getType()).getShape() != ArrayRef(expected))
    return op->emitOpError("needs the shape [")
           << expected << "], but got " << small.getType();
  return verifySameElement(op, small, large);
}

LogicalResult LoadOp::verify() {
  ShapedType source = getSrc().getType(), tile = getDst().getType();
  if (source.getRank() != tile.getRank())
    return emitOpError("needs a source of rank ") << tile.getRank();
  for (auto [from, to] : llvm::zip(source.getShape(), tile.getShape()))
    if (ShapedType::isStatic(from) && ShapedType::isStatic(to) && from > to)
      return emitOpError("cannot fit ") << source << " into " << tile;
  if (getPadValue() &&
      failed(verifySameElement(*this, getPadValue(), getDst())))
    return failure();
  return verifySameElement(*this, getSrc(), getDst());
}

LogicalResult StoreOp::verify() { return verifyArithmetic(*this); }

LogicalResult MmadL1Op::verify() {
  ShapedType a = getA().getType(), b = getB().getType(), c = getDst().getType();
  if (a.getRank() != 2 || b.getRank() != 2 || c.getRank() != 2)
    return emitOpError("needs operands of rank 2");
  unsigned m = getATranspose(), n = !getBTranspose();
  if (failed(verifyCompatibleShape(
          {a.getDimSize(m), a.getDimSize(1 - m), b.getDimSize(n)},
          {c.getDimSize(0), b.getDimSize(1 - n), c.getDimSize(1)})))
    return emitOpError("cannot multiply ") << a << " by " << b << " into " << c;
  return verifySameElement(*this, getA(), getB());
}

LogicalResult FixpipeOp::verify() {
  Type from = getElementTypeOrSelf(getSrc()),
       to = getElementTypeOrSelf(getDst());
  PreQuantMode mode = getPreQuant();
  bool agrees = from == to;
  if (mode != PreQuantMode::NO_QUANT)
    agrees = from.isF32() &&
             (mode == PreQuantMode::F322F16 ? to.isF16() : to.isBF16());
  if (!agrees)
    return emitOpError("cannot turn ")
           << from << " into " << to << " with pre_quant "
           << stringifyPreQuantMode(mode);
  return verifySameShapes(*this);
}

LogicalResult VExpOp::verify() {
  if (!isa<FloatType>(getElementTypeOrSelf(getSrc())))
    return emitOpError("needs floats");
  return verifyArithmetic(*this);
}

LogicalResult VCastOp::verify() { return verifySameShapes(*this); }

LogicalResult VReduceOp::verify() {
  if (getReduceDims().empty())
    return emitOpError("needs a dimension to reduce");
  return verifyUnitDims(*this, getDst(), getSrc(), getReduceDims());
}

LogicalResult VBrcOp::verify() {
  if (isa<ShapedType>(getSrc().getType()))
    return verifyUnitDims(*this, getSrc(), getDst(), getBroadcastDims());
  if (!getBroadcastDims().empty())
    return emitOpError("takes no broadcast_dims with a scalar source");
  return verifyArithmetic(*this);
}

LogicalResult VCmpOp::verify() {
  if (!getElementTypeOrSelf(getDst()).isInteger(1))
    return emitOpError("needs a destination of i1");
  if (failed(verifySameElement(*this, getLhs(), getRhs())))
    return failure();
  return verifySameShapes(*this);
}

#define GET_OP_CLASSES
#include "Dialect/HIVM/HIVMOps.cpp.inc"
