// The verifiers and effects of the `hivm` ops.

#include "Dialect/HIVM/HIVM.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tilewright::hivm;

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

static ShapedType destinationType(Operation *op) {
  return cast<ShapedType>(
      cast<DestinationStyleOpInterface>(op).getDpsInits()[0].getType());
}

static LogicalResult verifySameShapes(Operation *op) {
  ShapedType destination = destinationType(op);
  for (Type type : op->getOperandTypes())
    if (isa<ShapedType>(type) &&
        failed(verifyCompatibleShape(type, destination)))
      return op->emitOpError("needs operands of one shape, but got ")
             << type << " and " << destination;
  return success();
}

static LogicalResult verifySameElements(Operation *op, Type a, Type b) {
  if (getElementTypeOrSelf(a) == getElementTypeOrSelf(b))
    return success();
  return op->emitOpError("needs one element type, but got ")
         << getElementTypeOrSelf(a) << " and " << getElementTypeOrSelf(b);
}

static LogicalResult verifyArithmetic(Operation *op) {
  for (Type type : op->getOperandTypes())
    if (failed(verifySameElements(op, type, destinationType(op))))
      return failure();
  return verifySameShapes(op);
}

/// `small` must be `large` with the dimensions `dims` set to 1.
static LogicalResult verifyUnitDims(Operation *op, ShapedType small,
                                    ShapedType large, ArrayRef<int64_t> dims) {
  SmallVector<int64_t> expected(large.getShape());
  for (int64_t dim : dims) {
    if (dim < 0 || dim >= large.getRank())
      return op->emitOpError("names dimension ") << dim << " of " << large;
    expected[dim] = 1;
  }
  if (small.getShape() != ArrayRef(expected))
    return op->emitOpError("needs the shape [")
           << expected << "], but got " << small;
  return verifySameElements(op, small, large);
}

LogicalResult LoadOp::verify() {
  ShapedType source = getSrc().getType(), tile = getDst().getType();
  if (source.getRank() != tile.getRank())
    return emitOpError("needs a source of rank ") << tile.getRank();
  for (auto [from, to] : llvm::zip(source.getShape(), tile.getShape()))
    if (ShapedType::isStatic(from) && ShapedType::isStatic(to) && from > to)
      return emitOpError("cannot fit ") << source << " into " << tile;
  if (getPadValue() &&
      failed(verifySameElements(*this, getPadValue().getType(), tile)))
    return failure();
  return verifySameElements(*this, source, tile);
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
  return verifySameElements(*this, a, b);
}

LogicalResult FixpipeOp::verify() {
  Type from = getElementTypeOrSelf(getSrc()),
       to = getElementTypeOrSelf(getDst());
  PreQuantMode mode = getPreQuant();
  bool agrees = from == to;
  if (mode != PreQuantMode::None)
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
  return verifyUnitDims(*this, getDst().getType(), getSrc().getType(),
                        getReduceDims());
}

LogicalResult VBrcOp::verify() {
  if (auto source = dyn_cast<ShapedType>(getSrc().getType()))
    return verifyUnitDims(*this, source, getDst().getType(),
                          getBroadcastDims());
  if (!getBroadcastDims().empty())
    return emitOpError("takes no broadcast_dims with a scalar source");
  return verifyArithmetic(*this);
}

LogicalResult VCmpOp::verify() {
  if (!getElementTypeOrSelf(getDst()).isInteger(1))
    return emitOpError("needs a destination of i1");
  if (failed(verifySameElements(*this, getLhs().getType(), getRhs().getType())))
    return failure();
  return verifySameShapes(*this);
}

#define GET_OP_CLASSES
#include "Dialect/HIVM/HIVMOps.cpp.inc"
