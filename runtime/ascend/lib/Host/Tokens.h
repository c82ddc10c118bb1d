// The tokens of an Ascend C program, and the kinds of its kernels.

#pragma once

#include "tilewright/sim/Entry.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilewright::sim {

/// Words, literals and single marks; no comments and no directives. Each token
/// points into the source.
struct Tokens : std::vector<std::string_view> {
  explicit Tokens(std::string_view source);

  /// These two are false for a place outside the source.
  bool is(size_t at, std::string_view token) const {
    return at < size() && (*this)[at] == token;
  }
  bool isWord(size_t at) const;
  /// The token that closes the bracket at `open`, or the last token. If that is
  /// no bracket, `open` itself.
  size_t closerOf(size_t open) const;
};

/// The kind of the `__global__` function `name`, if one is declared.
std::optional<KernelKind> findKind(const Tokens &tokens, std::string_view name);
/// The kind as a braced C++ initialiser.
std::string spell(const KernelKind &kind);

} // namespace tilewright::sim
