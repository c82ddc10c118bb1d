// The tokens of an Ascend C program, and the kinds of its kernels.

#pragma once

#include "tilewright/sim/Entry.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilewright::sim {

/// Each token points into the source.
using Tokens = std::vector<std::string_view>;

/// Words, literals and single marks; no comments and no directives.
Tokens tokenize(std::string_view source);
bool isWordCharacter(char c);
/// The token that closes the bracket at `open`, or the last token.
size_t closerOf(const Tokens &tokens, size_t open, std::string_view closer);

/// The kind of the `__global__` function `name`, if one is declared.
std::optional<KernelKind> findKind(const Tokens &tokens, std::string_view name);
/// The kind as a braced C++ initialiser.
std::string spell(const KernelKind &kind);

} // namespace tilewright::sim
