// Builds a launch's arguments, and checks them against the parameters.

#include "tilewright/Launch/Arguments.h"

#include "Launch/Limits.h"
#include "Support/Try.h"
#include "tilewright/Support/Error.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilewright;

namespace {

Argument scalar(DType dtype, const APFloat &value) {
  return {.dtype = dtype, .bits = value.bitcastToAPInt().getZExtValue()};
}

Expected<Argument> parseFloat(DType dtype, StringRef text) {
  // NumPy's scalars are rounded from a double too.
  double value = 0;
  if (text.empty() || !to_float(text, value))
    return makeError(ErrorKind::Usage, "'" + text + "' is not a number");
  return Argument::real(dtype, value);
}

Expected<Argument> parseInteger(DType dtype, StringRef text) {
  if (text.equals_insensitive("true") || text.equals_insensitive("false"))
    return Argument::integer(dtype, text.equals_insensitive("true"));
  StringRef digits = text;
  bool isNegative = digits.consume_front("-");
  if (!isNegative)
    digits.consume_front("+");
  unsigned radix = digits.consume_front_insensitive("0x") ? 16 : 10;
  APInt value;
  if (digits.getAsInteger(radix, value))
    return makeError(ErrorKind::Usage, "'" + text + "' is not an integer");
  value = value.zext(value.getBitWidth() + 1);
  if (isNegative)
    value.negate();
  // Hexadecimal spells a bit pattern, as a lane mask needs.
  bool isUnsigned = !isSignedInteger(dtype) || (radix == 16 && !isNegative);
  if (isUnsigned ? value.isNegative() || !value.isIntN(infoOf(dtype).bits)
                 : !value.isSignedIntN(infoOf(dtype).bits))
    return makeError(ErrorKind::Usage,
                     text + " does not fit in " + nameOf(dtype));
  return Argument::integer(dtype, value.sextOrTrunc(64).getSExtValue());
}

std::string describe(bool isArray, DType dtype) {
  return ((isArray ? "an array of " : "a scalar of ") + nameOf(dtype)).str();
}

std::string describe(ArrayRef<int64_t> shape) {
  auto sizes = map_range(shape, [](int64_t size) {
    return size < 0 ? std::string("?") : std::to_string(size);
  });
  return "[" + join(sizes, ", ") + "]";
}

bool shapeMatches(ArrayRef<int64_t> wanted, ArrayRef<int64_t> given) {
  return std::equal(
      wanted.begin(), wanted.end(), given.begin(), given.end(),
      [](int64_t want, int64_t size) { return want < 0 || want == size; });
}

Error checkArgument(const Parameter &parameter, const Argument &argument) {
  auto refuse = [&](const Twine &why) {
    return makeError(ErrorKind::Usage,
                     "parameter '" + parameter.name + "' " + why);
  };
  if (parameter.isArray != argument.isArray ||
      parameter.dtype != argument.dtype)
    return refuse("takes " + describe(parameter.isArray, parameter.dtype) +
                  ", but got " + describe(argument.isArray, argument.dtype));
  if (!parameter.isArray)
    return Error::success();
  if (parameter.isWritten && !argument.isWritable)
    return refuse("is written by the kernel, but its array is read-only");
  if (parameter.shape && !shapeMatches(*parameter.shape, argument.shape))
    return refuse("takes the shape " + describe(*parameter.shape) +
                  ", but got " + describe(argument.shape));
  if (parameter.shape && !argument.strides.empty())
    return refuse("takes a dense array, but got a strided one");
  if (parameter.isWritten && is_contained(argument.strides, 0))
    return refuse("is written by the kernel, but its array has a stride of 0, "
                  "as a broadcast or expanded one does; pass a copy");
  if (argument.bytes > kMaxArrayBytes)
    return refuse("got an array past the limit of " + Twine(kMaxArrayBytes) +
                  " bytes");
  if (argument.bytes &&
      reinterpret_cast<uintptr_t>(argument.data) % sizeOf(argument.dtype))
    return refuse("got an array that is not aligned to its elements");
  return Error::success();
}

} // namespace

Argument Argument::integer(DType dtype, int64_t value) {
  if (!isFloat(dtype))
    return {.dtype = dtype,
            .bits = value & maskTrailingOnes<uint64_t>(infoOf(dtype).bits)};
  APFloat real(infoOf(dtype).semantics());
  real.convertFromAPInt(APInt(64, value, /*isSigned=*/true), /*IsSigned=*/true,
                        APFloat::rmNearestTiesToEven);
  return scalar(dtype, real);
}

Argument Argument::real(DType dtype, double value) {
  // In software, so that the caller's floating-point mode has no say.
  APFloat real(value);
  bool losesInfo = false;
  real.convert(infoOf(dtype).semantics(), APFloat::rmNearestTiesToEven,
               &losesInfo);
  return scalar(dtype, real);
}

Expected<Argument> Argument::parseScalar(DType dtype, StringRef text) {
  return isFloat(dtype) ? parseFloat(dtype, text) : parseInteger(dtype, text);
}

bool tilewright::takesGrid(ArrayRef<Parameter> parameters) {
  auto isAxis = [&](size_t fromEnd, StringRef name) {
    const Parameter &parameter = parameters[parameters.size() - fromEnd];
    return !parameter.isArray && parameter.dtype == DType::I32 &&
           parameter.name == name;
  };
  return parameters.size() >= 2 && isAxis(2, "grid.y") && isAxis(1, "grid.z");
}

std::optional<ArrayAxis> tilewright::axisOf(ArrayRef<Parameter> parameters,
                                            size_t at) {
  if (at >= parameters.size() || parameters[at].isArray)
    return std::nullopt;
  auto [array, rest] = StringRef(parameters[at].name).split('.');
  ArrayAxis axis{0, 0, rest.consume_front("strides.")};
  if ((axis.isStride || rest.consume_front("shape.")) &&
      to_integer(rest, axis.index, 10))
    for (; axis.array < at; ++axis.array)
      if (parameters[axis.array].isArray &&
          parameters[axis.array].name == array)
        return axis;
  return std::nullopt;
}

Error tilewright::checkArgumentCount(ArrayRef<Parameter> parameters,
                                     size_t count) {
  if (parameters.size() == count)
    return Error::success();
  auto names = map_range(parameters, [](const Parameter &parameter) {
    return parameter.name + ": " + nameOf(parameter.dtype).str() +
           (parameter.isArray ? " array" : "");
  });
  return makeError(
      ErrorKind::Usage,
      formatv("the kernel takes {0} argument{1} ({2}), but got {3}",
              parameters.size(), parameters.size() == 1 ? "" : "s",
              join(names, ", "), count));
}

Error tilewright::checkArguments(ArrayRef<Parameter> parameters,
                                 ArrayRef<Argument> arguments) {
  TW_TRY(checkArgumentCount(parameters, arguments.size()));
  for (size_t i = 0; i < parameters.size(); ++i)
    TW_TRY(checkArgument(parameters[i], arguments[i]));
  return Error::success();
}
