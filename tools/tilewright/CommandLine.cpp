// Splits a command's words into flags and operands. `llvm::cl` will not do: its
// one global table already holds LLVM's own flags, and takes `-1` for one.

#include "Command.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include "Launch/Limits.h"

using namespace llvm;
using namespace tilewright;
using namespace tilewright::cli;

static Error usageError(const Twine &text) {
  return makeError(ErrorKind::Usage, text);
}

static bool isOperand(StringRef word) {
  double number = 0;
  return !word.starts_with("-") || word == "-" || to_float(word, number);
}

static bool isSwitch(StringRef option) {
  std::string flag = option.str();
  llvm::replace(flag, '_', '-');
  // What is unknown or ignored takes a value only after `=`.
  return none_of(Options::all(), [&](const OptionInfo &info) {
    return info.flag == flag && !info.isSwitch;
  });
}

Expected<CommandLine> CommandLine::parse(ArrayRef<const char *> words,
                                         ArrayRef<Flag> flags,
                                         bool takesOptions) {
  CommandLine line;
  while (!words.empty()) {
    StringRef word = words.consume_front();
    if (word == "--") {
      append_range(line.operands, words);
      break;
    }
    if (isOperand(word)) {
      line.operands.push_back(word);
      continue;
    }
    if (word == "--help" || word == "-h") {
      line.wantsHelp = true;
      continue;
    }

    auto [spelling, value] = word.split('=');
    bool hasValue = word.contains('=');
    if (word.size() > 2 && isUpper(word[1])) {
      spelling = word.take_front(2);
      value = word.drop_front(2);
      hasValue = true;
    }
    StringRef name = spelling.ltrim('-');
    const Flag *own =
        find_if(flags, [&](const Flag &flag) { return flag.name == name; });
    bool isOwn = own != flags.end();
    if (!isOwn && !takesOptions)
      return usageError("unknown option '" + spelling + "'");
    bool needsValue = isOwn ? !own->value.empty() : !isSwitch(name);
    if (!hasValue && !needsValue)
      value = "true";
    else if (!hasValue && !words.empty())
      value = words.consume_front();
    if (needsValue && value.empty() && (isOwn || !hasValue))
      return usageError("'" + spelling + "' needs a value");

    if (!isOwn) {
      if (Error error = line.options.set(name, value))
        return error;
    } else if (needsValue || value == "true") {
      line.values[name] = value;
      line.inOrder.emplace_back(name, value);
    } else if (value == "false") {
      line.values.erase(name);
    } else {
      return usageError("'" + spelling + "' takes true or false, but got '" +
                        value + "'");
    }
  }
  return line;
}

/// Stops soon past the limit on source, so that no input can fill the memory.
static Expected<std::string> readSource(StringRef path) {
  auto cannotRead = [&](Error cause) {
    return makeError(ErrorKind::Refused, "cannot read '" + path + "': " +
                                             toString(std::move(cause)));
  };
  Expected<sys::fs::file_t> file = path == "-"
                                       ? sys::fs::getStdinHandle()
                                       : sys::fs::openNativeFileForRead(path);
  if (!file)
    return cannotRead(file.takeError());
  std::string text;
  std::vector<char> chunk(1 << 16);
  while (text.size() <= kMaxSourceBytes) {
    Expected<size_t> count = sys::fs::readNativeFile(*file, chunk);
    if (!count)
      return cannotRead(count.takeError());
    if (*count == 0)
      break;
    text.append(chunk.data(), *count);
  }
  if (path != "-")
    (void)sys::fs::closeFile(*file);
  return text;
}

Expected<std::unique_ptr<Program>> cli::loadProgram(const CommandLine &line,
                                                    const Options &options) {
  if (line.operands.empty())
    return usageError("no FILE was given; see 'tilewright --help'");
  StringRef path = line.operands.front();
  Expected<std::string> text = readSource(path);
  if (!text)
    return text.takeError();
  return Program::fromText(*text, path == "-" ? "<stdin>" : path, options,
                           line.get("kernel"));
}

Expected<int64_t> cli::blocksOf(const CommandLine &line) {
  StringRef text = line.get("blocks", "1");
  int64_t blocks = 0;
  if (text != "all" && (!to_integer(text, blocks, 10) || blocks < 1))
    return usageError(
        "'--blocks' takes a positive integer or 'all', but got '" + text + "'");
  return blocks;
}

void cli::printRemarks(const Kernel &kernel) {
  for (const Message &remark : kernel.remarks)
    printMessage(errs(), remark);
}

Error cli::writeToStandardOutput(StringRef text) {
  outs() << text;
  outs().flush();
  std::error_code error = outs().error();
  outs().clear_error();
  if (error)
    return makeError(ErrorKind::Environment,
                     "cannot write to standard output: " + error.message());
  return Error::success();
}
