// printf, DumpTensor and failed assertions.

#include "Api/Sync.h"
#include "tilewright/native/Format.h"

#include <charconv>
#include <cstdio>

namespace tilewright::sim {

/// `start` is the `%` with its flags, width and precision.
static std::string formatOne(const std::string &start, char conversion,
                             const PrintArgument &argument) {
  if (argument.kind == PrintArgument::Text && conversion == 's')
    return text((start + "s").c_str(),
                argument.word ? std::bit_cast<const char *>(argument.word)
                              : "(null)");
  const bool isSigned = argument.kind == PrintArgument::Signed,
             wantsReal = std::strchr("fFeEgGaA", conversion);
  if (wantsReal || argument.kind == PrintArgument::Real)
    return text(
        (start + (wantsReal ? conversion : 'f')).c_str(),
        argument.kind == PrintArgument::Real
            ? argument.real
            : toDouble(argument.word, isSigned ? DType::I64 : DType::U64));
  if (conversion == 'c')
    return text((start + "c").c_str(), static_cast<int>(argument.word));
  if (conversion == 'p')
    return text("%#lx", argument.word);
  if (!std::strchr("uxXo", conversion))
    return text((start + (isSigned ? "ld" : "lu")).c_str(), argument.word);
  return text((start + 'l' + conversion).c_str(),
              argument.bytes == 8 ? argument.word : argument.word & UINT32_MAX);
}

/// `field` is what the compiler puts between `%{` and `}`: a letter for the
/// kind of number, and a format spec as in Python.
static std::string formatField(std::string_view field,
                               const PrintArgument &argument) {
  const int kind = field.starts_with('f')   ? TILEWRIGHT_SINGLE
                   : field.starts_with('d') ? TILEWRIGHT_REAL
                   : field.starts_with('b') ? TILEWRIGHT_BOOLEAN
                                            : TILEWRIGHT_INTEGER;
  const std::string spec(field.substr(!field.empty()));
  TilewrightNumber number;
  return tilewrightFormat(&number, spec.c_str(), kind,
                          argument.kind == PrintArgument::Real
                              ? std::bit_cast<int64_t>(argument.real)
                              : static_cast<int64_t>(argument.word));
}

static std::string formatAll(std::string_view format,
                             std::span<const PrintArgument> arguments) {
  std::string result;
  while (true) {
    const size_t percent = format.find('%'),
                 length =
                     format.find_first_not_of("-+ #.0123456789", percent + 1);
    const bool isField =
        percent != format.npos && format.substr(percent).starts_with("%{");
    const size_t conversion = isField
                                  ? format.find('}', percent)
                                  : format.find_first_not_of("hlzjtL", length);
    if (percent == format.npos || conversion == format.npos)
      return result += format;
    result += format.substr(0, percent);
    if (format[conversion] == '%') {
      result += '%';
    } else if (arguments.empty()) {
      result += format.substr(percent, conversion + 1 - percent);
    } else {
      result +=
          isField
              ? formatField(
                    format.substr(percent + 2, conversion - percent - 2),
                    arguments.front())
              : formatOne(std::string(format.substr(percent, length - percent)),
                          format[conversion], arguments.front());
      arguments = arguments.subspan(1);
    }
    format.remove_prefix(conversion + 1);
  }
}

/// Passes on each line as it ends. A block that prints waits for those before
/// it, so lines come in block order and none pile up.
static void emit(Core &core, std::string_view text) {
  constexpr size_t kLongestLine = 64 << 10;
  std::string &pending = core.block->output;
  pending += text;
  if (text.find('\n') == text.npos && pending.size() < kLongestLine)
    return;
  Grid &grid = *core.grid;
  grid.awaitTurn(*core.block);
  const size_t lastEnd = pending.rfind('\n');
  const std::string lines =
      pending.substr(0, lastEnd == text.npos ? lastEnd : lastEnd + 1);
  pending.erase(0, lines.size());
  if (!grid.shouldStop(core.block->task))
    grid.print(lines);
}

void print(const char *format, const PrintArgument *arguments, size_t count) {
  const std::string output = formatAll(format, {arguments, count});
  if (Core *core = Core::currentOrNull())
    emit(*core, output);
  else
    std::fputs(output.c_str(), stdout);
}

void failAssertion(const char *condition, const char *format,
                   const PrintArgument *arguments, size_t count, Site site) {
  std::string message = formatAll(format, {arguments, count});
  while (message.ends_with('\n'))
    message.pop_back();
  Fault fault = {FaultKind::Assertion,
                 noteAt(site, message.empty() ? condition : message)};
  if (Core *core = Core::currentOrNull())
    core->fail(std::move(fault));
  // The host code of a hand-written program shares the macro.
  std::fputs(fault.format().c_str(), stderr);
  std::abort();
}

static PrintArgument argumentAt(Place element, DType type) {
  if (isFloat(type)) {
    float real;
    loadValues(&real, element.data, type, 1);
    return real;
  }
  int64_t whole;
  loadValues(&whole, element.data, type, 1);
  return whole;
}

static std::string formatElement(Place element, DType type) {
  if (!element.isClean(widthOf(type)))
    return "?";
  const PrintArgument value = argumentAt(element, type);
  if (!isFloat(type))
    return text(type == DType::U64 ? "%lu" : "%ld", value.word);
  char digits[32];
  return {digits, std::to_chars(digits, std::end(digits),
                                static_cast<float>(value.real))
                      .ptr};
}

/// Where the elements lie, unless this core has no such memory.
static std::optional<Place> readForDump(const TensorRef &tensor, int64_t count,
                                        Site site) {
  Operation call("DumpTensor", site, PIPE_S);
  if (tensor.memory < Memory::GM && !call.runsOn(tensor.memory != Memory::UB))
    return std::nullopt;
  const TypeSet accepted = types::kNumbers | TypeSet{DType::Bool};
  call.checkType(tensor.type, accepted, accepted | types::kF8);
  const int width = widthOf(tensor.type);
  // The vendor's implementation drains the core on either side of its copy.
  drainCore(call);
  const Place start = call.read("the tensor", tensor, run(count * width));
  call.issueScalar();
  drainCore(call);
  return start;
}

void printElements(const char *format, const TensorRef &tensor, int64_t count,
                   Site site) {
  const std::optional<Place> start = readForDump(tensor, count, site);
  const int width = widthOf(tensor.type);
  for (int64_t i = 0; start && i < count; ++i) {
    const Place element = *start + i * width;
    const PrintArgument argument = argumentAt(element, tensor.type);
    emit(Core::current(),
         (i > 0 ? ", " : "") + (element.isClean(width)
                                    ? formatAll(format, {&argument, 1})
                                    : "?"));
  }
}

void dumpTensor(const TensorRef &tensor, uint32_t label, int64_t count,
                const AscendC::ShapeInfo *shape, Site site) {
  const std::optional<Place> start = readForDump(tensor, count, site);
  if (!start)
    return;
  const int width = widthOf(tensor.type);
  std::string output =
      text("DumpTensor: desc=%u, data_type=%s, position=%s, dump_size=%ld\n",
           label, nameOf(tensor.type), nameOf(tensor.memory), count);
  const size_t rank =
      shape ? std::clamp<int>(shape->shapeDim, 1, AscendC::K_MAX_SHAPE_DIM) : 1;
  output.append(rank, '[');
  for (int64_t i = 0; i < count; ++i) {
    // How many inner dimensions start at this element.
    size_t depth = 0;
    for (int64_t size = 1;
         depth + 1 < rank &&
         i % (size *= std::max(1u, shape->shape[rank - 1 - depth])) == 0;)
      ++depth;
    if (i > 0)
      output += depth == 0 ? ", "
                           : std::string(depth, ']') + ",\n" +
                                 std::string(rank - depth, ' ') +
                                 std::string(depth, '[');
    output += formatElement(*start + i * width, tensor.type);
  }
  emit(Core::current(), output.append(rank, ']') += '\n');
}

} // namespace tilewright::sim
