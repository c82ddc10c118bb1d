// The custom directives of the ops' assembly formats.

#pragma once

#include "mlir/IR/OpImplementation.h"

namespace tilewright::asctile {

using ParsedOperand = mlir::OpAsmParser::UnresolvedOperand;

/// `%i`, which is i32, or `%i : i64`.
mlir::ParseResult parseIndex(mlir::OpAsmParser &parser,
                             std::optional<ParsedOperand> &index,
                             mlir::Type &type);
void printIndex(mlir::OpAsmPrinter &printer, mlir::Operation *op,
                mlir::Value index, mlir::Type type);

/// Any number of those, with commas between.
mlir::ParseResult parseIndices(mlir::OpAsmParser &parser,
                               llvm::SmallVectorImpl<ParsedOperand> &indices,
                               llvm::SmallVectorImpl<mlir::Type> &types);
void printIndices(mlir::OpAsmPrinter &printer, mlir::Operation *op,
                  mlir::OperandRange indices, mlir::TypeRange types);

/// `, type`, left out for i32.
mlir::ParseResult parseIndexType(mlir::OpAsmParser &parser, mlir::Type &type);
void printIndexType(mlir::OpAsmPrinter &printer, mlir::Operation *op,
                    mlir::Type type);

/// `, type`, left out for the element type of `tile`.
mlir::ParseResult parseScalarType(mlir::OpAsmParser &parser, mlir::Type &type,
                                  mlir::Type tile);
void printScalarType(mlir::OpAsmPrinter &printer, mlir::Operation *op,
                     mlir::Type type, mlir::Type tile);

/// `, %pad` and then `, (indices)`, both optional.
mlir::ParseResult
parsePadAndRealShape(mlir::OpAsmParser &parser,
                     std::optional<ParsedOperand> &pad,
                     llvm::SmallVectorImpl<ParsedOperand> &realShape,
                     llvm::SmallVectorImpl<mlir::Type> &types);
void printPadAndRealShape(mlir::OpAsmPrinter &printer, mlir::Operation *op,
                          mlir::Value pad, mlir::OperandRange realShape,
                          mlir::TypeRange types);

/// An optional `%count,` and then a bare integer.
mlir::ParseResult parseCountAndDim(mlir::OpAsmParser &parser,
                                   std::optional<ParsedOperand> &count,
                                   mlir::IntegerAttr &dim);
void printCountAndDim(mlir::OpAsmPrinter &printer, mlir::Operation *op,
                      mlir::Value count, mlir::IntegerAttr dim);

} // namespace tilewright::asctile
