// Kernel kinds, from the tokens of an Ascend C program.

#include "Host/Tokens.h"

#include "Checker/Report.h"

#include <cctype>

namespace tilewright::sim {

static constexpr size_t kEnd = std::string_view::npos;

static bool isWordCharacter(unsigned char c) {
  return std::isalnum(c) || c == '_' || c == '$' || c >= 0x80;
}

static size_t endOfLiteral(std::string_view source, size_t start, bool isRaw) {
  if (isRaw) {
    const std::string closer =
        ")" +
        std::string(
            source.substr(start + 1, source.find('(', start) - start - 1)) +
        '"';
    const size_t end = source.find(closer, start);
    return end == kEnd ? source.size() : end + closer.size();
  }
  size_t end = start + 1;
  while (end < source.size() && source[end] != source[start] &&
         source[end] != '\n')
    end += source[end] == '\\' ? 2 : 1;
  return end + 1;
}

Tokens::Tokens(std::string_view source) {
  for (size_t i = 0, end; i < source.size(); i = end) {
    const char c = source[i];
    end = i + 1;
    if (c == '#' || source.substr(i, 2) == "//") {
      end = source.find('\n', i);
    } else if (source.substr(i, 2) == "/*") {
      end = std::min(source.find("*/", i + 2), source.size()) + 2;
    } else if (!std::isspace(static_cast<unsigned char>(c))) {
      if (c == '"' || c == '\'')
        end =
            endOfLiteral(source, i, c == '"' && i > 0 && source[i - 1] == 'R');
      const bool isNumber = c >= '0' && c <= '9';
      while (
          isWordCharacter(c) && end < source.size() &&
          (isWordCharacter(source[end]) || (isNumber && source[end] == '\'')))
        ++end;
      push_back(source.substr(i, end - i));
    }
  }
}

bool Tokens::isWord(size_t at) const {
  return at < size() && isWordCharacter((*this)[at].front());
}

size_t Tokens::closerOf(size_t open) const {
  const std::string_view closer = is(open, "(")   ? ")"
                                  : is(open, "[") ? "]"
                                  : is(open, "{") ? "}"
                                                  : "";
  size_t at = open;
  for (int depth = !closer.empty(); depth > 0 && at + 1 < size();) {
    ++at;
    depth += is(at, (*this)[open]) - is(at, closer);
  }
  return at;
}

static std::optional<KernelKind> kindOfTaskType(std::string_view type) {
  if (type.ends_with("_ONLY"))
    return type == "KERNEL_TYPE_AIC_ONLY" ? KernelKind{1, 0} : KernelKind{0, 1};
  if (type == "KERNEL_TYPE_MIX_AIV_1_0")
    return KernelKind{0, 1, true};
  if (type.starts_with("KERNEL_TYPE_MIX_AIC_1_"))
    return KernelKind{1, type.back() - '0', true};
  return std::nullopt;
}

/// For a kernel that states no kind, as the vendor's compiler infers it.
static KernelKind kindFromCalls(const Tokens &tokens) {
  bool usesCube = false, usesVector = false, meets = false;
  for (size_t i = 3; i < tokens.size(); ++i) {
    const std::string_view word = tokens[i];
    const bool isPosition = tokens[i - 3] == "TPosition" ||
                            tokens[i - 3] == "QuePosition" ||
                            tokens[i - 3] == "Hardware";
    usesCube |= isPosition &&
                (word == "A1" || word == "B1" || word == "L1" || word == "CO1");
    usesVector |= (isPosition && (word.starts_with("VEC") || word == "UB")) ||
                  (word == "TBuf" && tokens.is(i + 2, ">"));
    meets |= word == "SyncAll" || word == "CrossCoreSetFlag";
  }
  return {usesCube,
          !usesCube    ? 1
          : usesVector ? 2
                       : 0,
          meets || (usesCube && usesVector)};
}

std::optional<KernelKind> findKind(const Tokens &tokens,
                                   std::string_view name) {
  bool isDeclared = false;
  for (size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (tokens[at] != name || (tokens[at + 1] != "(" && tokens[at + 1] != "<"))
      continue;
    std::optional<KernelKind> kind;
    bool isKernel = false, startsAtOnce = false;
    for (size_t i = at;
         i-- > 0 && tokens[i] != ";" && tokens[i] != "{" && tokens[i] != "}";) {
      isKernel |= tokens[i] == "__global__";
      startsAtOnce |= tokens[i] == "__schedmode__" && tokens.is(i + 2, "1");
      if (tokens[i] == "__vector__" || tokens[i] == "__cube__")
        kind = tokens[i] == "__cube__" ? KernelKind{1, 0} : KernelKind{0, 1};
      if (tokens[i] == "__mix__" && i + 4 < at)
        kind = KernelKind{tokens[i + 2][0] - '0', tokens[i + 4][0] - '0', true};
    }
    if (!isKernel)
      continue;
    isDeclared = true;
    size_t body = at;
    while (body + 1 < tokens.size() && tokens[body] != "{" &&
           tokens[body] != ";")
      ++body;
    for (size_t i = body, end = tokens.closerOf(body); !kind && i + 2 < end;
         ++i)
      if (tokens[i] == "KERNEL_TASK_TYPE_DEFAULT")
        kind = kindOfTaskType(tokens[i + 2]);
    if (kind) {
      kind->startsAtOnce = startsAtOnce;
      return kind;
    }
  }
  return isDeclared ? std::optional(kindFromCalls(tokens)) : std::nullopt;
}

std::string spell(const KernelKind &kind) {
  return text("{%d, %d, %s, %s}", kind.cubeCores, kind.vectorCores,
              kind.mixed ? "true" : "false",
              kind.startsAtOnce ? "true" : "false");
}

std::optional<KernelKind> kernelKindIn(std::string_view source,
                                       std::string_view name) {
  return findKind(Tokens(source), name);
}

std::string entrySource(std::string_view source, std::string_view name) {
  return text(
      "\nextern \"C\" TILEWRIGHT_SIM_API const tilewright::sim::Kernel %s =\n  "
      "  tilewright::sim::entry::describe<&::%s>(__NPU_ARCH__, %s);\n",
      kKernelSymbol, std::string(name).c_str(),
      spell(kernelKindIn(source, name).value_or(KernelKind())).c_str());
}

} // namespace tilewright::sim
