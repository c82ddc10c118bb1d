// The generated op code, which is slow to compile, and the custom directives of
// its assembly formats.

#include "Dialect/AscTile/ElementOps.h"
#include "Dialect/AscTile/PatchOps.h"

#include "mlir/IR/OpImplementation.h"

using namespace mlir;

namespace tilewright::asctile {
namespace {

using ParsedOperand = OpAsmParser::UnresolvedOperand;

ParseResult parseOptionalOperand(OpAsmParser &parser,
                                 std::optional<ParsedOperand> &operand) {
  ParsedOperand parsed;
  OptionalParseResult result = parser.parseOptionalOperand(parsed);
  if (!result.has_value())
    return success();
  operand = parsed;
  return *result;
}

/// `%i`, which is i32, or `%i : i64`.
ParseResult parseIndex(OpAsmParser &parser, std::optional<ParsedOperand> &index,
                       Type &type) {
  if (parseOptionalOperand(parser, index))
    return failure();
  if (!index)
    return success();
  type = parser.getBuilder().getI32Type();
  return succeeded(parser.parseOptionalColon()) ? parser.parseType(type)
                                                : ParseResult(success());
}

void printIndex(OpAsmPrinter &printer, Operation *, Value index, Type type) {
  printer << index;
  if (!type.isInteger(32))
    printer << " : " << type;
}

/// Any number of those, with commas between.
ParseResult parseIndices(OpAsmParser &parser,
                         SmallVectorImpl<ParsedOperand> &indices,
                         SmallVectorImpl<Type> &types) {
  do {
    std::optional<ParsedOperand> index;
    Type type;
    if (parseIndex(parser, index, type))
      return failure();
    if (!index && indices.empty())
      return success();
    if (!index)
      return parser.emitError(parser.getCurrentLocation(), "expected a value");
    indices.push_back(*index);
    types.push_back(type);
  } while (succeeded(parser.parseOptionalComma()));
  return success();
}

void printIndices(OpAsmPrinter &printer, Operation *op, OperandRange indices,
                  TypeRange) {
  llvm::interleaveComma(indices, printer, [&](Value index) {
    printIndex(printer, op, index, index.getType());
  });
}

/// `, type`, left out for the element type of `tile`.
ParseResult parseScalarType(OpAsmParser &parser, Type &type, Type tile) {
  type = getElementTypeOrSelf(tile);
  return succeeded(parser.parseOptionalComma()) ? parser.parseType(type)
                                                : ParseResult(success());
}

void printScalarType(OpAsmPrinter &printer, Operation *, Type type, Type tile) {
  if (type != getElementTypeOrSelf(tile))
    printer << ", " << type;
}

/// `, type`, left out for i32.
ParseResult parseIndexType(OpAsmParser &parser, Type &type) {
  return parseScalarType(parser, type, parser.getBuilder().getI32Type());
}

void printIndexType(OpAsmPrinter &printer, Operation *op, Type type) {
  printScalarType(printer, op, type, IntegerType::get(op->getContext(), 32));
}

/// `, %pad` and then `, (indices)`, both optional.
ParseResult parsePadAndRealShape(OpAsmParser &parser,
                                 std::optional<ParsedOperand> &pad,
                                 SmallVectorImpl<ParsedOperand> &realShape,
                                 SmallVectorImpl<Type> &types) {
  if (failed(parser.parseOptionalComma()))
    return success();
  if (parseOptionalOperand(parser, pad))
    return failure();
  if (pad && failed(parser.parseOptionalComma()))
    return success();
  return failure(parser.parseLParen() ||
                 parseIndices(parser, realShape, types) ||
                 parser.parseRParen());
}

void printPadAndRealShape(OpAsmPrinter &printer, Operation *op, Value pad,
                          OperandRange realShape, TypeRange types) {
  if (pad)
    printer << ", " << pad;
  if (realShape.empty())
    return;
  printer << ", (";
  printIndices(printer, op, realShape, types);
  printer << ")";
}

/// An optional `%count,` and then a bare integer.
ParseResult parseCountAndDim(OpAsmParser &parser,
                             std::optional<ParsedOperand> &count,
                             IntegerAttr &dim) {
  int32_t value = 0;
  if (parseOptionalOperand(parser, count) || (count && parser.parseComma()) ||
      parser.parseInteger(value))
    return failure();
  dim = parser.getBuilder().getI32IntegerAttr(value);
  return success();
}

void printCountAndDim(OpAsmPrinter &printer, Operation *, Value count,
                      IntegerAttr dim) {
  if (count)
    printer << count << ", ";
  printer << dim.getInt();
}

} // namespace
} // namespace tilewright::asctile

#define GET_OP_CLASSES
#include "Dialect/AscTile/Ops.cpp.inc"

#define GET_OP_CLASSES
#include "Dialect/AscTile/PatchOps.cpp.inc"

#define GET_OP_CLASSES
#include "Dialect/AscTile/ElementOps.cpp.inc"
