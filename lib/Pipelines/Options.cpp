// Reads and prints the options that Options.def lists.

#include "tilewright/Pipelines/Options.h"

#include "Pipelines/Pipelines.h"
#include "Support/Environment.h"
#include "Support/Try.h"
#include "tilewright/Support/Error.h"
#include "tilewright/Target/Target.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <variant>

using namespace llvm;
using namespace tilewright;

namespace {

struct Row {
  StringRef flag;
  std::variant<bool Options::*, int Options::*, std::string Options::*> member;
  int least, most;
  bool changesCode;
};

constexpr Row kOptions[] = {
#define CODE_OPTION(type, member, flag, initial, least, most, help)            \
  {flag, &Options::member, least, most, true},
#define RUN_OPTION(type, member, flag, initial, least, most, help)             \
  {flag, &Options::member, least, most, false},
#include "tilewright/Pipelines/Options.def"
};

/// Those that Options.def lacks are switches for what is always on here, or has
/// no counterpart: they are taken and ignored.
constexpr StringLiteral kPyAscOptions[] = {
    "always-compile",
    "auto-sync",
    "auto-sync-log",
    "bisheng-options",
    "capture-exceptions",
    "cv-ratio",
    "debug",
    "insert-sync",
    "ir-multithreading",
    "kernel-type",
    "matmul-cube-only",
    "opt-level",
    "print-ir-before-all",
    "reuse-alloc",
    "reuse-ub",
    "reuse-ub-in-out",
    "run-passes",
    "static-alloc",
    "strip-loc",
    "verify-sync",
    "vf-fusion",
};

std::string flagOf(StringRef name) {
  std::string flag = name.str();
  llvm::replace(flag, '_', '-');
  return flag;
}

const Row *findOption(StringRef name) {
  const Row *row =
      std::ranges::find(kOptions, StringRef(flagOf(name)), &Row::flag);
  return row == std::end(kOptions) ? nullptr : row;
}

Error badValue(StringRef flag, const Twine &expected, StringRef value) {
  return makeError(ErrorKind::Usage, "option '" + flag + "' takes " + expected +
                                         ", but got '" + value + "'");
}

Error checkPasses(StringRef flag, StringRef list, const auto &known) {
  for (StringRef pass : split(list, ','))
    if (!is_contained(known, pass))
      return badValue(flag, "any of " + join(known, ", "), pass);
  return Error::success();
}

/// The checks that a type and a range cannot express.
Error checkMeaning(StringRef flag, StringRef value) {
  if (flag == "target")
    return Target::lookup(value).takeError();
  if (flag == "disable-passes")
    return checkPasses(flag, value, optionalPasses());
  if (flag == "between-stages")
    return checkPasses(flag, value, ArrayRef(kBetweenStages));
  unsigned bits = 0;
  if (flag == "sme-vector-bits" && to_integer(value, bits, 10) &&
      !isPowerOf2_32(bits))
    return badValue(flag, "128, 256, 512, 1024 or 2048", value);
  return Error::success();
}

Error unknownOption(StringRef name) {
  auto distanceTo = [flag = flagOf(name)](const Row &row) {
    return row.flag.edit_distance(flag);
  };
  const Row &nearest = *std::ranges::min_element(kOptions, {}, distanceTo);
  std::string suggestion = nearest.flag.str();
  if (name.contains('_'))
    llvm::replace(suggestion, '-', '_');
  std::string text = "unknown option '" + name.str() + "'";
  if (distanceTo(nearest) <= 2)
    text += "; did you mean '" + suggestion + "'?";
  return makeError(ErrorKind::Usage, text);
}

} // namespace

Error Options::set(StringRef name, StringRef value) {
  const Row *row = findOption(name);
  if (!row)
    return isPyAscName(name) ? Error::success() : unknownOption(name);
  if (!value.empty())
    TW_TRY(checkMeaning(row->flag, value));
  if (auto *member = std::get_if<bool Options::*>(&row->member)) {
    bool isTrue = value.equals_insensitive("true") || value == "1";
    if (!isTrue && !value.equals_insensitive("false") && value != "0")
      return badValue(name, "true or false", value);
    this->**member = isTrue;
  } else if (auto *member = std::get_if<int Options::*>(&row->member)) {
    int number = 0;
    if (!to_integer(value, number, 10) || number < row->least ||
        number > row->most)
      return badValue(
          name, formatv("an integer from {0} to {1}", row->least, row->most),
          value);
    this->**member = number;
  } else {
    this->*std::get<std::string Options::*>(row->member) = value;
  }
  return Error::success();
}

std::string Options::get(StringRef flag) const {
  auto print = [&](auto member) { return formatv("{0}", this->*member).str(); };
  const Row *row = findOption(flag);
  return row ? std::visit(print, row->member) : "";
}

std::string Options::pipelineOptions() const {
  SmallVector<std::string> settings;
  for (const Row &row : kOptions)
    if (std::string value = get(row.flag); row.changesCode && !value.empty())
      settings.push_back((row.flag + "=" + value).str());
  return join(settings, " ");
}

int Options::threadCount() const {
  return threads > 0 ? threads : environment::threads();
}

bool Options::accepts(StringRef name) {
  return findOption(name) || isPyAscName(name);
}

bool Options::isPyAscName(StringRef name) {
  return is_contained(kPyAscOptions, flagOf(name));
}
