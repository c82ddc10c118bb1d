// printf, DumpTensor and failed assertions.

#include "Api/Operation.h"
#include "Api/Sync.h"
#include "ascendc/Debug.h"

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

static std::string formatAll(std::string_view format,
                             std::span<const PrintArgument> arguments) {
  std::string result;
  while (true) {
    const size_t percent = format.find('%'),
                 length =
                     format.find_first_not_of("-+ #.0123456789", percent + 1);
    const size_t conversion = format.find_first_not_of("hlzjtL", length);
    if (percent == format.npos || conversion == format.npos)
      return result += format;
    result += format.substr(0, percent);
    if (format[conversion] == '%') {
      result += '%';
    } else if (arguments.empty()) {
      result += format.substr(percent, conversion + 1 - percent);
    } else {
      result += formatOne(std::string(format.substr(percent, length - percent)),
                          format[conversion], arguments.front());
      arguments = arguments.subspan(1);
    }
    format.remove_prefix(conversion + 1);
  }
}

void print(const char *format, const PrintArgument *arguments, size_t count) {
  const std::string output = formatAll(format, {arguments, count});
  if (Core *core = Core::currentOrNull())
    core->block->output += output;
  else
    std::fputs(output.c_str(), stdout);
}

void failAssertion(const char *condition, const char *format,
                   const PrintArgument *arguments, size_t count, Site site) {
  std::string message = formatAll(format, {arguments, count});
  while (message.ends_with('\n'))
    message.pop_back();
  Fault fault = {FaultKind::Assertion,
                 noteAt(site, message.empty() ? condition : message),
                 {}};
  if (Core *core = Core::currentOrNull())
    core->fail(std::move(fault));
  // The host code of a hand-written program shares the macro.
  std::fputs(fault.format().c_str(), stderr);
  std::abort();
}

static std::string formatElement(Place element, DType type) {
  if (!element.isClean(widthOf(type)))
    return "?";
  uint64_t word = 0;
  std::memcpy(&word, element.data, widthOf(type));
  if (isFloat(type)) {
    char digits[32];
    return {digits, std::to_chars(digits, std::end(digits),
                                  static_cast<float>(toDouble(word, type)))
                        .ptr};
  }
  int64_t value;
  loadIntegers(&value, element.data, type, 1);
  return text(type == DType::U64 ? "%lu" : "%ld", value);
}

void dumpTensor(const TensorRef &tensor, uint32_t label, int64_t count,
                const AscendC::ShapeInfo *shape, Site site) {
  Operation call("DumpTensor", site, Work::Scalar, PIPE_S);
  if (tensor.memory < Memory::GM && !call.runsOn(tensor.memory != Memory::UB))
    return;
  const TypeSet accepted = types::kNumbers | TypeSet{DType::Bool};
  call.checkType(tensor.type, accepted,
                 accepted | TypeSet{DType::F8E4M3, DType::F8E5M2});
  const int width = widthOf(tensor.type);
  // The vendor's implementation drains the core on either side of its copy.
  drainCore(call.core, "DumpTensor", site);
  const Place start = call.read("the tensor", tensor, run(count * width));
  call.issueScalar();
  drainCore(call.core, "DumpTensor", site);

  std::string &output = call.core.block->output;
  output +=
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
    output += formatElement(start + i * width, tensor.type);
  }
  output.append(rank, ']') += '\n';
}

} // namespace tilewright::sim
