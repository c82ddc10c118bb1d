// Turns MLIR's diagnostics into the driver's errors, and prints them.

#include "tilewright/Support/Error.h"

#include "Ascend/Schedule/MemoryPlan.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Unicode.h"

using namespace mlir;
using namespace tilewright;

char DriverError::ID;

namespace {

/// Beyond these, more output would only bury the cause.
constexpr size_t kMaxMessages = 20;
constexpr size_t kMaxQuotedBytes = 240;

void appendCallChain(Location location, CallChain &chain) {
  if (auto range = dyn_cast<FileLineColRange>(location)) {
    chain.push_back({range.getFilename().str(), range.getStartLine(),
                     range.getStartColumn(), range.getEndLine(),
                     range.getEndColumn()});
  } else if (auto call = dyn_cast<CallSiteLoc>(location)) {
    appendCallChain(call.getCallee(), chain);
    appendCallChain(call.getCaller(), chain);
  } else if (auto named = dyn_cast<NameLoc>(location)) {
    appendCallChain(named.getChildLoc(), chain);
  } else if (auto fused = dyn_cast<FusedLoc>(location)) {
    size_t before = chain.size();
    for (Location part : fused.getLocations())
      if (chain.size() == before)
        appendCallChain(part, chain);
  }
}

Severity severityOf(DiagnosticSeverity severity) {
  switch (severity) {
  case DiagnosticSeverity::Warning:
    return Severity::Warning;
  case DiagnosticSeverity::Remark:
    return Severity::Remark;
  case DiagnosticSeverity::Note:
    return Severity::Note;
  case DiagnosticSeverity::Error:
    break;
  }
  return Severity::Error;
}

Message messageOf(const Diagnostic &diagnostic) {
  Message message{severityOf(diagnostic.getSeverity()), diagnostic.str(),
                  callChainOf(diagnostic.getLocation())};
  for (const Diagnostic &note : diagnostic.getNotes())
    message.notes.push_back(messageOf(note));
  return message;
}

std::optional<std::string> readFromDisk(StringRef file) {
  // A location may name anything, and a pipe or a device could block.
  if (!llvm::sys::fs::is_regular_file(file))
    return std::nullopt;
  auto buffer = llvm::MemoryBuffer::getFile(file);
  if (!buffer)
    return std::nullopt;
  return (*buffer)->getBuffer().str();
}

/// Blanks that are as wide on a terminal as `text`.
std::string blanksFor(StringRef text) {
  std::string blanks;
  llvm::ListSeparator tab("\t");
  for (StringRef part : llvm::split(text, '\t')) {
    int width = llvm::sys::unicode::columnWidthUTF8(part);
    blanks += StringRef(tab);
    blanks.append(width < 0 ? part.size() : width, ' ');
  }
  return blanks;
}

void quoteSource(raw_ostream &os, const SourceRange &range, SourceReader read) {
  std::optional<std::string> text = read(range.file);
  if (!text || range.line == 0)
    return;
  StringRef rest = *text;
  rest.consume_front("\xEF\xBB\xBF");
  for (unsigned line = 1; line < range.line && !rest.empty(); ++line)
    rest = rest.split('\n').second;
  StringRef line = rest.split('\n').first.rtrim();
  auto isControl = [](unsigned char c) { return c < ' ' && c != '\t'; };
  if (line.empty() || line.size() > kMaxQuotedBytes ||
      llvm::any_of(line, isControl))
    return;
  os << line << '\n';
  if (range.column == 0 || range.column > line.size() + 1)
    return;
  size_t start = range.column - 1, end = start + 1;
  if (range.endLine > range.line)
    end = line.size();
  else if (range.endColumn > range.column)
    end = range.endColumn - 1;
  size_t width = blanksFor(line.slice(start, end)).size();
  os << blanksFor(line.take_front(start)) << '^'
     << std::string(width ? width - 1 : 0, '~') << '\n';
}

void printLine(raw_ostream &os, const SourceRange *range, Severity severity,
               StringRef text, SourceReader read) {
  constexpr StringLiteral kLabels[] = {"error", "warning", "remark", "note"};
  if (range) {
    os << range->file << ':';
    if (range->line)
      os << range->line << ':';
    if (range->line && range->column)
      os << range->column << ':';
    os << ' ';
  }
  os << kLabels[static_cast<size_t>(severity)] << ": " << text << '\n';
  if (range)
    quoteSource(os, *range, read);
}

} // namespace

CallChain tilewright::callChainOf(Location location) {
  CallChain chain;
  appendCallChain(location, chain);
  return chain;
}

void tilewright::printMessage(raw_ostream &os, const Message &message,
                              SourceReader read) {
  if (!read)
    read = readFromDisk;
  printLine(os, message.where.empty() ? nullptr : &message.where.front(),
            message.severity, message.text, read);
  for (size_t i = 1; i < message.where.size(); ++i)
    printLine(os, &message.where[i], Severity::Note, "called from here", read);
  for (const Message &note : message.notes)
    printMessage(os, note, read);
}

DriverError DriverError::take(llvm::Error error) {
  DriverError result(ErrorKind::Environment, {});
  llvm::handleAllErrors(
      std::move(error),
      [&](const DriverError &ours) {
        result.kind = ours.kind;
        llvm::append_range(result.messages, ours.messages);
      },
      [&](const llvm::ErrorInfoBase &foreign) {
        result.messages.push_back({Severity::Error, foreign.message()});
      });
  return result;
}

void DriverError::log(raw_ostream &os) const {
  for (const Message &message : messages)
    printMessage(os, message);
}

std::error_code DriverError::convertToErrorCode() const {
  return llvm::inconvertibleErrorCode();
}

llvm::Error tilewright::makeError(ErrorKind kind, const Twine &text,
                                  CallChain where) {
  return llvm::make_error<DriverError>(
      kind,
      std::vector<Message>{{Severity::Error, text.str(), std::move(where)}});
}

DiagnosticCollector::DiagnosticCollector(MLIRContext *context)
    : handler(context, [this](Diagnostic &diagnostic) {
        Message message = messageOf(diagnostic);
        auto &list = message.severity == Severity::Error ? errors : remarks;
        if (message.severity == Severity::Error && errors.empty())
          kind = ascendc::isOverflow(diagnostic) ? ErrorKind::MemoryOverflow
                                                 : ErrorKind::Refused;
        // Unrolled copies of one op would each say the same.
        bool isRepeat = llvm::any_of(list, [&](const Message &earlier) {
          return earlier.text == message.text && earlier.where == message.where;
        });
        if (!isRepeat && list.size() < kMaxMessages)
          list.push_back(std::move(message));
      }) {}

llvm::Error DiagnosticCollector::takeError() {
  if (errors.empty())
    return makeError(ErrorKind::Internal,
                     "internal error: compilation failed with no reason given");
  return llvm::make_error<DriverError>(kind, std::exchange(errors, {}));
}

std::vector<Message> DiagnosticCollector::takeRemarks() {
  return std::exchange(remarks, {});
}
