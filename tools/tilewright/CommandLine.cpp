// Splits a command's words into flags and operands, by the table of Flags.td.

#include "Command.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Option/ArgList.h"
#include "llvm/Option/OptTable.h"

using namespace llvm;
using namespace llvm::opt;
using namespace tilewright;
using namespace tilewright::cli;

namespace {

constexpr unsigned IsSwitch = RenderSeparate << 1;

enum ID : uint8_t {
  OPT_INVALID,
#define OPTION(...) LLVM_MAKE_OPT_ID(__VA_ARGS__),
#include "Flags.inc"
#undef OPTION
};

#define OPTTABLE_STR_TABLE_CODE
#define OPTTABLE_PREFIXES_TABLE_CODE
#include "Flags.inc"
#undef OPTTABLE_STR_TABLE_CODE
#undef OPTTABLE_PREFIXES_TABLE_CODE

constexpr OptTable::Info kFlags[] = {
#define OPTION(...) LLVM_CONSTRUCT_OPT_INFO(__VA_ARGS__),
#include "Flags.inc"
#undef OPTION
};

struct FlagTable : GenericOptTable {
  FlagTable() : GenericOptTable(OptionStrTable, OptionPrefixesTable, kFlags) {
    setDashDashParsing(true);
  }
};

Error take(const Arg &arg, FlagSet flags, CommandLine &line) {
  const Option &flag = arg.getOption();
  StringRef spelling = arg.getSpelling().split('=').first;
  StringRef name = spelling.ltrim('-');
  StringRef value = arg.getNumValues() ? arg.getValue() : "true";
  double number = 0;
  if (flag.matches(OPT_INPUT) ||
      (flag.matches(OPT_UNKNOWN) && to_float(value, number))) {
    line.operands.push_back(value);
  } else if (flag.matches(OPT_help)) {
    line.wantsHelp = true;
  } else if (flag.matches(OPT_options)) {
    return line.options.set(name, value);
  } else if (flag.matches(OPT_UNKNOWN)) {
    if (!(flags & (ForCompile | ForRun)))
      return usageError("unknown option '" + spelling + "'");
    // It may be spelled as in Python, or be one of PyAsc's.
    return line.options.set(name, value.contains('=') ? value.split('=').second
                                                      : "true");
  } else if (value.empty()) {
    return usageError("'" + spelling + "' needs a value");
  } else if (!flag.hasFlag(IsSwitch) || value == "true") {
    line.values.emplace_back(name, value);
  } else if (value == "false") {
    erase_if(line.values, [&](auto given) { return given.first == name; });
  } else {
    return usageError("'" + spelling + "' takes true or false, but got '" +
                      value + "'");
  }
  return Error::success();
}

} // namespace

Expected<CommandLine> CommandLine::parse(ArrayRef<const char *> words,
                                         FlagSet flags) {
  FlagTable table;
  unsigned last = 0, missing = 0;
  InputArgList args = table.ParseArgs(words, last, missing, Visibility(flags));
  if (missing)
    return usageError("'" + Twine(words[last]) + "' needs a value");
  CommandLine line;
  for (const Arg *arg : args)
    TW_TRY(take(*arg, flags, line));
  return line;
}

StringRef CommandLine::get(StringRef flag, StringRef fallback) const {
  for (auto [name, value] : reverse(values))
    if (name == flag)
      return value;
  return fallback;
}

std::string Command::help() const {
  std::string text;
  raw_string_ostream os(text);
  FlagTable().printHelp(os, ("tilewright " + name + " " + usage).str().c_str(),
                        summary.str().c_str(), /*ShowHidden=*/false,
                        /*ShowAllAliases=*/false, Visibility(flags));
  return text;
}

Expected<int64_t> cli::blocksOf(const CommandLine &line) {
  StringRef text = line.get("blocks", "1");
  int64_t blocks = 0;
  if (text != "all" && (!to_integer(text, blocks, 10) || blocks < 1))
    return usageError(
        "'--blocks' takes a positive integer or 'all', but got '" + text + "'");
  return blocks;
}
