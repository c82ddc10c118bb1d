// The types, verifiers and canonical forms of the `arm_sme` dialect.

#include "Dialect/ArmSME/ArmSME.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace tilewright;
using namespace tilewright::sme;

static bool fillsGranules(Type type, int64_t rank) {
  auto vector = dyn_cast<VectorType>(type);
  if (!vector || vector.getRank() != rank || !vector.allDimsScalable())
    return false;
  Type element = vector.getElementType();
  if (!element.isSignlessInteger() &&
      !isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(element))
    return false;
  int64_t bits = element.getIntOrFloatBitWidth();
  return bits >= 8 && llvm::all_of(vector.getShape(), [&](int64_t size) {
           return size * bits == kGranuleBits;
         });
}

bool sme::isTileType(Type type) { return fillsGranules(type, 2); }

bool sme::isSliceType(Type type) {
  // LLVM has no scalable vector of 128-bit elements.
  return fillsGranules(type, 1) && getElementBytes(type) < 16;
}

bool sme::isPredicateType(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector && vector.getRank() == 1 && vector.isScalable() &&
         vector.getElementType().isInteger(1);
}

VectorType sme::getTileType(Type element) {
  int64_t lanes = kGranuleBits / element.getIntOrFloatBitWidth();
  return VectorType::get({lanes, lanes}, element, {true, true});
}

VectorType sme::getSliceType(VectorType tile) {
  return VectorType::get(tile.getShape().back(), tile.getElementType(), true);
}

VectorType sme::getPredicateType(VectorType tileOrSlice) {
  return VectorType::get(tileOrSlice.getShape().back(),
                         IntegerType::get(tileOrSlice.getContext(), 1), true);
}

unsigned sme::getElementBytes(Type tileOrId) {
  return getElementTypeOrSelf(tileOrId).getIntOrFloatBitWidth() / 8;
}

unsigned sme::getCoveredTiles(unsigned elementBytes, unsigned id) {
  unsigned mask = 0;
  for (unsigned row = id; row < 16; row += elementBytes)
    mask |= 1U << row;
  return mask;
}

static LogicalResult verifyCast(Operation *op, Type id, Type tile) {
  if (getElementBytes(id) == getElementBytes(tile))
    return success();
  return op->emitOpError("needs an id as wide as the elements of ")
         << tile << ", but got " << id;
}

LogicalResult CastTileToVectorOp::verify() {
  return verifyCast(*this, getId().getType(), getType());
}

LogicalResult CastVectorToTileOp::verify() {
  return verifyCast(*this, getType(), getTile().getType());
}

// These are patterns and not folds, so that the conversion's output still shows
// its local rewrites.

LogicalResult CastTileToVectorOp::canonicalize(CastTileToVectorOp op,
                                               PatternRewriter &rewriter) {
  auto inverse = op.getId().getDefiningOp<CastVectorToTileOp>();
  if (!inverse || inverse.getTile().getType() != op.getType())
    return rewriter.notifyMatchFailure(op, "no inverse cast");
  rewriter.replaceOp(op, inverse.getTile());
  return success();
}

LogicalResult CastVectorToTileOp::canonicalize(CastVectorToTileOp op,
                                               PatternRewriter &rewriter) {
  auto inverse = op.getTile().getDefiningOp<CastTileToVectorOp>();
  if (!inverse)
    return rewriter.notifyMatchFailure(op, "no inverse cast");
  rewriter.replaceOp(op, inverse.getId());
  return success();
}

template <typename TransferOp>
static LogicalResult verifyMemory(TransferOp op) {
  MemRefType memory = op.getBase().getType();
  if (memory.getElementType() != op.getTile().getType().getElementType())
    return op.emitOpError("needs a memref of the tile's elements, but got ")
           << memory;
  if (memory.getRank() == 0 || !memory.isLastDimUnitStride())
    return op.emitOpError("needs a memref with contiguous rows, but got ")
           << memory;
  if (llvm::size(op.getIndices()) != memory.getRank())
    return op.emitOpError("needs one index for each dimension of ") << memory;
  return success();
}

template <typename TransferOp>
static LogicalResult verifyTransfer(TransferOp op) {
  if (!op.getClip().empty() && (op.getClip().size() != 2 || op.getMask()))
    return op.emitOpError(
        "is clipped by a row count and a column count, or else by a mask");
  return verifyMemory(op);
}

template <typename TransferOp>
static LogicalResult verifySliceTransfer(TransferOp op) {
  VectorType tile = op.getTile().getType();
  if (!isSliceType(getSliceType(tile)))
    return op.emitOpError("has no form for 128-bit elements");
  if (op.getMask().getType() != getPredicateType(tile))
    return op.emitOpError("takes a mask of type ") << getPredicateType(tile);
  return verifyMemory(op);
}

