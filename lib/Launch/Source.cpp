// Reads the user's IR.

#include "Launch/Source.h"

#include "Launch/Limits.h"
#include "Pipelines/Registration.h"
#include "Support/SourceText.h"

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
class NameKeeper {
public:
  NameKeeper(llvm::SourceMgr &sources, StringRef fileName)
      : sources(sources), fileName(fileName),
        text(sources.getMemoryBuffer(sources.getMainFileID())->getBuffer()) {}

  void keepNames(Operation *op) {
    // An op is located at its own name, which follows `%result =`.
    if (op->getNumResults() == 1)
      if (std::optional<size_t> at = offsetOf(op->getLoc()))
        if (StringRef head = text.take_front(*at).rtrim();
            head.consume_back("="))
          op->setLoc(named(op->getLoc(), head.substr(head.rfind('%'))));
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (BlockArgument argument : block.getArguments())
          if (std::optional<size_t> at = offsetOf(argument.getLoc()))
            argument.setLoc(named(argument.getLoc(), text.substr(*at)));
  }

private:
  std::optional<size_t> offsetOf(Location location) {
    auto position = dyn_cast<FileLineColLoc>(location);
    if (!position || position.getFilename() != fileName)
      return std::nullopt;
    // The column is added by hand: LLVM would scan a long line for each op.
    SMLoc line = sources.FindLocForLineAndColumn(sources.getMainFileID(),
                                                 position.getLine(), 1);
    if (!line.isValid() || position.getColumn() == 0)
      return std::nullopt;
    return line.getPointer() - text.data() + position.getColumn() - 1;
  }

  static Location named(Location location, StringRef value) {
    if (!value.consume_front("%"))
      return location;
    StringRef name = value.take_while([](char c) {
      return llvm::isAlnum(c) || StringRef("_$.-").contains(c);
    });
    if (name.empty() || llvm::isDigit(name.front()))
      return location;
    return NameLoc::get(StringAttr::get(location.getContext(), name), location);
  }

  llvm::SourceMgr &sources;
  StringRef fileName, text;
};

std::unique_ptr<MLIRContext> createContext() {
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

} // namespace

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
  DiagnosticCollector diagnostics(parsed->context.get());
  auto buffer = llvm::MemoryBuffer::getMemBufferCopy(bytes, fileName);
  bool isText = !isBytecode(*buffer);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(buffer), SMLoc());
  parsed->module = parseSourceFile<ModuleOp>(sources, parsed->context.get());
  if (!parsed->module)
    return diagnostics.takeError();
  if (isText) {
    NameKeeper keeper(sources, fileName);
    parsed->module->walk([&](Operation *op) { keeper.keepNames(op); });
  }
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
