// Reads and prints the options that Options.def lists.

#include "tilewright/Pipelines/Options.h"

#include "Pipelines/Pipelines.h"
#include "Pipelines/PyAscOptions.h"
#include "Support/Environment.h"
#include "tilewright/Support/Error.h"
#include "tilewright/Target/Target.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace tilewright;

namespace {

constexpr OptionInfo kOptions[] = {
#define CODE_OPTION(type, member, flag, initial, least, most, help)            \
  {flag, help, std::is_same_v<type, bool>, true},
#define RUN_OPTION(type, member, flag, initial, least, most, help)             \
  {flag, help, std::is_same_v<type, bool>, false},
#include "tilewright/Pipelines/Options.def"
};

std::string flagOf(StringRef name) {
  std::string flag = name.str();
  llvm::replace(flag, '_', '-');
  return flag;
}

Error badValue(StringRef flag, const Twine &expected, StringRef value) {
  return makeError(ErrorKind::Usage, "option '" + flag + "' takes " + expected +
                                         ", but got '" + value + "'");
}

Error parse(StringRef flag, StringRef text, int, int, bool &value) {
  bool isTrue = text.equals_insensitive("true") || text == "1";
  if (!isTrue && !text.equals_insensitive("false") && text != "0")
    return badValue(flag, "true or false", text);
  value = isTrue;
  return Error::success();
}

Error parse(StringRef flag, StringRef text, int least, int most, int &value) {
  int parsed = 0;
  if (text.getAsInteger(10, parsed) || parsed < least || parsed > most)
    return badValue(flag, formatv("an integer from {0} to {1}", least, most),
                    text);
  value = parsed;
  return Error::success();
}

Error parse(StringRef, StringRef text, int, int, std::string &value) {
  value = text;
  return Error::success();
}

std::string print(bool value) { return value ? "true" : "false"; }
std::string print(int value) { return std::to_string(value); }
std::string print(const std::string &value) { return value; }

/// The checks that a type and a range cannot express.
Error checkMeaning(StringRef flag, StringRef value) {
  if (flag == "target" && !value.empty())
    return Target::lookup(value).takeError();
  unsigned bits = 0;
  if (flag == "sme-vector-bits" && !value.getAsInteger(10, bits) &&
      !isPowerOf2_32(bits))
    return badValue(flag, "128, 256, 512, 1024 or 2048", value);
  if (flag == "disable-passes" && !value.empty()) {
    std::vector<std::string> known = optionalPasses();
    for (StringRef pass : split(value, ','))
      if (!is_contained(known, pass))
        return badValue(flag, "any of " + join(known, ", "), pass);
  }
  if (flag == "between-stages" && !value.empty())
    for (StringRef pass : split(value, ','))
      if (!is_contained(kBetweenStages, pass))
        return badValue(flag, "any of " + join(ArrayRef(kBetweenStages), ", "),
                        pass);
  return Error::success();
}

Error unknownOption(StringRef name, StringRef flag) {
  std::string text = ("unknown option '" + name + "'").str();
  const OptionInfo *nearest =
      min_element(kOptions, [&](const OptionInfo &a, const OptionInfo &b) {
        return a.flag.edit_distance(flag) < b.flag.edit_distance(flag);
      });
  if (nearest->flag.edit_distance(flag) <= 2) {
    std::string suggestion = nearest->flag.str();
    if (name.contains('_'))
      llvm::replace(suggestion, '-', '_');
    text += "; did you mean '" + suggestion + "'?";
  }
  return makeError(ErrorKind::Usage, text);
}

} // namespace

Error Options::set(StringRef name, StringRef value) {
  std::string wanted = flagOf(name);
  if (Error error = checkMeaning(wanted, value))
    return error;
#define CODE_OPTION(type, member, flag, initial, least, most, help)            \
  if (wanted == (flag))                                                        \
    return parse(name, value, least, most, member);
#define RUN_OPTION CODE_OPTION
#include "tilewright/Pipelines/Options.def"
  if (isPyAscOption(wanted))
    return Error::success();
  return unknownOption(name, wanted);
}

std::string Options::get(StringRef wanted) const {
#define CODE_OPTION(type, member, flag, ...)                                   \
  if (wanted == (flag))                                                        \
    return print(member);
#define RUN_OPTION CODE_OPTION
#include "tilewright/Pipelines/Options.def"
  return {};
}

std::string Options::pipelineOptions() const {
  SmallVector<std::string> settings;
  for (const OptionInfo &option : kOptions)
    if (std::string value = get(option.flag);
        option.changesCode && !value.empty())
      settings.push_back((option.flag + "=" + value).str());
  return join(settings, " ");
}

int Options::threadCount() const {
  return threads > 0 ? threads : environment::threads();
}

ArrayRef<OptionInfo> Options::all() { return kOptions; }

bool Options::accepts(StringRef name) {
  std::string flag = flagOf(name);
  return isPyAscOption(flag) || any_of(kOptions, [&](const OptionInfo &option) {
           return option.flag == flag;
         });
}
