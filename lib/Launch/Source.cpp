// Reads the user's IR.

#include "Launch/Source.h"

#include "Launch/Limits.h"
#include "Pipelines/Registration.h"
#include "Support/SourceText.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace tilewright;

namespace {

/// The offset of the first bracket that opens past the limit, if any.
std::optional<size_t> findExcessNesting(StringRef text) {
  int64_t depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    char c = text[at];
    if (c == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at)
        at += text[at] == '\\';
    } else if (c == '/' && text.substr(at).starts_with("//")) {
      at = std::min(text.find_first_of("\r\n", at), text.size());
    } else if (c == '-' && text.substr(at).starts_with("->")) {
      ++at;
    } else if (c == '{' || c == '(' || c == '[' || c == '<') {
      if (++depth > kMaxNestingDepth)
        return at;
    } else if (c == '}' || c == ')' || c == ']' || c == '>') {
      depth = std::max<int64_t>(depth - 1, 0);
    }
  }
  return std::nullopt;
}

SourceRange positionOf(StringRef text, size_t offset, StringRef fileName) {
  StringRef before = text.take_front(offset);
  auto line = static_cast<unsigned>(before.count('\n') + 1);
  auto column = static_cast<unsigned>(offset - (before.rfind('\n') + 1) + 1);
  return {fileName.str(), line, column, line, column};
}

/// Keeps the names that the text gives to values, which the parser drops, so
/// that parameters and the emitted buffers can carry them.
void keepNames(Operation *op, const AsmParserState &state, StringRef fileName) {
  auto named = [&](Location location, SMRange definition) -> Location {
    const char *start = definition.Start.getPointer();
    StringRef name(start, definition.End.getPointer() - start);
    auto position = dyn_cast<FileLineColLoc>(location);
    if (!position || position.getFilename() != fileName ||
        !name.consume_front("%") || name.empty() || llvm::isDigit(name[0]))
      return location;
    return NameLoc::get(StringAttr::get(op->getContext(), name), location);
  };
  if (const auto *text = state.getOpDef(op);
      text && op->getNumResults() == 1 && !text->resultGroups.empty())
    op->setLoc(named(op->getLoc(), text->resultGroups[0].definition.loc));
  for (Region &region : op->getRegions())
    for (Block &block : region)
      if (const auto *text = state.getBlockDef(&block))
        for (auto [value, name] :
             llvm::zip(block.getArguments(), text->arguments))
          value.setLoc(named(value.getLoc(), name.loc));
}

} // namespace

std::unique_ptr<MLIRContext> tilewright::createContext() {
  static const DialectRegistry registry = [] {
    DialectRegistry dialects;
    registerDialects(dialects);
    return dialects;
  }();
  // A module holds one kernel, so threads would have nothing to share.
  auto context =
      std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  context->printOpOnDiagnostic(false);
  return context;
}

llvm::Expected<Source> Source::fromText(StringRef text, StringRef fileName) {
  auto refuse = [&](const Twine &why) {
    return makeError(ErrorKind::Refused, why, {{fileName.str()}});
  };
  if (text.size() > kMaxSourceBytes)
    return refuse("the file is past the limit of " +
                  Twine(kMaxSourceBytes >> 20) + " MiB of source");
  std::optional<std::string> decoded = decodeSource(text);
  if (!decoded)
    return refuse("the file starts as UTF-16 but is not valid UTF-16");
  Source source{std::move(*decoded), fileName.str()};
  text = source.bytes;
  if (text.contains('\0') || isBytecode(llvm::MemoryBufferRef(text, fileName)))
    return refuse("this is a binary file, not tile IR text");
  if (std::optional<size_t> offset = findExcessNesting(text))
    return makeError(ErrorKind::Refused,
                     "brackets nest past the limit of " +
                         Twine(kMaxNestingDepth) + " levels",
                     {positionOf(text, *offset, fileName)});
  return source;
}

llvm::Expected<Source> Source::fromModule(ModuleOp module) {
  Source source;
  llvm::raw_string_ostream os(source.bytes);
  if (failed(writeBytecodeToFile(module, os)))
    return makeError(ErrorKind::Internal, "cannot serialise the module");
  return source;
}

llvm::Expected<std::unique_ptr<ParsedModule>> Source::parse() const {
  auto parsed = std::make_unique<ParsedModule>();
  parsed->context = createContext();
  MLIRContext *context = parsed->context.get();
  DiagnosticCollector diagnostics(context);
  auto buffer = llvm::MemoryBuffer::getMemBufferCopy(bytes, fileName);
  bool isText = !isBytecode(*buffer);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(buffer), SMLoc());
  Block block;
  AsmParserState state;
  if (failed(isText ? parseAsmSourceFile(sources, &block, context, &state)
                    : parseSourceFile(sources, &block, context)))
    return diagnostics.takeError();
  if (isText)
    block.walk([&](Operation *op) { keepNames(op, state, fileName); });
  parsed->module = detail::constructContainerOpForParserIfNecessary<ModuleOp>(
      &block, context, FileLineColLoc::get(context, fileName, 0, 0));
  if (!parsed->module)
    return diagnostics.takeError();
  return parsed;
}

std::string tilewright::printForReading(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream os(text);
  module.print(os, OpPrintingFlags().printNameLocAsPrefix().assumeVerified());
  return text;
}

std::string tilewright::printForReproducing(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream os(text);
  module.print(os, OpPrintingFlags().enableDebugInfo().printGenericOpForm());
  return text;
}
