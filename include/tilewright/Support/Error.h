// The errors of the driver: what went wrong, and where in the user's source.

#pragma once

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace tilewright {

enum class ErrorKind : uint8_t {
  Refused,        ///< The kernel or an input file is not acceptable.
  MemoryOverflow, ///< The kernel's tiles do not fit an on-chip memory.
  KernelFault,    ///< A race, a deadlock, an access out of bounds.
  Usage,          ///< Wrong options or arguments.
  Environment,    ///< A missing tool, a full disk.
  Cancelled,
  Internal, ///< A bug in Tilewright: a crash, an assertion, a broken pass.
};

/// A range of source text. Lines and columns count from 1; 0 is unknown.
struct SourceRange {
  std::string file;
  unsigned line = 0, column = 0, endLine = 0, endColumn = 0;

  bool operator==(const SourceRange &) const = default;
};

/// A place in the source, then the calls that led there, innermost first.
using CallChain = std::vector<SourceRange>;

CallChain callChainOf(mlir::Location location);

/// In the order of `mlir::DiagnosticSeverity`.
enum class Severity : uint8_t { Note, Warning, Error, Remark };

/// A diagnostic that outlives its MLIR context.
struct Message {
  Severity severity = Severity::Error;
  std::string text;
  CallChain where = {};
  std::vector<Message> notes = {};
};

/// Gives the text of a source file, or nothing if it cannot be read.
using SourceReader =
    llvm::function_ref<std::optional<std::string>(llvm::StringRef file)>;

/// Prints `file:line:column: error: text`, the source line with its range
/// underlined, the calls and the notes. Files are read from disk by default.
void printMessage(llvm::raw_ostream &os, const Message &message,
                  SourceReader read = {});

/// Every `llvm::Error` that the driver returns holds one of these.
class DriverError : public llvm::ErrorInfo<DriverError> {
public:
  static char ID;

  DriverError(ErrorKind kind, std::vector<Message> messages)
      : kind(kind), messages(std::move(messages)) {}

  /// Unwraps `error`, which must be a failure. A foreign error becomes an
  /// `Environment` one.
  static DriverError take(llvm::Error error);

  void log(llvm::raw_ostream &os) const override;
  std::error_code convertToErrorCode() const override;

  ErrorKind kind;
  /// Never empty; the first is the cause.
  std::vector<Message> messages;
};

llvm::Error makeError(ErrorKind kind, const llvm::Twine &text,
                      CallChain where = {});

/// The text of the cause of `error`, which must be a failure.
std::string takeText(llvm::Error error);

/// Starts an error that a collector takes for `kind`, and not for a refusal.
mlir::InFlightDiagnostic emitErrorOfKind(ErrorKind kind,
                                         mlir::Location location);

/// Collects the diagnostics of a context for as long as it lives.
class DiagnosticCollector {
public:
  explicit DiagnosticCollector(mlir::MLIRContext *context);

  bool hasErrors() const { return !errors.empty(); }
  /// The errors so far, with the kind of the first.
  llvm::Error takeError();
  /// The warnings and remarks so far.
  std::vector<Message> takeRemarks() { return std::exchange(remarks, {}); }

private:
  std::vector<Message> errors, remarks;
  ErrorKind kind = ErrorKind::Refused;
  mlir::ScopedDiagnosticHandler handler;
};

} // namespace tilewright
