// Turns a preprocessed Ascend C program into C++. Every edit stays within its
// line, so that the host compiler's errors cite the user's lines.

#include "Host/Tokens.h"
#include "tilewright/sim/Launch.h"

#include <algorithm>
#include <map>
#include <set>

namespace tilewright::sim {

namespace {

constexpr size_t kNone = std::string_view::npos;

/// Blanks all that came from system headers, the simulator's among them. The
/// marker that enters one reads `# 1 "file" 1 3`.
std::string userCodeOf(std::string_view source) {
  std::string code(source);
  std::set<std::string_view> systemFiles;
  bool isSystem = false;
  for (size_t at = 0, end; at < source.size(); at = end + 1) {
    end = std::min(source.find('\n', at), source.size());
    const std::string_view line = source.substr(at, end - at);
    const size_t open = line.find('"'), close = line.rfind('"');
    if (line.starts_with("# ") && open < close) {
      const std::string_view file = line.substr(open, close - open);
      if (line.substr(close + 1).starts_with(" 1 3"))
        systemFiles.insert(file);
      isSystem = systemFiles.contains(file);
    } else if (isSystem) {
      code.replace(at, line.size(), line.size(), ' ');
    }
  }
  return code;
}

std::string quoted(std::string_view text) {
  std::string literal = "\"";
  for (char c : text) {
    if (c == '"' || c == '\\')
      literal += '\\';
    literal += c == '\n' ? ' ' : c;
  }
  return literal + '"';
}

class Translator {
public:
  explicit Translator(std::string_view source)
      : source(source), code(userCodeOf(source)), tokens(code) {}

  std::string translate() {
    for (size_t at = 0; at < tokens.size(); ++at) {
      const std::string_view token = tokens[at];
      if (token == "__global__" || token == "__aicore__")
        redirectPrints(at);
      if (token == "__global__" || token == "__aicore__" ||
          token == "__host__" || token == "__vector__" || token == "__cube__")
        edits[at] = "";
      else if (token == "__mix__" || token == "__schedmode__" ||
               token == "KERNEL_TASK_TYPE_DEFAULT")
        erase(at, is(at + 1, "(") ? tokens.closerOf(at + 1) : at);
      else if (isTriple(at, "<") && at > 0 && !is(at - 1, "operator"))
        rewriteLaunch(at);
    }

    std::string result;
    size_t copied = 0;
    for (const auto &[at, replacement] : edits) {
      const size_t offset = tokens[at].data() - code.data();
      result.append(source.substr(copied, offset - copied)).append(replacement);
      copied = offset + tokens[at].size();
    }
    return result.append(source.substr(copied));
  }

private:
  bool is(size_t at, std::string_view token) const {
    return tokens.is(at, token);
  }
  bool isTriple(size_t at, std::string_view mark) const {
    return is(at, mark) && is(at + 1, mark) && is(at + 2, mark);
  }
  void erase(size_t first, size_t last) {
    for (size_t at = first; at <= last; ++at)
      edits[at] = "";
  }

  /// The first token from `at` on that `stops` accepts, outside any brackets.
  template <typename Predicate>
  size_t scan(size_t at, Predicate stops) const {
    while (at < tokens.size() && !stops(at))
      at = tokens.closerOf(at) + 1;
    return at;
  }

  /// In device code a bare `printf` is the device's, which takes `half`.
  void redirectPrints(size_t qualifier) {
    const size_t body =
        scan(qualifier, [&](size_t at) { return is(at, "{") || is(at, ";"); });
    if (!is(body, "{") || is(qualifier - 1, "__host__") ||
        is(qualifier + 1, "__host__"))
      return;
    for (size_t at = body, end = tokens.closerOf(body); at < end; ++at)
      if (is(at, "printf") && !isScope(at - 2) && !is(at - 1, "."))
        edits[at] = "::AscendC::printf";
  }

  bool isScope(size_t at) const {
    return is(at, ":") && is(at + 1, ":") &&
           tokens[at].data() + 1 == tokens[at + 1].data();
  }

  /// The name in `name` or `name<...>`, given the last token of that.
  size_t nameEndingAt(size_t at) const {
    if (!is(at, ">"))
      return at;
    for (int angles = 0, parentheses = 0; at != kNone; --at) {
      parentheses += is(at, ")") - is(at, "(");
      if (parentheses == 0)
        angles += is(at, ">") - is(at, "<");
      if (angles == 0)
        return at - 1;
    }
    return kNone;
  }

  size_t startOfQualifiedName(size_t name) const {
    while (name >= 2 && isScope(name - 2)) {
      name -= 2;
      if (!tokens.isWord(name - 1) || is(name - 1, "return") ||
          is(name - 1, "else") || is(name - 1, "do"))
        break;
      --name;
    }
    return name;
  }

  /// Quotes each argument of the call whose parenthesis is at `open`.
  std::string spellArguments(size_t open) {
    const size_t close = tokens.closerOf(open);
    std::string list;
    for (size_t first = open + 1, end; first < close; first = end + 1) {
      end = scan(first, [&](size_t at) { return at >= close || is(at, ","); });
      std::string spelling;
      for (size_t at = first; at < std::min(end, close); ++at)
        spelling += tokens[at];
      // `NULL` would lose its meaning on its way through a template.
      if (spelling == "__null")
        edits[first] = "nullptr";
      list += ", " + quoted(spelling);
    }
    return list;
  }

  /// Leaves a malformed launch for the host compiler to report.
  void rewriteLaunch(size_t open) {
    const size_t name = nameEndingAt(open - 1);
    const size_t close = scan(open + 3, [&](size_t at) {
      return is(at, ";") || (isTriple(at, ">") && is(at + 3, "("));
    });
    if (!tokens.isWord(name) || !is(close, ">"))
      return;
    const std::optional<KernelKind> kind = findKind(tokens, tokens[name]);
    const std::string refusal =
        "static_assert(false, " +
        quoted(std::string(tokens[name]) + " is not a __global__ function") +
        "); ";

    const size_t start = startOfQualifiedName(name);
    edits[start] = " ::tilewright::sim::prepareLaunch([&](const auto "
                   "&...tilewright_values) { " +
                   (kind ? "" : refusal) + std::string(tokens[start]);
    erase(open, open + 2);
    edits[open] = "(tilewright_values...); }, " +
                  spell(kind.value_or(KernelKind())) + ", {" +
                  quoted(tokens[name]) + spellArguments(close + 3) +
                  "}, ::tilewright::sim::LaunchShape(";
    erase(close, close + 2);
    edits[close] = "))";
  }

  std::string_view source;
  std::string code;
  Tokens tokens;
  /// What replaces a token, by its index.
  std::map<size_t, std::string> edits;
};

} // namespace

std::string translateLaunches(std::string_view source) {
  return Translator(source).translate();
}

} // namespace tilewright::sim
