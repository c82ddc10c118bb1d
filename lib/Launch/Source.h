// The IR that a program starts from, held apart from any MLIR context.

#pragma once

#include "tilewright/Launch/Aliasing.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace tilewright {

/// One that can load every dialect of ours.
std::unique_ptr<mlir::MLIRContext> createContext();

/// A module with the context that owns it.
struct ParsedModule {
  std::unique_ptr<mlir::MLIRContext> context;
  mlir::OwningOpRef<mlir::ModuleOp> module;
};

class Source {
public:
  /// Takes text as editors save it, and refuses what is too large or too deep
  /// to parse.
  static llvm::Expected<Source> fromText(llvm::StringRef text,
                                         llvm::StringRef fileName);
  static llvm::Expected<Source> fromModule(mlir::ModuleOp module);

  /// Parses and verifies, in a new context. Values that the text names get
  /// those names as `NameLoc`s.
  llvm::Expected<std::unique_ptr<ParsedModule>> parse() const;

  /// Text, or the bytecode of a module.
  std::string bytes;
  std::string fileName;
};

/// Makes `kernel` the only entry of its module, and marks how its arrays alias.
void isolateKernel(mlir::func::FuncOp kernel, const Aliasing &aliasing);

/// Text that uses the values' own names, and shows no locations.
std::string printForReading(mlir::ModuleOp module);
/// Text that parses, even if the module is invalid.
std::string printForReproducing(mlir::ModuleOp module);

} // namespace tilewright