LogicalResult LoadTileSliceOp::verify() { return verifySliceTransfer(*this); }

LogicalResult StoreTileSliceOp::verify() { return verifySliceTransfer(*this); }

LogicalResult TileLoadOp::verify() {
  if (getMask() && !getPadding())
    return emitOpError("needs padding with a mask");
  if (getPadding() && !isSliceType(getSliceType(getType())))
    return emitOpError("pads a tile of 128-bit elements with zeros only");
  return verifyTransfer(*this);
}

LogicalResult TileStoreOp::verify() { return verifyTransfer(*this); }

LogicalResult OuterProductOp::verify() {
  VectorType operand = getLhs().getType();
  Type from = operand.getElementType(), to = getType().getElementType();
  bool isFloat = to.isF32() && (from.isF32() || from.isF16() || from.isBF16());
  if (!isFloat && !(from.isInteger(8) && to.isInteger(32)))
    return emitOpError("multiplies f32, f16 or bf16 into f32, or i8 into i32, "
                       "but got ")
           << from << " into " << to;
  if (isFloat && getIsUnsigned())
    return emitOpError("is unsigned only on integers");
  Type predicate = getPredicateType(operand);
  if (!getMasks().empty() &&
      !llvm::equal(getMasks().getTypes(), ArrayRef{predicate, predicate}))
    return emitOpError("takes two masks of type ") << predicate;
  return success();
}

static ParseResult parseCastTypes(OpAsmParser &parser, Type &tile, Type &id) {
  if (failed(parser.parseOptionalLParen()))
    return failure(parser.parseType(tile) || parser.parseKeywordType("to", id));
  return failure(parser.parseType(tile) || parser.parseRParen() ||
                 parser.parseArrow() || parser.parseType(id));
}

static void printCastTypes(OpAsmPrinter &printer, Operation *, Type tile,
                           Type id) {
  printer << '(' << tile << ") -> " << id;
}

using OptionalOperand = std::optional<OpAsmParser::UnresolvedOperand>;

static ParseResult parsePadding(OpAsmParser &parser, OptionalOperand &padding,
                                OptionalOperand &mask) {
  if (succeeded(parser.parseOptionalComma()))
    return failure(parser.parseOperand(padding.emplace()) ||
                   parser.parseComma() || parser.parseOperand(mask.emplace()));
  if (failed(parser.parseOptionalKeyword("pad")))
    return success();
  Type element;
  return failure(parser.parseLParen() ||
                 parser.parseOperand(padding.emplace()) ||
                 parser.parseColonType(element) || parser.parseRParen());
}

static void printPadding(OpAsmPrinter &printer, Operation *, Value padding,
                         Value mask) {
  if (mask)
    printer << ", " << padding << ", " << mask;
  else if (padding)
    printer << " pad(" << padding << " : " << padding.getType() << ')';
}

static ParseResult parseLayout(OpAsmParser &parser, UnitAttr &vertical) {
  bool isBracketed = succeeded(parser.parseOptionalKeyword("layout"));
  if (isBracketed && parser.parseLess())
    return failure();
  if (succeeded(parser.parseOptionalKeyword("vertical")))
    vertical = parser.getBuilder().getUnitAttr();
  else if (isBracketed && parser.parseKeyword("horizontal", " or 'vertical'"))
    return failure();
  return failure(isBracketed && parser.parseGreater());
}

static void printLayout(OpAsmPrinter &printer, Operation *, UnitAttr vertical) {
  if (vertical)
    printer << " vertical";
}

/// By the logarithm of their bytes.
constexpr StringRef kElementSizes[] = {"byte", "half", "word", "double"};

static ParseResult parseElementSize(OpAsmParser &parser, IntegerAttr &bytes) {
  StringRef name;
  if (parser.parseLess())
    return failure();
  if (parser.parseOptionalKeyword(&name, kElementSizes))
    return parser.emitError(parser.getCurrentLocation(),
                            "expected byte, half, word or double");
  bytes = parser.getBuilder().getI32IntegerAttr(
      1 << (llvm::find(kElementSizes, name) - kElementSizes));
  return parser.parseGreater();
}

static void printElementSize(OpAsmPrinter &printer, Operation *,
                             IntegerAttr bytes) {
  printer << '<' << kElementSizes[bytes.getValue().logBase2()] << '>';
}

#include "Dialect/ArmSME/ArmSMEDialect.cpp.inc"

#define GET_OP_CLASSES
#include "Dialect/ArmSME/ArmSMEOps.cpp.inc"

void ArmSMEDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "Dialect/ArmSME/ArmSMEOps.cpp.inc"
      >();
}
