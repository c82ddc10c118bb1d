// Turns MLIR's diagnostics into the driver's errors, and prints them.

#include "tilewright/Support/Error.h"

#include "Support/SourceText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/Unicode.h"

using namespace mlir;
using namespace tilewright;

char DriverError::ID;

namespace {

/// Beyond these, more output would only bury the cause.
constexpr size_t kMaxMessages = 20;
constexpr size_t kMaxQuotedBytes = 240;

ErrorKind kindOf(Diagnostic &error) {
  return error.getMetadata().empty()
             ? ErrorKind::Refused
             : ErrorKind(error.getMetadata().front().getAsUnsigned());
}

Message messageOf(const Diagnostic &diagnostic) {
  Message message{Severity(diagnostic.getSeverity()), diagnostic.str(),
                  callChainOf(diagnostic.getLocation())};
  for (const Diagnostic &note : diagnostic.getNotes())
    message.notes.push_back(messageOf(note));
  return message;
}

/// The bytes of `line` that `range` covers, of which there is at least one.
std::pair<unsigned, unsigned> spanIn(StringRef line, const SourceRange &range) {
  unsigned start =
      range.column ? range.column - 1 : line.size() - line.ltrim().size();
  unsigned end = range.endLine > range.line ? line.size() + 1 : range.endColumn;
  return {start, std::max(start + 2, end) - 1};
}

void printLine(raw_ostream &os, const SourceRange &range, Severity severity,
               StringRef text, SourceReader read) {
  using llvm::SourceMgr;
  constexpr SourceMgr::DiagKind kKinds[] = {
      SourceMgr::DK_Note, SourceMgr::DK_Warning, SourceMgr::DK_Error,
      SourceMgr::DK_Remark};
  std::string place = range.file, line = sourceLineAt(range, read);
  if (range.line)
    place += ":" + std::to_string(range.line);
  if (range.line && range.column)
    place += ":" + std::to_string(range.column);
  auto [start, end] = spanIn(line, range);
  auto isControl = [](unsigned char c) { return c < ' ' && c != '\t'; };
  bool isQuoted = !line.empty() && line.size() <= kMaxQuotedBytes &&
                  start <= line.size() && llvm::none_of(line, isControl);
  // LLVM leaves a line that is not ASCII without its caret.
  bool isWide = isQuoted && !llvm::isASCII(line);
  if (isWide)
    llvm::replace(line, '\t', ' ');
  llvm::SMDiagnostic(SourceMgr(), {}, {}, isQuoted ? range.line : -1, start,
                     kKinds[size_t(severity)], text, line, {{start, end}})
      .print(place.c_str(), os, /*ShowColors=*/false);
  if (!isWide)
    return;
  auto widthOf = [](StringRef part) -> size_t {
    int width = llvm::sys::unicode::columnWidthUTF8(part);
    return width < 0 ? part.size() : width;
  };
  std::string caret = "^";
  caret.resize(std::max<size_t>(widthOf(StringRef(line).slice(start, end)), 1),
               '~');
  os.indent(widthOf(line.substr(0, start))) << caret << '\n';
}

} // namespace

CallChain tilewright::callChainOf(Location location) {
  if (auto range = dyn_cast<FileLineColRange>(location))
    return {{range.getFilename().str(), range.getStartLine(),
             range.getStartColumn(), range.getEndLine(), range.getEndColumn()}};
  if (auto named = dyn_cast<NameLoc>(location))
    return callChainOf(named.getChildLoc());
  CallChain chain;
  if (auto call = dyn_cast<CallSiteLoc>(location))
    for (Location part : {call.getCallee(), call.getCaller()})
      llvm::append_range(chain, callChainOf(part));
  if (auto fused = dyn_cast<FusedLoc>(location))
    for (Location part : fused.getLocations())
      if (chain.empty())
        chain = callChainOf(part);
  return chain;
}

void tilewright::printMessage(raw_ostream &os, const Message &message,
                              SourceReader read) {
  printLine(os, message.where.empty() ? SourceRange() : message.where.front(),
            message.severity, message.text, read);
  for (size_t i = 1; i < message.where.size(); ++i)
    printLine(os, message.where[i], Severity::Note, "called from here", read);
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

std::string tilewright::takeText(llvm::Error error) {
  return DriverError::take(std::move(error)).messages.front().text;
}

InFlightDiagnostic tilewright::emitErrorOfKind(ErrorKind kind,
                                               Location location) {
  InFlightDiagnostic error = emitError(location);
  error.getUnderlyingDiagnostic()->getMetadata().emplace_back(unsigned(kind));
  return error;
}

DiagnosticCollector::DiagnosticCollector(MLIRContext *context)
    : handler(context, [this](Diagnostic &diagnostic) {
        Message message = messageOf(diagnostic);
        auto &list = message.severity == Severity::Error ? errors : remarks;
        if (message.severity == Severity::Error && errors.empty())
          kind = kindOf(diagnostic);
        // Unrolled copies of one op would each say the same.
        bool isRepeat = llvm::any_of(list, [&](const Message &earlier) {
          return earlier.text == message.text && earlier.where == message.where;
        });
        // Remarks were asked for, so none is dropped, nor crowds out a warning.
        size_t alike =
            std::ranges::count(list, message.severity, &Message::severity);
        if (!isRepeat &&
            (message.severity == Severity::Remark || alike < kMaxMessages))
          list.push_back(std::move(message));
      }) {}

llvm::Error DiagnosticCollector::takeError() {
  if (errors.empty())
    return makeError(ErrorKind::Internal, "a pass failed with no reason given");
  return llvm::make_error<DriverError>(kind, std::exchange(errors, {}));
}
